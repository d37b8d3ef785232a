#include "training/teaching/teach_class.h"

#include <algorithm>
#include <ranges>

#include "sed/ensemble.h"
#include "sed/median_filter.h"
#include "training/teaching/cutting.h"
#include "training/teaching/vetoes.h"

namespace sed::training {
namespace {

using metrics::Span;
using metrics::Spans;

constexpr std::size_t kCopies = 120;  // in all
constexpr std::size_t kFewestCopies = 4, kMostCopies = 32;
constexpr double kBend = 0.2;

/// What must not fire is brought down to this share of the threshold, since another recording of it will
/// differ.
constexpr double kSafeShare = 0.75;
/// If it does not come so close, but passes this score, its highest stretch is vetoed all the same.
constexpr double kNoticed = 0.05;
constexpr double kApartSeconds = 1;
constexpr std::size_t kMostRivals = 8;
constexpr int kRivalCopies = 16;

/// The saved model's scores for one class, as users get them.
class Scorer {
 public:
  Scorer(const TaughtModel& model, const std::string& label)
      : engine_(Engine::open(model.folder(), "cpu", 1)),
        class_(std::ranges::find(model.classes().labels, label) - model.classes().labels.begin()) {}

  double threshold() const { return engine_->model().classes.thresholds[class_]; }

  /// Of one class: as a file, and live.
  std::vector<metrics::Track> tracks(const Audio& audio) const {
    std::vector<metrics::Track> tracks;
    MelSpectrogram spectrogram({engine_->model().front_ends});
    const std::array features{spectrogram.push(audio), spectrogram.drain()};
    for (const Schedule& schedule : {Schedule::for_files(engine_->model()), Schedule()}) {
      Ensemble ensemble(engine_, schedule);
      Scores rows;
      for (const Features& part : features) rows.append_range(ensemble.push(part));
      rows.append_range(ensemble.drain());
      metrics::Track& track = tracks.emplace_back(metrics::Track::of(rows, ensemble.layout()));
      track.scores = {track.scores[class_]};
      track = track.filtered({engine_->model().classes.medians[class_]});
    }
    return tracks;
  }

  bool fires(const Excerpt& excerpt) const { return !above(tracks(excerpt.audio), threshold()).empty(); }

  /// Where either track passes `level`, in stretches that fit an excerpt.
  static Spans above(std::span<const metrics::Track> tracks, double level) {
    Spans spans;
    for (const metrics::Track& track : tracks) spans.append_range(track.detect(0, level));
    return ranges_over(spans, kApartSeconds);
  }

 private:
  std::shared_ptr<Engine> engine_;
  std::size_t class_;
};

/// How often `values` rise above `level`. Rises fewer than `apart` values after the last count as one.
int count_alerts(const Vector& values, float level, std::int64_t apart) {
  int count = 0;
  for (std::int64_t last = -apart - 1; const auto [i, value] : std::views::enumerate(values)) {
    if (value > level && i - std::exchange(last, i) > apart) ++count;
  }
  return count;
}

class Teacher {
 public:
  Teacher(TaughtModel& model, const std::string& label, const Listener& listener,
          const std::function<void()>& tick)
      : model_(model),
        listener_(listener),
        negatives_(listener.negatives()),
        tick_(tick),
        findings_{.label = label, .built_in = model.is_built_in(label)} {
    for (const Examples::Recording& recording : model.examples.recordings()) {
      if (recording.label != label) continue;
      std::vector<Excerpt> excerpts = model.examples.excerpts_of(recording);
      if (recording.role == Role::sound) {
        samples_.push_back({recording.source, std::move(excerpts)});
        continue;
      }
      ++findings_.others;
      for (Excerpt& excerpt : excerpts) {
        if (recording.role == Role::room) rooms_.push_back(excerpt.audio);
        others_.push_back({recording.source, recording.role, std::move(excerpt)});
      }
    }
  }

  Findings teach() {
    if (!samples_.empty()) learn_sound();
    save();
    if (!others_.empty()) learn_others();
    count_false_alerts();
    check();
    return findings_;
  }

 private:
  struct Other {
    std::string name;
    Role role;
    /// Its spans are where the class comes near to firing.
    Excerpt excerpt;
  };

  void save() {
    model_.set(findings_.label, learnt_, negatives_);
    model_.save();
  }

  void learn_sound() {
    const bool one_recording = samples_.size() == 1;
    if (one_recording && samples_.front().excerpts.size() > 1) {
      const Sample whole = std::exchange(samples_, {}).front();
      for (const Excerpt& excerpt : whole.excerpts)
        samples_.push_back({std::format("{}, sound {}", whole.name, samples_.size() + 1), {excerpt}});
    }
    for (Sample& sample : samples_) {
      const std::size_t count =
          std::clamp(kCopies / samples_.size() / sample.excerpts.size(), kFewestCopies, kMostCopies);
      for (const Excerpt& excerpt : sample.excerpts) {
        tick_();
        sample.copies.push_back(copies_of(excerpt, static_cast<int>(count), kBend, rooms_));
      }
    }
    findings_.samples = static_cast<int>(samples_.size());
    if (std::optional<Tunes> tunes = fit_tunes(samples_, one_recording)) {
      learnt_.patterns = std::move(tunes->patterns);
      findings_.particular = true;
      findings_.trial = tunes->trial;
      return;
    }
    Prototypes fit = fit_prototypes(samples_, listener_, tick_);
    learnt_.weight = std::move(fit.weight);
    learnt_.gate = std::move(fit.gate);
    truths_ = std::move(fit.summaries);
    findings_.trial = fit.trial;
  }

