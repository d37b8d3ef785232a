#include "stream/queries.h"

#include "glue/errors.h"

namespace sed::gst {
namespace {

constexpr const char* kReport = "sed-report";
constexpr const char* kNeeds = "sed-needs";
constexpr const char* kConsent = "sed-consent";

/// Sends the query and returns it, whether or not the last to see it claims to have answered.
Owned<GstQuery> sent(GstPad* pad, GstStructure* structure) {
  auto query = own(gst_query_new_custom(GST_QUERY_CUSTOM, structure));
  gst_pad_peer_query(pad, query.get());
  return query;
}

/// Null unless it is the custom query of this name.
GstStructure* fields_of(GstQuery* query, const char* name) {
  const GstStructure* asked =
      GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM ? gst_query_get_structure(query) : nullptr;
  const bool match = asked != nullptr && gst_structure_has_name(asked, name) != 0;
  return match ? gst_query_writable_structure(query) : nullptr;
}

const GstCaps* caps_in(const GstStructure* fields) {
  const GValue* value = gst_structure_get_value(fields, "caps");
  return value != nullptr ? gst_value_get_caps(value) : nullptr;
}

Report report_in(const GstStructure* fields) {
  return {.level = field<double>(fields, "level").value_or(kSilentLevel),
          .lag = field<guint64>(fields, "lag").value_or(0),
          .skipped = field<guint64>(fields, "skipped").value_or(0),
          .passed_on = field<bool>(fields, "passed-on").value_or(false)};
}

MelFormat needs_in(const GstStructure* fields) {
  return caps_in(fields) != nullptr ? MelFormat::from_caps(caps_in(fields)) : MelFormat();
}

}  // namespace

Report Report::ask(GstPad* sink_pad) {
  return report_in(fields_of(sent(sink_pad, gst_structure_new_empty(kReport)).get(), kReport));
}

bool Report::answer(GstQuery* query, const std::function<void(Report&)>& add) {
  GstStructure* fields = fields_of(query, kReport);
  if (fields == nullptr) return false;
  Report report = report_in(fields);
  add(report);
  set_field(fields, "level", report.level);
  set_field(fields, "lag", report.lag);
  set_field(fields, "skipped", report.skipped);
  set_field(fields, "passed-on", report.passed_on);
  return true;
}

MelFormat ask_needs(GstPad* source_pad) {
  return needs_in(fields_of(sent(source_pad, gst_structure_new_empty(kNeeds)).get(), kNeeds));
}

bool answer_needs(GstQuery* query, const MelFormat& own) {
  GstStructure* fields = fields_of(query, kNeeds);
  if (fields == nullptr) return false;
  MelFormat all = needs_in(fields);
  all.include(own);
  gst_structure_set(fields, "caps", GST_TYPE_CAPS, all.to_caps().get(), nullptr);
  return true;
}

void ask_consent(GstPad* source_pad, const ScoreFormat& format) {
  const auto query =
      sent(source_pad, gst_structure_new(kConsent, "caps", GST_TYPE_CAPS, format.to_caps().get(), nullptr));
  if (const auto objection = field<std::string>(fields_of(query.get(), kConsent), "objection"))
    throw ElementError(GST_LIBRARY_ERROR_SETTINGS, *objection);
}

bool answer_consent(GstQuery* query, const std::function<void(const Classes&)>& check) {
  GstStructure* fields = fields_of(query, kConsent);
  if (fields == nullptr) return false;
  try {
    check(ScoreFormat::from_caps(caps_in(fields)).layout.classes);
  } catch (const Error& error) {
    set_field<std::string>(fields, "objection", error.what());
  }
  return true;
}

std::optional<bool> upstream_is_live(GstPad* sink_pad) {
  const auto query = own(gst_query_new_latency());
  if (gst_pad_peer_query(sink_pad, query.get()) == 0) return std::nullopt;
  gboolean live = FALSE;
  gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  return live != 0;
}

bool upstream_is_recording(GstPad* sink_pad) {
  // The length alone will not do: the header of an endless WAV stream states one.
  const auto query = own(gst_query_new_seeking(GST_FORMAT_TIME));
  gboolean seekable = FALSE;
  if (gst_pad_peer_query(sink_pad, query.get()) != 0)
    gst_query_parse_seeking(query.get(), nullptr, &seekable, nullptr, nullptr);
  gint64 duration = 0;
  return seekable != 0 && gst_pad_peer_query_duration(sink_pad, GST_FORMAT_TIME, &duration) != 0 &&
         duration >= 0;
}

bool upstream_is_http(GstPad* sink_pad) {
  const auto query = own(gst_query_new_uri());
  gchar* uri = nullptr;
  if (gst_pad_peer_query(sink_pad, query.get()) != 0) gst_query_parse_uri(query.get(), &uri);
  return text_of(own(uri).get()).starts_with("http");
}

}  // namespace sed::gst
