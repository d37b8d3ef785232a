// sedlab teach, on the trunk of `small`. The sounds are so plain that any trained trunk tells them apart.

#include <csignal>
#include <format>

#include "metrics/annotations.h"
#include "model/locate.h"
#include "sed/detector.h"
#include "support/seeded.h"
#include "support/shell.h"
#include "training/mixing/effects.h"
#include "training/mixing/synthesis.h"

namespace sed::test {
namespace {

using testing::SizeIs;
using training::Audio;
using training::Random;

constexpr double kOnset = 2;  // of the sound in a recording
constexpr const char* kVoice = "/usr/share/sounds/alsa/Front_Center.wav";

/// Notes of 0.3 s, in semitones.
Audio melody(const std::vector<int>& notes) {
  std::vector<Tone> parts;
  for (double onset = 0; const int note : notes) {
    for (const int harmonic : {1, 2})
      parts.push_back({harmonic * 600 * std::exp2(note / 12.0), onset, onset + 0.28});
    onset += 0.3;
  }
  return tones(0.3 * static_cast<double>(notes.size()), parts);
}

Audio chime() { return melody({0, 7, 4, 12, 9}); }

/// Two seconds of bursts of noise, never twice alike.
Audio rattle(int seed, double rate = 11) {
  Random random(seed, "rattle", 0);
  Audio audio = noise(std::to_string(seed), to_samples(2));
  const Samples period = to_samples(random.uniform(0.9, 1.1) / rate);
  for (Samples i = 0; i < std::ssize(audio); ++i) audio[i] *= std::exp(static_cast<float>(i % period) / -120);
  training::thin(audio, random.uniform(900, 1300));
  return audio;
}

/// The sound in a made-up room, 25 dB over its noise.
Audio recorded(const Audio& sound, int room) {
  Random random(room, "room", 0);
  Audio audio(sound.size() + 2 * to_samples(kOnset));
  std::ranges::copy(sound, audio.begin() + to_samples(kOnset));
  training::reverberate(audio, training::room_response(random), 0.4);
  const Audio hum = training::room_tone(std::ssize(audio), random);
  training::add_to(audio, hum, training::rms(sound) / training::rms(hum) * training::from_decibels(-25));
  training::amplify(audio, 0.3 / training::peak(audio));
  return audio;
}

Audio through_a_camera(const Audio& sound, int room) {
  Random random(room, "camera", 0);
  Audio audio = recorded(sound, room);
  training::narrow_band(audio, true, random);
  return audio;
}

/// A copy of `small` with negatives of synthesised sounds.
const fs::path& base() {
  static const Scratch kFolder;
  static const fs::path kModel = [] {
    for (int i = 0; i < 120; ++i) {
      Random random(i, "everyday", 0);
      Audio sound =
          training::synthesiser_named(std::array{"beeps", "ringer", "tune", "fire-sounder"}[i % 4])(random);
      sound.resize(to_samples(1.5));
      training::write_wav(kFolder / std::format("clips/_other/{}.wav", i), sound);
      if (i % 4 != 0) continue;
      Audio room = training::room_tone(to_samples(6), random);
      training::amplify(room, 0.1 / training::peak(room));
      training::write_wav(kFolder / std::format("clips/_background/{}.wav", i), room);
    }
    fs::copy(source_root() / "models/small", kFolder / "base");
    EXPECT_THAT(run("sedlab negatives --model ./base --data clips", kFolder.path()), Succeeds());
    return kFolder / "base";
  }();
  return kModel;
}

class Teach : public testing::Test {
 protected:
  Teach() {
    for (int i = 0; i < 3; ++i) {
      Audio take = recorded(chime(), 0);
      take.erase(take.begin(), take.begin() + to_samples(0.03 * i));
      write(std::format("chime{}.wav", i), take);
    }
    for (int i = 0; i < 5; ++i) write(std::format("rattles/{}.wav", i), recorded(rattle(i), i));
  }

  void write(const std::string& name, const Audio& audio) const {
    training::write_wav(scratch_ / name, audio);
  }

  std::string command(const std::string& arguments) const {
    const bool is_new = !fs::exists(mine_) && !arguments.contains("--model");
    return std::format("sedlab teach --output mine {} {}", is_new ? "--model " + base().native() : "",
                       arguments);
  }
  Outcome teach(const std::string& arguments) const { return run(command(arguments), scratch_.path()); }

  /// The finished events of one class, live.
  metrics::Spans events(const std::string& label, const Audio& audio) const {
    Detector detector(Engine::open(mine_, "cpu", 1), {.hop = to_samples(0.16)});
    std::vector<Event> all = detector.push(audio);
    append(all, detector.drain());
    metrics::Spans spans;
    for (const Event& event : all) {
      if (event.offset && event.label == label)
        spans.push_back({to_seconds(event.onset), to_seconds(*event.offset)});
    }
    return spans;
  }