  /// What vetoes have to spare. A built-in class's negatives count as much as its examples.
  Matrix truths() const {
    const auto found = negatives_.classes.find(findings_.label);
    if (!findings_.built_in || found == negatives_.classes.end())
      return truths_.rows() > 0 ? truths_ : negatives_.sounds;
    Matrix truths;
    const std::int64_t count = std::ssize(found->second);
    for (const auto [i, row] : std::views::enumerate(found->second)) {
      truths.add(negatives_.sounds[row]);
      if (truths_.rows() > 0) truths.add(truths_[i * truths_.rows() / count]);
    }
    return truths;
  }

  void learn_others() {
    using enum Vetoes::Attempt;
    std::optional<Vetoes> vetoes;
    if (findings_.built_in || !findings_.particular) vetoes.emplace(listener_, truths());
    for (const Vetoes::Attempt attempt : {first, again, again, last}) {
      if (!find_false_alerts(attempt == first)) break;
      for (const Other& other : others_) {
        tick_();
        if (other.excerpt.spans.empty()) continue;
        if (vetoes) vetoes->add(other.excerpt, attempt);
        if (findings_.particular) add_rivals(other.excerpt);
      }
      if (vetoes) learnt_.vetoes = vetoes->weight();
      save();
    }
    if (learnt_.vetoes.rows() > 0) findings_.spared = vetoes->spared();
  }

  /// Returns whether there are any. After the first time it looks only where there were some.
  bool find_false_alerts(bool first) {
    const Scorer scorer(model_, findings_.label);
    for (Other& other : others_) {
      tick_();
      Spans& spans = other.excerpt.spans;
      if (!first && spans.empty()) continue;
      const std::vector<metrics::Track> tracks = scorer.tracks(other.excerpt.audio);
      spans = Scorer::above(tracks, kSafeShare * scorer.threshold());
      const double peak = std::ranges::fold_left(tracks.front().scores.front(), 0.0, std::ranges::max);
      if (first && spans.empty() && other.role == Role::other && peak > kNoticed)
        spans = Scorer::above(tracks, kSafeShare * peak);
      std::erase_if(
          spans, [&](const Span& span) { return to_samples(span.onset) >= std::ssize(other.excerpt.audio); });
    }
    return std::ranges::any_of(others_, [](const Other& other) { return !other.excerpt.spans.empty(); });
  }

  /// A rival covers the whole sound in which the alert lies, since it may differ only in a later note.
  void add_rivals(const Excerpt& false_alerts) {
    Spans sounds = find_sounds(false_alerts.audio);
    sounds.append_range(false_alerts.spans);
    for (const Span& sound : ranges_over(sounds, kApartSeconds)) {
      if (metrics::overlap(sound, false_alerts.spans) == 0 || learnt_.rivals.size() >= kMostRivals) continue;
      const Excerpt excerpt = Excerpt::of(false_alerts.audio, {sound}, sound);
      const Vector left = similarities(tones_of(excerpt.audio), learnt_.patterns, learnt_.rivals);
      if (std::ranges::any_of(left,
                              [](float similarity) { return similarity > kSafeShare * Tunes::kThreshold; }))
        learnt_.rivals.push_back(pattern_of(excerpt, copies_of(excerpt, kRivalCopies, 0, rooms_)));
    }
  }

  void count_false_alerts() {
    constexpr std::int64_t kToneFramesApart = 25;
    if (findings_.particular) {
      findings_.hours = negatives_.tones_hours;
      findings_.false_alerts = count_alerts(similarities(negatives_.tones, learnt_.patterns, learnt_.rivals),
                                            Tunes::kThreshold, kToneFramesApart);
    } else if (!samples_.empty()) {
      Vector logits = highest_logits(negatives_.ordinary, learnt_.weight);
      for (auto [logit, veto] : std::views::zip(logits, highest_logits(negatives_.ordinary, learnt_.vetoes)))
        logit = std::min(logit, -veto);
      findings_.hours = negatives_.ordinary_hours;
      findings_.false_alerts = count_alerts(logits, 0, 1);
    }
  }

  void check() {
    const Scorer scorer(model_, findings_.label);
    for (const Sample& sample : samples_) {
      tick_();
      if (std::ranges::none_of(sample.excerpts,
                               [&](const Excerpt& excerpt) { return scorer.fires(excerpt); }))
        findings_.missed.push_back(sample.name);
    }
    for (const Other& other : others_) {
      if (!other.excerpt.spans.empty() && !std::ranges::contains(findings_.still_firing, other.name) &&
          scorer.fires(other.excerpt))
        findings_.still_firing.push_back(other.name);
    }
  }

  TaughtModel& model_;
  const Listener& listener_;
  const Negatives& negatives_;
  const std::function<void()>& tick_;
  std::vector<Sample> samples_;
  std::vector<Other> others_;
  std::vector<Audio> rooms_;
  Matrix truths_;  // summaries of the examples and their copies
  Learnt learnt_;
  Findings findings_;
};

}  // namespace

Findings teach_class(TaughtModel& model, const std::string& label, const Listener& listener,
                     const std::function<void()>& tick) {
  return Teacher(model, label, listener, tick).teach();
}

}  // namespace sed::training
