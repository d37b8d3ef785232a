#include "training/mixing/mixer.h"

#include <algorithm>

#include "common/fail.h"
#include "sed/names.h"
#include "training/mixing/effects.h"

namespace sed::training {
namespace {

using Clip = ClipLibrary::Clip;
using Groups = ClipLibrary::Groups;

constexpr Samples kSecond = kSampleRate;

/// One scene in the making. Its background has a level of 1.
class Scene {
 public:
  Scene(const ClipLibrary& library, const MixSettings& settings, Random& random, Samples length)
      : library_(library), settings_(settings), random_(random), length_(length) {
    example_.audio.resize(length);
    example_.events.resize(settings.classes.size());
    example_.unsure.resize(settings.classes.size());
  }

  Example mix() {
    // Some scenes are like a recording of one thing in a quiet room.
    const bool sparse = random_.chance(0.3);
    const std::int64_t targets = random_.below(sparse ? 2 : settings_.most_targets + 1);
    const std::int64_t others =
        sparse ? 2 * (1 - targets) + random_.below(2) : random_.below(settings_.most_others + 1);
    for (std::int64_t i = 0; i < targets; ++i) add_target();
    for (std::int64_t i = 0; i < others && !library_.others.empty(); ++i) {
      add_sound(draw(library_.others), {.steady = random_.chance(0.25)}, 0.25);
    }
    if (varied(0.4) && !library_.rooms.empty()) {
      reverberate(example_.audio, *library_.audio(draw(library_.rooms)), random_.uniform(0.2, 1.3));
    }
    if (!sparse || !varied(0.4)) add_background(sparse ? from_decibels(random_.uniform(-45, -5)) : 1);
    const double gain = record();
    for (const Event& event : events_) {
      if (event.level * gain < from_decibels(settings_.classes[event.class_index].faintest)) continue;
      (event.sure ? example_.events : example_.unsure)[event.class_index].push_back(event.span);
    }
    for (metrics::Spans& spans : example_.events) spans = metrics::merged(spans);
    return std::move(example_);
  }

 private:
  struct Event {
    std::size_t class_index;
    metrics::Span span;
    double level;
    bool sure = true;
  };

  bool varied(double probability) { return settings_.variety > 0 && random_.chance(probability); }
  const Clip& draw(const Groups& groups) { return random_.pick(random_.pick(groups)); }
  double draw_speed(double spread) { return std::exp(random_.uniform(-spread, spread) * settings_.variety); }

  void mark_unsure(const Clip& clip, Samples begin, Samples end) {
    for (const std::size_t c : clip.unsure)
      example_.unsure[c].push_back({to_seconds(begin), to_seconds(end)});
  }

  void add_target() {
    std::vector<double> shares;
    for (std::size_t c = 0; c < settings_.classes.size(); ++c) {
      shares.push_back(library_.targets[c].empty() ? 0 : settings_.classes[c].share);
    }
    const std::size_t c =
        std::discrete_distribution<std::size_t>(shares.begin(), shares.end())(random_.engine());
    // The fewer recordings a class has, the further each is bent.
    const double spread =
        settings_.classes[c].bend.value_or(0.12 + 0.5 / std::sqrt(library_.targets[c].size()));
    add_sound(draw(library_.targets[c]), settings_.classes[c], spread);
  }

