#include "training/mixing/mixer.h"

#include <algorithm>
#include <ranges>

#include "common/fail.h"
#include "training/mixing/effects.h"
#include "training/mixing/microphone.h"
#include "training/mixing/placement.h"

namespace sed::training {
namespace {

using Clip = ClipLibrary::Clip;
using Groups = ClipLibrary::Groups;

// How often a scene is of each kind.
constexpr double kOrdinary = 0.14;  // a real mixture, music or a background, and hardly anything else
constexpr double kSparse = 0.36;    // a recording of one thing in a quiet room
constexpr double kNoBackgroundIfSparse = 0.35;
constexpr double kInARoom = 0.5;
constexpr double kMadeUpRoom = 0.5;

// How often each thing happens to a sound.
constexpr double kSteadyOther = 0.25;
constexpr double kRumbleOther = 0.1;  // like breath, wind or a knock on the microphone
constexpr double kColoured = 0.75;
constexpr double kNarrow = 0.12;  // or bandwidth would tell which recordings are which
constexpr double kGated = 0.15;   // or only other sounds would ever be as abrupt as synthesised ones
constexpr double kAnotherPause = 0.65;

constexpr double kOtherBend = 0.3;
constexpr Range<double> kQuietRoomDecibels{-45, -5};
/// The teacher hears this much of a background that holds nothing to report.
constexpr double kTeachersBackground = 0.25;
/// An event is unsure below these multiples of the background's level and of the microphone's noise.
constexpr double kMasked = 0.3;
constexpr double kLostInNoise = 2;

/// One scene in the making. Its background has a level of 1, unless it is a quiet room's.
class Scene {
 public:
  Scene(const ClipLibrary& library, const MixSettings& settings, Random& random, Samples length)
      : library_(library), settings_(settings), random_(random), length_(length) {
    if (settings.variety > 0) microphone_.emplace(random);
    example_.audio.resize(length);
    example_.events.resize(settings.classes.size());
    example_.unsure.resize(settings.classes.size());
  }