  static metrics::Track scores(const fs::path& model, const Audio& audio) {
    const auto engine = Engine::open(model, "cpu", 1);
    Ensemble ensemble(engine);
    Scores rows = ensemble.push(features_of(audio, engine->model().front_ends));
    append(rows, ensemble.drain());
    return metrics::Track::of(rows, ensemble.layout());
  }

  /// The names and checksums of all files.
  std::string contents() const { return run("find . -type f | sort | xargs sha256sum", scratch_.path()).out; }

  Scratch scratch_;
  fs::path mine_ = scratch_ / "mine";
};

MATCHER_P2(Lasts, onset, offset, "") {
  return std::abs(arg.onset - onset) < 0.35 && std::abs(arg.offset - offset) < 0.6;
}

TEST_F(Teach, FindsAParticularSoundInOtherRoomsAndNoOtherTune) {
  const Outcome outcome = teach("'Washer chime' chime?.wav");
  ASSERT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("one particular sound"), HasSubstr("finds 3 of 3"), HasSubstr("an hour")));
  for (int room = 1; room < 6; ++room) {
    EXPECT_THAT(events("Washer chime", through_a_camera(chime(), room)),
                ElementsAre(Lasts(kOnset, kOnset + 1.5)));
    EXPECT_THAT(events("Washer chime", recorded(melody({room + 1, 0, 2, 5, 4}), room)), IsEmpty());
  }
}

TEST_F(Teach, FindsALongTuneFromItsStartToItsEnd) {
  std::vector<int> notes;
  for (Random random(0, "notes", 0); notes.size() < 30;) notes.push_back(static_cast<int>(random.below(18)));
  for (int i = 0; i < 3; ++i) write(std::format("long/{}.wav", i), recorded(melody(notes), i));
  ASSERT_THAT(teach("Ringtone long"), Succeeds());
  EXPECT_THAT(events("Ringtone", recorded(melody(notes), 9)), ElementsAre(Lasts(kOnset, kOnset + 9)));
}

TEST_F(Teach, FindsAKindOfSoundAndLeavesTheOtherClassesAlone) {
  const Outcome outcome = teach("Rattle rattles");
  ASSERT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("a kind of sound"), HasSubstr("finds 5 of 5")));
  const Audio unheard = recorded(rattle(9), 9);
  EXPECT_THAT(events("Rattle", unheard), ElementsAre(Lasts(kOnset, kOnset + 2)));
  EXPECT_THAT(events("Rattle", recorded(chime(), 9)), IsEmpty());

  metrics::Track taught = scores(mine_, unheard);
  taught.scores.pop_back();
  EXPECT_EQ(taught.scores, scores(base(), unheard).scores);
  EXPECT_THAT(run("sedlab info ./mine", scratch_.path()).out, HasSubstr("Rattle"));
}

TEST_F(Teach, NotSilencesANearMissAndKeepsTheSoundWithoutItsFiles) {
  const Audio near_miss = melody({0, 7, 4, 12, 2});
  write("wrong.wav", recorded(near_miss, 1));
  ASSERT_THAT(teach("Chime chime?.wav && rm chime?.wav"), Succeeds());
  ASSERT_THAT(events("Chime", recorded(near_miss, 2)), SizeIs(1));
  EXPECT_THAT(teach("chime --not wrong.wav").out, HasSubstr("stays quiet"));
  EXPECT_THAT(events("Chime", recorded(near_miss, 2)), IsEmpty());
  EXPECT_THAT(events("Chime", recorded(chime(), 2)), SizeIs(1));
}

TEST_F(Teach, CorrectsABuiltInClassUntilThatIsForgotten) {
  const Audio voice = recorded(training::read_audio(kVoice), 0);
  write("voice.wav", voice);
  ASSERT_THAT(teach("speech --not voice.wav"), Succeeds());
  EXPECT_THAT(events("Speech", voice), IsEmpty());
  ASSERT_THAT(teach("--forget Speech"), Succeeds());
  EXPECT_THAT(events("Speech", voice), Not(IsEmpty()));
  EXPECT_EQ(scores(mine_, voice).scores, scores(base(), voice).scores);
  EXPECT_THAT(teach("--forget Speech"), FailsSaying("no corrections"));
}

TEST_F(Teach, TeachesAllAgainOnANewBase) {
  ASSERT_THAT(teach("Rattle rattles && rm -r rattles"), Succeeds());
  fs::copy(base(), scratch_ / "other");
  Manifest other = Manifest::load(base());
  other.classes.labels.front() = "Renamed";
  other.save(scratch_ / "other");
  EXPECT_THAT(teach("--model ./other"), FailsSaying("would lose"));

  other = Manifest::load(base());
  other.members.push_back(other.members.front());
  other.members.back().name = "twin";
  other.save(scratch_ / "other");
  fs::copy(base() / other.members.front().weights_file(), scratch_ / "other/twin.safetensors");
  ASSERT_THAT(teach("--model ./other"), Succeeds());
  EXPECT_TRUE(fs::exists(mine_ / "twin.safetensors"));
  EXPECT_THAT(events("Rattle", recorded(rattle(9), 9)), SizeIs(1));
}

