#include "training/mixing/synthesis.h"

#include <algorithm>
#include <array>
#include <complex>
#include <numbers>
#include <ranges>

#include "common/table.h"
#include "sed/names.h"
#include "training/mixing/effects.h"

namespace sed::training {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kHighestHz = 7800;
constexpr double kSeconds = 12;

double semitones(double count) { return std::exp2(count / 12); }

/// One period of a tone.
class Wave {
 public:
  /// The nth harmonic has about 1 / n^fall of the first one's amplitude, and an even one `even` of that.
  Wave(double highest_pitch, double fall, double even, Random& random) {
    for (int n = 1; n == 1 || n * highest_pitch < kHighestHz; ++n) {
      const double gain = std::pow(n, -fall) * (n % 2 == 0 ? even : 1) * from_decibels(random.uniform(-4, 4));
      for (auto [i, value] : std::views::enumerate(table_))
        value += static_cast<float>(gain * std::sin(kTurn * n * static_cast<double>(i) / kSize));
    }
  }

  /// From nearly a sine to a rich buzz.
  static Wave any(double highest_pitch, Random& random) {
    const double fall = random.log_uniform(0.8, 8);
    return {highest_pitch, fall, random.chance(0.5) ? 0.02 : 1, random};
  }

  float at(double turns) const {
    const double position = (turns - static_cast<double>(static_cast<std::int64_t>(turns))) * kSize;
    const auto index = static_cast<std::size_t>(position);
    return table_[index] +
           (table_[index + 1] - table_[index]) * static_cast<float>(position - static_cast<double>(index));
  }