  Example mix() {
    const bool ordinary = !library_.scenes.empty() && random_.chance(kOrdinary);
    const bool sparse = !ordinary && random_.chance(kSparse);
    const std::int64_t targets = ordinary ? 0
                                 : sparse ? random_.below(2)
                                          : random_.below(settings_.most_targets + 1);
    const std::int64_t others = ordinary ? random_.below(2)
                                : sparse ? 1 - targets + random_.below(3) / 2
                                         : random_.below(settings_.most_others + 1);
    for (std::int64_t i = 0; i < targets; ++i) add_target();
    for (std::int64_t i = 0; i < others && !library_.others.empty(); ++i) add_other();

    example_.clean = example_.audio;
    if (targets + others > 0 && varied(kInARoom)) put_in_a_room(example_.audio);
    if (!sparse || !varied(kNoBackgroundIfSparse)) {
      add_background(
          sparse ? from_decibels(random_.uniform(kQuietRoomDecibels.least, kQuietRoomDecibels.most)) : 1,
          ordinary);
    }
    label(record());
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
  double draw_speed(double bend) { return std::exp(random_.uniform(-bend, bend) * settings_.variety); }
  double draw_snr() { return from_decibels(random_.uniform(settings_.snr.least, settings_.snr.most)); }

  void mark_unsure(const std::vector<std::size_t>& classes, Samples begin, Samples end) {
    for (const std::size_t c : classes) example_.unsure[c].push_back({to_seconds(begin), to_seconds(end)});
  }

  void add_target() {
    std::vector<double> shares;
    for (const auto& [kind, groups] : std::views::zip(settings_.classes, library_.targets))
      shares.push_back(groups.empty() ? 0 : kind.share);
    for (const MixSettings::Synthesised& sound : settings_.synthesised) shares.push_back(sound.share);
    const std::size_t c = random_.weighted(shares);
    if (c >= settings_.classes.size())
      return add_synthesised(settings_.synthesised[c - settings_.classes.size()]);

    const MixSettings::Class& kind = settings_.classes[c];
    // The fewer recordings a class has, the further each is bent.
    const double bend = kind.bend.value_or(0.12 + 0.5 / std::sqrt(library_.targets[c].size()));
    const bool crowd = varied(kind.crowd);
    const double snr = draw_snr();
    for (std::int64_t voices = crowd ? 3 + random_.below(6) : 1; voices > 0; --voices) {
      const Clip& clip = draw(library_.targets[c]);
      const double raised = crowd ? random_.uniform(1, 1.3) : 1;  // as voices are in a crowd
      add_sound(*library_.audio(clip), clip, kind, kind.speed * raised * draw_speed(bend), bend,
                crowd ? snr * random_.uniform(0.5, 1) : snr);
    }
  }

  void add_synthesised(const MixSettings::Synthesised& sound) {
    const MixSettings::Class kind =
        sound.classes.empty() ? MixSettings::Class() : settings_.classes[sound.classes.front()];
    const Audio audio = sound.make(random_);
    add_sound(audio, {.classes = sound.classes, .unsure = sound.unsure}, kind, 1, kOtherBend, draw_snr());
  }

  void add_other() {
    if (varied(settings_.warped)) return add_warped();
    const Clip& clip = draw(library_.others);
    const MixSettings::Class kind{.steady = random_.chance(kSteadyOther)};
    const double speed = draw_speed(kOtherBend);
    add_sound(*library_.audio(clip), clip, kind, speed, kOtherBend, draw_snr());
  }

  void add_warped() {
    const Groups& targets = random_.pick(library_.targets);
    Audio audio = *library_.audio(draw(targets.empty() || random_.chance(0.5) ? library_.others : targets));
    const bool backwards = random_.chance(0.3);
    if (backwards) std::ranges::reverse(audio);
    const double speed = std::pow(random_.uniform(backwards ? 1 : 1.5, 3), random_.chance(0.5) ? 1 : -1);
    const Clip unknown{.unsure =
                           std::ranges::to<std::vector>(std::views::iota(0UZ, settings_.classes.size()))};
    add_sound(audio, unknown, {}, speed, kOtherBend, draw_snr());
  }

  void add_sound(const Audio& source, const Clip& clip, const MixSettings::Class& kind, double speed,
                 double bend, double snr) {
    std::optional<PlacedSound> sound = place_sound(source, kind, speed, length_, random_);
    if (!sound) return;
    vary(sound->audio, clip.classes.empty(), kind.steady, bend);
    for (const metrics::Span& event : sound->events) {
      add_pauses(sound->audio, to_samples(event.onset) - sound->begin,
                 to_samples(event.offset) - sound->begin, kind.pause);
    }
    const double level =
        microphone_ && !clip.classes.empty() ? snr * microphone_->carries(sound->audio) : snr;
    for (const std::size_t c : clip.classes) {
      for (const metrics::Span& span : sound->events) events_.push_back({c, span, level});
      for (const metrics::Span& span : sound->possible) events_.push_back({c, span, level, false});
    }
    add_to(std::span(example_.audio).subspan(sound->begin), sound->audio, snr);
    mark_unsure(clip.unsure, sound->begin, sound->begin + std::ssize(sound->audio));
  }

  /// Another source and another recorder. The level stays, except that of a rumble.
  void vary(Audio& sound, bool other, bool steady, double bend) {
    double level = rms(sound);
    if (other && varied(kRumbleOther)) {
      muffle(sound, random_.log_uniform(60, 700));
      level *= from_decibels(random_.uniform(0, 15));
      amplify(sound, level / rms(sound));
    }
    if (varied(kColoured)) colour(sound, (5 + 16 * bend) * settings_.variety, random_);
    if (varied(kNarrow)) low_pass(sound, random_.uniform(3400, 4400), random_);
    if (!steady && varied(kGated)) gate(sound, random_.uniform(15, 35));
    amplify(sound, std::min(8.0, level / rms(sound)));
  }

  /// Read speech and clipped samples hardly pause, but people do.
  void add_pauses(Audio& sound, Samples onset, Samples offset, double longest) {
    constexpr Samples kShortestRun = kSampleRate / 4;
    while (longest > 0 && varied(kAnotherPause)) {
      const Samples pause = to_samples(random_.uniform(longest / 5, longest));
      const Samples room = offset - onset - pause - 2 * kShortestRun;
      if (room <= 0) return;
      onset += kShortestRun + random_.below(room);
      interrupt(sound, onset, pause);
      onset += pause;
    }
  }

  void put_in_a_room(Audio& audio) {
    const double wetness = random_.uniform(0.2, 1.4);
    if (library_.rooms.empty() || random_.chance(kMadeUpRoom)) {
      reverberate(audio, room_response(random_), wetness);
    } else {
      reverberate(audio, *library_.audio(draw(library_.rooms)), wetness);
    }
  }

  /// A clip of a real mixture, of music or of a background. Null stands for synthesised room tone.
  const Clip* draw_background(bool ordinary) {
    const std::array<const Groups*, 4> pools{&library_.scenes, &library_.music, &library_.backgrounds,
                                             nullptr};
    const Groups* pool = pools.at(
        random_.weighted(ordinary ? std::vector{0.55, 0.25, 0.2, 0.0} : std::vector{0.08, 0.08, 0.62, 0.22}));
    return pool == nullptr || pool->empty() ? nullptr : &draw(*pool);
  }

  void add_background(double level, bool ordinary) {
    const Clip* clip = draw_background(ordinary);
    Audio background;
    if (clip == nullptr) {
      background = room_tone(length_, random_);
    } else {
      const auto source = library_.audio(*clip);
      const double speed = draw_speed(kOtherBend);
      background = play(*source, random_.uniform(0, static_cast<double>(source->size())), speed, length_);
      if (varied(kColoured)) colour(background, 10 * settings_.variety, random_);
      mark_unsure(clip->unsure, 0, length_);
      mark_unsure(clip->classes, 0, length_);  // nobody has timed them
    }
    const double gain = level / rms(background);
    const bool plain = !ordinary && (clip == nullptr || clip->classes.empty());
    add_to(example_.clean, background, plain ? gain * kTeachersBackground : gain);
    if (ordinary && varied(kInARoom / 2)) put_in_a_room(background);
    add_to(example_.audio, background, gain);
    background_level_ = microphone_ ? level * microphone_->carries(background) : level;
  }

  /// Returns the gain.
  double record() {
    constexpr double kFaintestPeak = 1e-3;
    amplify(example_.clean,
            from_decibels(random_.uniform(-10, -1)) / std::max(kFaintestPeak, peak(example_.clean)));
    const double levelling = (microphone_ ? 1 : from_decibels(random_.uniform(-10, -1))) /
                             std::max(kFaintestPeak, peak(example_.audio));
    amplify(example_.audio, levelling);
    return microphone_ ? levelling * microphone_->record(example_.audio) : levelling;
  }

  void label(double gain) {
    const double audible =
        microphone_ ? std::max(background_level_ * kMasked, microphone_->noise() * kLostInNoise / gain) : 0;
    for (const Event& event : events_) {
      if (event.level * gain < from_decibels(settings_.classes[event.class_index].faintest)) continue;
      const bool sure = event.sure && event.level >= audible;
      (sure ? example_.events : example_.unsure)[event.class_index].push_back(event.span);
    }
    for (metrics::Spans& spans : example_.events) spans = metrics::merged(spans);
  }

  const ClipLibrary& library_;
  const MixSettings& settings_;
  Random& random_;
  Samples length_;
  std::optional<Microphone> microphone_;
  double background_level_ = 0;
  std::vector<Event> events_;
  Example example_;
};

}  // namespace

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