TEST_F(Teach, SaysWhenTheExamplesAreTooFewOrDisagree) {
  EXPECT_THAT(teach("One chime0.wav chime0.wav 2>&1").out,
              AllOf(HasSubstr("counts once"), HasSubstr("Too few examples")));
  EXPECT_THAT(teach("Mixed rattles chime0.wav").out,
              AllOf(HasSubstr("disagree"), HasSubstr("\"chime0.wav\"")));
}

TEST_F(Teach, FindsTheSoundInALongRecordingOrWhereLabelsSay) {
  Audio tape = noise("tape", to_samples(200));
  training::amplify(tape, 0.002);
  for (const int second : {20, 75, 130})
    training::add_to(std::span(tape).subspan(to_samples(second + 0.5)), chime());
  write("tape.wav", tape);
  EXPECT_THAT(teach("Chime tape.wav").err, HasSubstr("at 0:20, 1:15, 2:10"));

  training::add_to(std::span(tape).subspan(to_samples(50)), rattle(0), 0.5);
  write("marked.wav", tape);
  scratch_.write("marked.txt", "50\t52\tRattle\n75.5\t77\tChime\n");
  ASSERT_THAT(teach("Rattle marked.wav"), Succeeds());
  EXPECT_THAT(events("Rattle", recorded(rattle(0), 0)), SizeIs(1));
  EXPECT_THAT(events("Rattle", recorded(chime(), 0)), IsEmpty());
  EXPECT_THAT(teach("Bark marked.wav"), FailsSaying("marks no stretch as \"Bark\""));
}

TEST_F(Teach, AFailedOrInterruptedRunChangesNothing) {
  write("silence.wav", Audio(to_samples(3)));
  scratch_.write("broken.wav", "RIFF");
  EXPECT_THAT(teach("Nothing silence.wav"), FailsSaying("only silence"));
  EXPECT_FALSE(fs::exists(mine_));
  ASSERT_THAT(teach("Chime chime?.wav"), Succeeds());
  const std::string before = contents();

  EXPECT_THAT(teach("Chime rattles broken.wav"), FailsSaying("broken.wav"));
  EXPECT_THAT(teach("Chine --not chime0.wav"), FailsSaying("Chime"));
  EXPECT_THAT(teach("chime0.wav chime1.wav"), FailsSaying("label first"));
  EXPECT_THAT(run("sedlab teach --output rattles Chime chime0.wav", scratch_.path()),
              FailsSaying("neither a model"));
  Process process("exec " + command("Rattle silence.wav rattles"), scratch_.path());
  ASSERT_TRUE(process.wait_for("silence"));
  process.signal(SIGINT);
  EXPECT_THAT(process.finish().err, HasSubstr("is as it was"));
  EXPECT_EQ(contents(), before);
}

TEST_F(Teach, RefusesABaseWithoutNegativesOfItsOwn) {
  fs::copy(fixture("format-1/small"), scratch_ / "old");
  EXPECT_THAT(teach("--model ./old Chime chime0.wav"), FailsSaying("sedlab negatives --model \"./old\""));
  fs::copy(base(), scratch_ / "cut");
  fs::resize_file(scratch_ / "cut/negatives.safetensors", 2000);
  EXPECT_THAT(teach("--model ./cut Chime chime0.wav"), FailsSaying("negatives.safetensors"));
  EXPECT_FALSE(fs::exists(mine_));
}

TEST_F(Teach, NegativesStandInWhereTrainingIsGivenNoOtherSounds) {
  const fs::path recipe = source_root() / "models/recipes/custom.toml";
  if (!find_backbone(read_backbones(Table::load(recipe)).front())) GTEST_SKIP() << "YAMNet is not at hand.";
  for (int i = 0; i < 4; ++i) write(std::format("data/Rattle/{}.wav", i), rattle(i));
  const std::string train =
      "sedlab train custom --data data --output mine --set training.epochs=0 --set batch.seconds=3";
  ASSERT_THAT(run(train, scratch_.path()).err, HasSubstr("shipped negatives"));
  EXPECT_THAT(run(train, scratch_.path()), Succeeds());

  // The untrained network says about 0.5 to everything.
  const auto peak = [&](const Audio& sound) {
    return std::ranges::max(scores(mine_, recorded(sound, 9)).scores[0]);
  };
  EXPECT_GT(peak(rattle(9)), 0.3);
  EXPECT_LT(peak(training::read_audio(kVoice)), 0.2);
}

}  // namespace
}  // namespace sed::test