 private:
  static constexpr std::size_t kSize = 512;
  std::array<float, kSize + 1> table_{};
};

struct Note {
  double start, length;
  /// The time in which it falls to 1/e; 0: it holds.
  double decay = 0;
  double edge = 0.003;
};

/// `pitch` takes the seconds since the note began.
void add_note(Audio& audio, const Note& note, const Wave& wave, const auto& pitch) {
  const Samples begin = std::min(to_samples(note.start), std::ssize(audio));
  Audio tone(std::min(to_samples(note.length), std::ssize(audio) - begin));
  const double fade = note.decay > 0 ? std::exp(-1 / (note.decay * kSampleRate)) : 1;
  double turns = 0;
  double gain = 1;
  for (auto [i, sample] : std::views::enumerate(tone)) {
    sample = static_cast<float>(gain) * wave.at(turns);
    turns += pitch(to_seconds(i)) / kSampleRate;
    gain *= fade;
  }
  fade_edges(tone, to_samples(note.edge), to_samples(note.edge));
  add_to(std::span(audio).subspan(begin), tone);
}

auto steady(double hz) {
  return [hz](double /*time*/) { return hz; };
}

/// Groups of `count` beeps.
struct Rhythm {
  int count;
  double on, off, pause;
};

Audio beep(const Rhythm& rhythm, int groups, const Wave& wave, const auto& pitch, Random& random) {
  Audio audio(to_samples(kSeconds));
  const double edge = std::min(rhythm.on / 4, random.log_uniform(0.001, 0.02));
  double time = 0;
  for (; groups > 0 && time < kSeconds; --groups) {
    for (int i = 0; i < rhythm.count; ++i) {
      add_note(audio, {.start = time, .length = rhythm.on, .edge = edge}, wave, pitch);
      time += rhythm.on + rhythm.off;
    }
    time += rhythm.pause - rhythm.off;
  }
  audio.resize(to_samples(std::min(time, kSeconds)));
  return audio;
}

constexpr int kEndless = 1000;
constexpr Range<double> kPiezoHz{2600, 3900};

/// ISO 8201's three pulses, which mean fire.
Rhythm temporal_three(Random& random) {
  const double period = random.uniform(0.85, 1.15);
  const double on = period * random.uniform(0.42, 0.68);
  return {.count = 3, .on = on, .off = period - on, .pause = random.uniform(1.1, 1.8)};
}

/// Domestic smoke and carbon monoxide alarms.
Audio smoke_alarm(Random& random) {
  const bool low = random.chance(0.2);  // the square wave that is made to wake sleepers
  const double hz = low ? random.uniform(460, 580) : random.uniform(kPiezoHz.least, kPiezoHz.most);
  const double choice = random.uniform();
  Rhythm rhythm = temporal_three(random);
  if (choice < 0.27) {  // four quick pulses, which mean carbon monoxide
    rhythm = {.count = 4,
              .on = random.uniform(0.08, 0.13),
              .off = random.uniform(0.08, 0.12),
              .pause = random.uniform(3, 5.5)};
  } else if (choice < 0.54 && !low) {  // the even pulsing of older and of European ones
    const double period = random.log_uniform(0.13, 0.8);
    const double on = period * random.uniform(0.5, 0.85);
    rhythm = {.count = kEndless, .on = on, .off = period - on, .pause = 0};
  }
  // A piezo disc's pitch settles as it starts, and some are swept on purpose.
  const double settling = random.chance(0.4) ? random.uniform(-0.04, 0.04) : 0;
  const double warble = !low && random.chance(0.2) ? random.log_uniform(0.01, 0.12) : 0;
  const double rate = random.log_uniform(2, 30);
  const auto pitch = [=](double time) {
    return hz * (1 + settling / (1 + 40 * time) + warble * (time * rate - std::trunc(time * rate) - 0.5));
  };
  const Wave wave =
      low ? Wave(hz, random.uniform(0.5, 1.4), random.log_uniform(0.01, 0.4), random) : Wave::any(hz, random);
  return beep(rhythm, kEndless, wave, pitch, random);
}

/// The tones of a building's fire alarm: sweeps, whoops, two tones in turn, and a horn's three pulses.
Audio fire_sounder(Random& random) {
  struct Tone {
    double from_hz, to_hz, period, pause;
    bool sweeps;
  };
  constexpr std::array kTones{Tone{800, 970, 0.5, 0, false},   Tone{800, 970, 1, 0, false},
                              Tone{800, 970, 0.14, 0, true},   Tone{800, 970, 1, 0, true},
                              Tone{1200, 500, 1, 0, true},     Tone{500, 1200, 3.5, 0.5, true},
                              Tone{2400, 2850, 0.14, 0, true}, Tone{2400, 2850, 1, 0, true},
                              Tone{2400, 2850, 0.5, 0, false}, Tone{554, 440, 0.5, 0, false}};
  if (random.chance(0.25)) {
    const double hz = random.log_uniform(120, 1000);
    Audio horn = beep(temporal_three(random), kEndless, Wave(hz, random.uniform(0, 0.8), 1, random),
                      steady(hz), random);
    thin(horn, random.log_uniform(800, 3000));
    return horn;
  }
  const Tone tone = kTones.at(random.below(kTones.size()));
  const double shift = random.log_uniform(0.92, 1.08);
  const double period = tone.period * random.log_uniform(0.85, 1.15);
  const auto pitch = [=](double time) {
    const double phase = time / period - std::trunc(time / period);
    return shift * (tone.from_hz + (tone.to_hz - tone.from_hz) * (tone.sweeps ? phase : phase < 0.5 ? 0 : 1));
  };
  const Rhythm rhythm{.count = 1, .on = tone.pause > 0 ? period : kSeconds, .off = 0, .pause = tone.pause};
  return beep(rhythm, kEndless, Wave::any(shift * std::max(tone.from_hz, tone.to_hz), random), pitch, random);
}

/// What a smoke alarm is mistaken for: appliances, keypads, monitors and lorries that reverse.
Audio beeps(Random& random) {
  const bool reversing = random.chance(0.2);
  const double hz = reversing            ? random.uniform(900, 1500)
                    : random.chance(0.4) ? random.uniform(1850, 2450)
                                         : random.log_uniform(650, 5000);
  const bool piezo = hz > 0.95 * kPiezoHz.least && hz < 1.03 * kPiezoHz.most;
  const double on = reversing ? random.uniform(0.3, 0.6) : random.log_uniform(0.04, 1);
  const int count = reversing ? kEndless : 1 + static_cast<int>(random.below(!piezo ? 6 : on < 0.3 ? 3 : 2));
  const Rhythm rhythm{
      .count = count, .on = on, .off = on * random.log_uniform(0.6, 1.8), .pause = random.uniform(1, 6)};
  return beep(rhythm, random.chance(0.3) && count != 3 ? kEndless : 1, Wave::any(hz, random), steady(hz),
              random);
}

/// The modes of a bar or a bell, which ring on by themselves.
struct Struck {
  std::vector<double> ratios, gains;

  Struck(std::vector<double> modes, Random& random) : ratios(std::move(modes)) {
    for (double& ratio : ratios) {
      ratio *= random.uniform(0.98, 1.02);
      gains.push_back(gains.empty() ? 1 : from_decibels(random.uniform(-30, 3)));
    }
  }