  void add_sound(const Clip& clip, const MixSettings::Class& kind, double spread) {
    const auto whole = library_.audio(clip);
    const Samples piece = std::min<Samples>(std::ssize(*whole), 20 * kSecond);
    std::span source = std::span(*whole).subspan(random_.below(std::ssize(*whole) - piece + 1), piece);
    const Activity activity = find_activity(source, kind.rule);
    if (activity.spans.empty()) return;
    const double speed = kind.speed * draw_speed(spread);

    // A steady sound is cut from one of its spans, and looped if that is too short. Others play as they are.
    metrics::Spans spans = kind.steady ? activity.spans : activity.distinct;
    Samples start = std::max<Samples>(0, to_samples(spans.front().onset - random_.uniform(0, 0.5)));
    auto length = static_cast<Samples>(static_cast<double>(piece - start) / speed);
    const metrics::Span longest = std::ranges::max(spans, {}, &metrics::Span::length);
    if (kind.steady && longest.length() > 1.5 && random_.chance(0.5)) {
      source = source.first(std::min(piece, to_samples(longest.offset))).subspan(to_samples(longest.onset));
      start = random_.below(std::ssize(source));
      length = to_samples(random_.log_uniform(1.5, 16));
      spans = {{0, to_seconds(start) + to_seconds(length) * speed}};
    } else if (const Samples most = to_samples(random_.log_uniform(kind.shortest, 10)); length > most) {
      start += random_.below(static_cast<Samples>(static_cast<double>(length - most) * speed) + 1);
      length = most;
    }

    // It may have begun before the scene, and may go on after it.
    const Samples at = random_.below(length_ + length / 3) - length / 2;
    const Samples begin = std::max<Samples>(0, at);
    const Samples end = std::min(length_, at + length);
    if (end <= begin) return;
    Audio sound = play(source, static_cast<double>(start) + static_cast<double>(begin - at) * speed, speed,
                       end - begin);
    const auto draw_fade = [&] { return to_samples(random_.log_uniform(0.003, kind.steady ? 0.15 : 0.02)); };
    const Samples fade_in = draw_fade();
    fade_edges(sound, at < 0 ? 0 : fade_in, end < at + length ? 0 : draw_fade());
    const double snr = from_decibels(random_.uniform(settings_.snr.least, settings_.snr.most));
    amplify(sound, snr / activity.level);
    vary(sound, clip.classes.empty(), kind.steady, spread);

    const auto in_scene = [&](const metrics::Span& span) {
      const auto place = [&](double time) {
        return std::clamp(to_seconds(at) + (time - to_seconds(start)) / speed, to_seconds(begin),
                          to_seconds(end));
      };
      return metrics::Span{place(span.onset), place(span.offset)};
    };
    for (const metrics::Span& span : spans) {
      const metrics::Span event = in_scene(span);
      if (event.length() <= 0.02) continue;
      add_pauses(sound, to_samples(event.onset) - begin, to_samples(event.offset) - begin, kind.pause);
      for (const std::size_t c : clip.classes) events_.push_back({c, event, snr});
    }
    add(sound, begin, 1);
    mark_unsure(clip, begin, end);
    // Where only the recording's noise is loud enough, the sound may be there or not.
    for (const metrics::Span& span : kind.steady ? metrics::Spans() : activity.spans) {
      for (const std::size_t c : clip.classes) events_.push_back({c, in_scene(span), snr, false});
    }
  }

  /// Another source and another recorder. The level stays, except that of a rumble.
  void vary(Audio& sound, bool other, bool steady, double spread) {
    double level = rms(sound);
    if (other && varied(0.15)) {  // like breath, wind or a knock on the microphone
      muffle(sound, random_.log_uniform(60, 700));
      level *= from_decibels(random_.uniform(0, 15));
      amplify(sound, level / rms(sound));
    }
    if (varied(0.8)) colour(sound, (5 + 16 * spread) * settings_.variety, random_);
    if (varied(0.06))
      narrow_band(sound, false, random_);  // or bandwidth would tell which recordings are which
    // Or only the other sounds would ever be as clean and abrupt as synthesised ones.
    if (!steady && varied(0.2)) gate(sound, random_.uniform(12, 35));
    amplify(sound, std::min(8.0, level / rms(sound)));
  }

  /// Read speech and clipped samples hardly pause, but people do.
  void add_pauses(Audio& sound, Samples onset, Samples offset, double longest) {
    constexpr Samples kShortestRun = kSecond / 4;
    while (longest > 0 && varied(0.65)) {
      const Samples pause = to_samples(random_.uniform(longest / 5, longest));
      const Samples room = offset - onset - pause - 2 * kShortestRun;
      if (room <= 0) return;
      onset += kShortestRun + random_.below(room);
      interrupt(sound, onset, pause);
      onset += pause;
    }
  }

