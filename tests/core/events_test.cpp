#include <format>

#include "sed/event_tracker.h"
#include "sed/median_filter.h"
#include "sed/names.h"
#include "support/files.h"
#include "support/seeded.h"

namespace sed::test {
namespace {

constexpr Samples kFrame = 640;

ScoreLayout layout_of(const std::vector<int>& delays, const std::vector<Samples>& medians = {}) {
  return {{.labels = std::vector<std::string>(delays.size()),
           .medians = medians,
           .thresholds = std::vector(delays.size(), 0.5F)},
          kFrame,
          delays};
}

/// scipy.ndimage.median_filter
std::vector<float> plain_median(const std::vector<float>& scores, int length) {
  const int size = static_cast<int>(scores.size());
  std::vector<float> filtered;
  for (int centre = 0; centre < size; ++centre) {
    std::vector<float> window;
    for (int i = centre - length / 2; std::ssize(window) < length; ++i) {
      int at = i;
      while (at < 0 || at >= size) at = at < 0 ? -1 - at : 2 * size - 1 - at;
      window.push_back(scores[at]);
    }
    std::ranges::sort(window);
    filtered.push_back(window[length / 2]);
  }
  return filtered;
}

TEST(MedianFilter, EqualsThePlainMedianOfEachClassAtItsOwnDelay) {
  const std::vector<int> lengths{1, 4, 7, 21};
  const std::vector<int> delays{3, 0, 9, 1};
  MedianFilter filter(layout_of(delays, {kFrame, 4 * kFrame, 7 * kFrame, 21 * kFrame}));
  ASSERT_THAT(filter.layout().delays, ElementsAre(3, 1, 12, 11));
  for (const std::size_t frames : {1, 2, 5, 11, 100}) {
    const std::vector<float> scores = noise("scores", frames);
    Scores rows((frames + 9) * 4, kNoScore);
    for (std::size_t i = 0; i < 4 * frames; ++i) rows[i + 4L * delays[i % 4]] = scores[i / 4];
    Scores filtered;
    in_random_pieces(rows, 4, 6, frames, [&](auto piece) { append(filtered, filter.push(piece)); });
    append(filtered, filter.drain());
    for (std::size_t c = 0; c < 4; ++c) {
      std::vector<float> column;
      for (std::size_t i = c; i < filtered.size(); i += 4) {
        if (!is_score(filtered[i])) continue;
        EXPECT_EQ(i / 4, column.size() + filter.layout().delays[c]);
        column.push_back(filtered[i]);
      }
      EXPECT_EQ(column, plain_median(scores, lengths[c])) << frames << " frames, class " << c;
    }
  }
}

/// "#" is a high score. Each message reads "id@row onset-offset reason", in frames.
std::vector<std::string> track(std::string_view pattern, Samples min_frames = 0, Samples hold_frames = 0,
                               int delay = 0) {
  EventTracker tracker(layout_of({delay}));
  tracker.set_rules({{0.5F, hold_frames * kFrame, min_frames * kFrame}});
  std::vector<std::string> messages;
  for (std::size_t row = 0; row <= pattern.size(); ++row) {
    const std::vector score{row < static_cast<std::size_t>(delay)  ? kNoScore
                            : pattern.substr(row).starts_with('#') ? 0.9F
                                                                   : 0.5F};
    for (const Event& e : row < pattern.size() ? tracker.push(score) : tracker.drain()) {
      messages.push_back(std::format("{}@{} {}", e.id, row, e.onset / kFrame));
      if (e.offset) messages.back() += std::format("-{} {}", *e.offset / kFrame, to_string(e.reason));
    }
  }
  return messages;
}

TEST(EventTracker, ReportsEachEdgeAtOnce) {
  EXPECT_THAT(track(".##..#"), ElementsAre("1@1 1", "1@3 1-3 ended", "2@5 5", "2@6 5-6 eos"));
}

TEST(EventTracker, TakesTheClassDelayOutOfTheTimes) {
  EXPECT_THAT(track("...##.", 0, 0, 2), ElementsAre("1@3 1", "1@5 1-3 ended"));
}

TEST(EventTracker, MinDurationDelaysAnOnsetButDoesNotMoveIt) {
  EXPECT_THAT(track("##.####.", 3), ElementsAre("1@5 3", "1@7 3-7 ended"));
}

TEST(EventTracker, HoldBridgesShorterGapsAndDoesNotMoveTheOffset) {
  EXPECT_THAT(track("#..#...#.", 0, 3), ElementsAre("1@0 0", "1@6 0-4 ended", "2@7 7", "2@9 7-8 ended"));
}

TEST(EventTracker, MinDurationCountsTheTimeThatSoundedWithoutTheGaps) {
  EXPECT_THAT(track("#..#....", 3, 3), IsEmpty());
  EXPECT_THAT(track("#..#.#...", 3, 3), ElementsAre("1@5 0", "1@8 0-6 ended"));
}

TEST(EventTracker, DatesAnOnsetBackToWhereTheScoreRoseButNoFurtherThanItsLead) {
  const auto first_of = [](const std::vector<float>& scores, Samples min_frames = 0) {
    EventTracker tracker(layout_of({0}));
    tracker.set_rules({{.threshold = 0.5F, .min_duration = min_frames * kFrame, .lead = 3 * kFrame}});
    EXPECT_THAT(tracker.push(std::span(scores).first(scores.size() - 1)), IsEmpty());
    const Samples decided = tracker.decided();
    const std::vector<Event> events = tracker.push(std::span(scores).last(1));
    EXPECT_TRUE(events.empty() || events[0].onset == decided);
    return events.empty() ? -1 : events[0].onset / kFrame;
  };
  EXPECT_EQ(first_of({0.4F, 0.1F, 0.2F, 0.4F, 0.9F}), 2);
  EXPECT_EQ(first_of({0.2F, 0.2F, 0.2F, 0.2F, 0.9F}), 1);
  EXPECT_EQ(first_of({0.2F, 0.1F, 0.9F}), 2);
  EXPECT_EQ(first_of({0.2F, 0.2F, 0.9F}, 2), -1) << "The rise is no time that sounded.";
}

TEST(EventTracker, CountsItsSoundsAndLeavesOutTheFaintOnes) {
  EventTracker tracker(layout_of({0}));
  tracker.set_rules({{.threshold = 0.5F, .hold = 20 * kFrame, .min_level = -40}});
  std::vector<Event> events;
  for (const float level : {-50, -30, -50, -20, -50}) {
    std::vector<float> levels(5 * kFrame / kLevelStep, -90);
    levels[2] = level;  // in the sound's second frame
    tracker.hear(levels);
    append(events, tracker.push(std::vector<float>{1, 1, 0, 0, 0}));
  }
  EXPECT_EQ(tracker.decided(), 17 * kFrame);
  append(events, tracker.drain());
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[1].onset, 5 * kFrame);
  EXPECT_EQ(events[1].offset, 17 * kFrame);
  EXPECT_EQ(events[1].count, 2);
  EXPECT_EQ(events[1].level, -20);
}

TEST(Labels, MayBeTypedInAnyWayThatFitsJustOne) {
  const std::vector<std::string> labels{"Baby_cry", "T\u00FCr", "dog", "Dog"};
  EXPECT_EQ(index_of_label("baby CRY", labels), 0U);
  EXPECT_EQ(index_of_label("TU\u0308R", labels), 1U);
  EXPECT_EQ(index_of_label("Dog", labels), 3U);
  EXPECT_THAT(error_of([&] { index_of_label("DOG", labels); }), HasSubstr("Unknown label"));
  EXPECT_EQ(per_class(std::vector<std::string>{"baby cry=-30"}, labels, 0, -120)[0], -30);
}

TEST(Labels, SendNoEscapeToATerminal) {
  EXPECT_EQ(printable("a\033[2J\u009B\x9B\u72AC"), "a [2J \uFFFD\u72AC");
  EXPECT_THAT(error_of([] { index_of_label("\033[2J", {}); }), Not(HasSubstr("\033")));
}

TEST(EventTracker, ClosesAClassThatIsSwitchedOffAndKeepsItsPeak) {
  EventTracker tracker(layout_of({0}));
  tracker.push(std::vector{0.6F, 0.8F, 0.7F});
  const std::vector<Event> closed = tracker.set_rules(EventTracker::Rules(1));
  ASSERT_EQ(closed.size(), 1U);
  EXPECT_EQ(closed[0].reason, Reason::disabled);
  EXPECT_EQ(closed[0].score, 0.8F);
  EXPECT_THAT(tracker.push(std::vector{0.9F}), IsEmpty());
  EXPECT_THAT(tracker.drain(), IsEmpty());
}

}  // namespace
}  // namespace sed::test