  void strike(Audio& audio, double start, double hz, double decay) const {
    for (const auto [ratio, gain] : std::views::zip(ratios, gains)) {
      if (hz * ratio > kHighestHz) continue;
      const double own = decay / ratio;
      const std::complex turn =
          std::polar(std::exp(-1 / (own * kSampleRate)), kTurn * hz * ratio / kSampleRate);
      const Samples end = std::min(std::ssize(audio), to_samples(start + 7 * own));
      double before = 0;
      double now = gain * turn.imag();
      for (Samples i = to_samples(start); i < end; ++i) {
        audio[i] += static_cast<float>(now);
        before = std::exchange(now, 2 * turn.real() * now - std::norm(turn) * before);
      }
    }
  }
};

/// Alarm clocks and telephones: quick beeps, a trill, or a hammer on a bell.
Audio ringer(Random& random) {
  const double choice = random.uniform();
  if (choice < 0.35) {
    const double hz = random.chance(0.6)   ? random.uniform(1900, 2300)
                      : random.chance(0.5) ? 4096
                                           : random.uniform(700, 1900);
    const double on = random.uniform(0.05, 0.13);
    const Rhythm rhythm{
        .count = random.chance(0.7) ? 4 : 2, .on = on, .off = on, .pause = random.uniform(0.3, 0.7)};
    return beep(rhythm, kEndless, Wave::any(hz, random), steady(hz), random);
  }
  const Rhythm rhythm =
      random.chance(0.3)
          ? Rhythm{.count = 2, .on = 0.4, .off = 0.2, .pause = 2}
          : Rhythm{.count = 1, .on = random.uniform(0.8, 2.2), .off = 0, .pause = random.uniform(1.5, 4)};
  const double rate = random.uniform(9, 25);
  const double hz = random.log_uniform(600, 2200);
  if (choice < 0.75) {
    const double other = hz * random.uniform(1.12, 1.35);
    const auto pitch = [=](double time) { return time * rate - std::trunc(time * rate) < 0.5 ? hz : other; };
    return beep(rhythm, kEndless, Wave::any(other, random), pitch, random);
  }
  const Struck bell({1, random.uniform(1.1, 1.3), random.uniform(2.2, 2.9), random.uniform(3, 4.5), 5.4},
                    random);
  Audio stroke(kSampleRate);
  bell.strike(stroke, 0, hz, random.log_uniform(0.1, 0.4));
  fade_edges(stroke, 0, kSampleRate / 2);
  Audio audio(to_samples(2 * rhythm.on + 1));
  for (int i = 0; i < 2 * rhythm.on * rate; ++i)
    add_to(std::span(audio).subspan(to_samples((i + random.uniform(0, 0.1)) / rate)), stroke);
  return audio;
}

/// Notes, in semitones above `hz`, on bars or from a sound chip.
Audio play_notes(const std::vector<int>& notes, double hz, double step, double decay, Random& random) {
  const bool bars = random.chance(0.5);
  const Struck bar({1, 2.76, 5.4, 8.93}, random);
  const Wave wave = Wave::any(hz * semitones(std::ranges::max(notes)), random);
  const bool rings_on = random.chance(0.5);
  Audio audio(to_samples(std::min(kSeconds, step * static_cast<double>(notes.size()) + 5 * decay)));
  for (const auto [i, note] : std::views::enumerate(notes)) {
    const double start = step * static_cast<double>(i);
    const double length = rings_on || i + 1 == std::ssize(notes) ? 5 * decay : step;
    if (bars) {
      bar.strike(audio, start, hz * semitones(note), decay);
    } else {
      add_note(audio, {.start = start, .length = length, .decay = decay}, wave, steady(hz * semitones(note)));
    }
  }
  return audio;
}

/// A doorbell's ding-dong, once or twice, or the Westminster quarters.
Audio chime(Random& random) {
  const int fall = 3 + static_cast<int>(random.below(3));
  const double choice = random.uniform();
  const std::vector<int> notes = choice < 0.6    ? std::vector{fall, 0}
                                 : choice < 0.8  ? std::vector{fall, 0, fall, 0}
                                 : choice < 0.87 ? std::vector{7, 4, 0}
                                                 : std::vector{4, 0, 2, -5, -5, 2, 4, 0};
  const double hz = random.log_uniform(400, 1100);
  const double step = random.log_uniform(0.25, 0.9);
  return play_notes(notes, hz, step, random.log_uniform(0.25, 1), random);
}

/// A jingle, as appliances, toys and phones play them.
Audio tune(Random& random) {
  constexpr std::array kScale{0, 2, 4, 5, 7, 9, 11, 12, 14, 16};
  std::vector<int> notes(3 + random.below(14));
  for (int& note : notes) note = kScale.at(random.below(kScale.size()));
  const double hz = random.log_uniform(200, 1800);
  const double step = random.log_uniform(0.07, 0.4);
  return play_notes(notes, hz, step, random.log_uniform(0.04, 0.5), random);
}

}  // namespace

Synthesiser synthesiser_named(std::string_view name) {
  constexpr std::array kSynthesisers{smoke_alarm, fire_sounder, beeps, ringer, chime, tune};
  const std::vector<std::string> names{"smoke-alarm", "fire-sounder", "beeps", "ringer", "chime", "tune"};
  return kSynthesisers.at(index_of("synthesised sound", name, names));
}

}  // namespace sed::training