  void add_background(double level) {
    const double choice = random_.uniform();
    const Groups& groups = choice < 0.12 ? library_.music : library_.backgrounds;
    Audio background;
    if (choice > 0.8 || groups.empty()) {
      background = room_tone(length_, random_);
    } else {
      const Clip& clip = draw(groups);
      const auto source = library_.audio(clip);
      const double speed = draw_speed(0.3);
      background = play(*source, random_.uniform(0, static_cast<double>(source->size())), speed, length_);
      if (varied(0.8)) colour(background, 10 * settings_.variety, random_);
      mark_unsure(clip, 0, length_);
    }
    add(background, 0, level / rms(background));
  }

  void add(const Audio& sound, Samples at, double gain) {
    for (std::size_t i = 0; i < sound.size(); ++i)
      example_.audio[at + i] += static_cast<float>(gain) * sound[i];
  }

  /// The microphone and its line. Returns their gain.
  double record() {
    Audio& audio = example_.audio;
    const double levelling = from_decibels(random_.uniform(-10, -1)) / std::max(1e-3, peak(audio));
    amplify(audio, levelling);
    if (settings_.variety == 0) return levelling;
    example_.clean = audio;
    const bool camera = random_.chance(0.33);
    const double gain = from_decibels(camera                ? random_.uniform(-24, 6)
                                      : random_.chance(0.5) ? random_.uniform(-18, 8)
                                                            : random_.uniform(-56, -18));
    amplify(audio, gain);
    if (camera) narrow_band(audio, true, random_);
    const auto offset = static_cast<float>(random_.chance(0.04) ? random_.log_uniform(1e-3, 0.6) : 0);
    for (float& sample : audio) sample = std::clamp(sample + offset, -1.0F, 1.0F);
    if (random_.chance(0.4)) {
      for (float& sample : audio) sample = static_cast<float>(std::lrint(sample * 32768)) / 32768;
    }
    return levelling * gain;
  }

  const ClipLibrary& library_;
  const MixSettings& settings_;
  Random& random_;
  Samples length_;
  std::vector<Event> events_;
  Example example_;
};

}  // namespace

MixSettings MixSettings::read(const Table& table, const std::vector<std::string>& labels) {
  MixSettings settings;
  settings.most_targets = table.integer("targets", {1, 20}, settings.most_targets);
  settings.most_others = table.integer("others", {0, 20}, settings.most_others);
  settings.snr.least = table.number("least_snr", {-30, 90}, settings.snr.least);
  settings.snr.most =
      table.number("most_snr", {settings.snr.least, 90}, std::max(settings.snr.least, settings.snr.most));
  settings.variety = table.number("variety", {0, 2}, settings.variety);
  const Table classes = table.table("classes");
  for (const std::string& label : classes.keys()) index_of("label", label, labels);
  for (const std::string& label : labels) {
    const Table own = classes.table(label);
    const bool steady = own.flag("steady", false);
    settings.classes.push_back(
        {.rule = {own.number("range", {1, 100}, steady ? 20 : 30),
                  own.number("gap", {0, 10}, steady ? 0.5 : 0.15)},
         .steady = steady,
         .share = own.number("share", {0.01, 100}, 1),
         .shortest = own.number("shortest", {0.1, 10}, 3),
         .pause = own.number("pause", {0, 10}, 0),
         .faintest = own.number("faintest", {-200, 0}, -200),
         .speed = own.number("speed", {0.25, 4}, 1),
         .bend = own.has("bend") ? std::optional(own.number("bend", {0, 1})) : std::nullopt});
  }
  return settings;
}

Mixer::Mixer(std::shared_ptr<const ClipLibrary> library, MixSettings settings)
    : library_(std::move(library)), settings_(std::move(settings)) {
  if (std::ranges::all_of(library_->targets, &Groups::empty))
    fail("This part of the clips holds no labelled one.");
}

Example Mixer::example(std::uint64_t seed, std::int64_t index, Samples length) const {
  Random random(seed, "scene", index);
  return Scene(*library_, settings_, random, length).mix();
}

}  // namespace sed::training
