#pragma once

// What happens to a sound between its source and the network.

#include "training/data/audio_file.h"
#include "training/random.h"

namespace sed::training {

inline double from_decibels(double decibels) { return std::pow(10, decibels / 20); }

void amplify(std::span<float> audio, double gain);
/// Adds as much of `sound` as fits.
void add_to(std::span<float> audio, std::span<const float> sound, double gain = 1);
double rms(std::span<const float> audio);
double peak(std::span<const float> audio);

/// `length` samples of `source` from `start` on, `speed` times as fast and as high. Past its end it repeats.
Audio play(std::span<const float> source, double start, double speed, Samples length);
void fade_edges(std::span<float> audio, Samples fade_in, Samples fade_out);
/// Silences `length` samples from `start` on, as softly as a word ends and begins.
void interrupt(std::span<float> audio, Samples start, Samples length);
/// A random tilt and a few random peaks and dips of up to `decibels`.
void colour(std::span<float> audio, double decibels, Random& random);
/// Silences, without a fade, each 4 ms that lies more than `range` decibels below the loudest.
void gate(std::span<float> audio, double range);
/// Two poles of low pass.
void muffle(std::span<float> audio, double hz);
/// Two poles of high pass.
void thin(std::span<float> audio, double hz);
/// A steep filter, as a resampler or a codec has. Each has its own slope and leaks.
void low_pass(Audio& audio, double hz, Random& random);
/// An automatic gain control, which takes `strength` of each change of level away and recovers in `release`
/// seconds.
void compress(std::span<float> audio, double strength, double release);
/// A made-up room's impulse response: the direct sound, a few echoes, and noise that dies away.
Audio room_response(Random& random);
/// Convolves with a room's impulse response, from its direct sound on. The level stays as it was.
void reverberate(Audio& audio, std::span<const float> response, double wetness);
/// Through 8 kHz and two random resamplers, with A-law's coarse steps or without.
void narrow_band(Audio& audio, bool a_law, Random& random);
/// Noise of a random colour, at times with mains hum.
Audio room_tone(Samples length, Random& random);

}  // namespace sed::training
