#include "consumers/tagger.h"

#include "glue/log.h"

#define GST_CAT_DEFAULT sed_bin_debug

namespace sed::gst {
namespace {

// So that the input goes on while the scores that it is needed for are computed.
constexpr GstClockTime kSpareRoom = 2 * GST_SECOND;
// For buffers without times, by which a queue cannot be limited.
constexpr guint kMostBytes = 512 << 20;

}  // namespace

Tagger::Tagger(GstElement* bin, GstElement* queue, GstClockTime read_ahead)
    : bin_(bin), queue_(queue), read_ahead_(read_ahead) {
  g_object_set(queue, "max-size-bytes", kMostBytes, nullptr);
  make_room(0);
  const auto on_output = [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer self) {
    return static_cast<Tagger*>(self)->on_output(info);
  };
  gst_pad_add_probe(own(gst_element_get_static_pad(queue, "src")).get(),
                    static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_FLUSH |
                                                 GST_PAD_PROBE_TYPE_QUERY_UPSTREAM),
                    on_output, this, nullptr);
  // A serialized query would wait for the queue to empty, which takes more input.
  const auto on_query = [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
    return GST_QUERY_IS_SERIALIZED(GST_PAD_PROBE_INFO_QUERY(info)) ? GST_PAD_PROBE_HANDLED : GST_PAD_PROBE_OK;
  };
  const auto input = own(gst_element_get_static_pad(queue, "sink"));
  gst_pad_set_chain_list_function(input.get(), [](GstPad* pad, GstObject* /*parent*/, GstBufferList* list) {
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint i = 0; i < gst_buffer_list_length(list) && flow == GST_FLOW_OK; ++i)
      flow = gst_pad_chain(pad, gst_buffer_ref(gst_buffer_list_get(list, i)));
    gst_buffer_list_unref(list);
    return flow;
  });
  gst_pad_add_probe(
      input.get(),
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH), on_query,
      nullptr, nullptr);
}

void Tagger::make_room(GstClockTime latency) {
  g_object_set(queue_, "max-size-time", latency + kSpareRoom + read_ahead_, nullptr);
}

void Tagger::hear(GstBuffer* buffer) {
  const Piece piece{clock_.place(buffer)};
  const std::scoped_lock lock(mutex_);
  piece.span.analysed || !tape_.pieces.empty() ? tape_.pieces.push_back(piece) : judge(piece);
}

void Tagger::follow(const Findings& findings) {
  {
    const std::scoped_lock lock(mutex_);
    for (const auto* list : {&findings.edges, &findings.open}) {
      for (const TimedEvent& timed : *list) events_.insert_or_assign(timed.event.id, timed);
    }
    tape_.play(findings, findings.announced, [&](const Piece& piece) { judge(piece); });
    std::erase_if(events_, [&](const auto& entry) {
      return findings.ends || entry.second.closed <= tape_.latest_start;
    });
  }
  if (findings.latency == 0 || latency_.exchange(findings.latency) == findings.latency) return;
  GST_INFO_OBJECT(bin_, "holding the audio for %" GST_TIME_FORMAT, GST_TIME_ARGS(findings.latency));
  make_room(findings.latency);
  gst_element_post_message(bin_, gst_message_new_latency(GST_OBJECT_CAST(bin_)));
}

void Tagger::judge(const Piece& piece) {
  Verdict& verdict = verdicts_.emplace_back();
  for (const auto& [id, timed] : events_) {
    if (!piece.span.analysed || timed.start.timestamp >= piece.span.end || timed.closed <= piece.span.start)
      continue;
    verdict.ids.push_back(id);
    verdict.labels.push_back(timed.event.label);
    verdict.scores.push_back(timed.event.score);
  }
  judged_.notify_one();
}

void Tagger::set_flushing(bool flushing) {
  const std::scoped_lock lock(mutex_);
  flushing_ = flushing;
  verdicts_.clear();
  tape_ = {};
  judged_.notify_one();
}

GstPadProbeReturn Tagger::on_output(GstPadProbeInfo* info) {
  if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) return tag(info) ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
  if ((info->type & GST_PAD_PROBE_TYPE_QUERY_UPSTREAM) == 0) {
    const GstEventType type = GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info));
    const bool downstream = (info->type & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM) != 0;
    if (downstream && (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP))
      set_flushing(type == GST_EVENT_FLUSH_START);
    return GST_PAD_PROBE_OK;
  }
  const bool answered = (info->type & GST_PAD_PROBE_TYPE_PULL) != 0;
  if (answered && GST_QUERY_TYPE(GST_PAD_PROBE_INFO_QUERY(info)) == GST_QUERY_LATENCY) {
    gboolean live = FALSE;
    GstClockTime least = 0;
    GstClockTime most = 0;
    gst_query_parse_latency(GST_PAD_PROBE_INFO_QUERY(info), &live, &least, &most);
    gst_query_set_latency(GST_PAD_PROBE_INFO_QUERY(info), live, least + latency_,
                          most);  // the queue has raised `most`
  }
  return GST_PAD_PROBE_OK;
}

bool Tagger::tag(GstPadProbeInfo* info) {
  std::unique_lock lock(mutex_);
  judged_.wait(lock, [&] { return flushing_ || !verdicts_.empty(); });
  if (flushing_) return false;
  const Verdict verdict = std::move(verdicts_.front());
  verdicts_.pop_front();
  lock.unlock();

  GstBuffer* buffer = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  info->data = buffer;
  GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, kEventsMeta);  // an earlier sedbin's
  GstStructure* fields =
      gst_custom_meta_get_structure(meta != nullptr ? meta : gst_buffer_add_custom_meta(buffer, kEventsMeta));
  set_field(fields, "ids", verdict.ids);
  set_field(fields, "labels", verdict.labels);
  set_field(fields, "scores", verdict.scores);
  return true;
}

}  // namespace sed::gst
