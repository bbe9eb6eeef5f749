#include "cells/lifecycle.hpp"

#include <random>

#include <gtest/gtest.h>

#include "cells/pacing.hpp"
#include "cells/timer_queue.hpp"

namespace toolcell::cells {
namespace {

using namespace std::chrono_literals;
using Action = Lifecycle::Action;
using Phase = Lifecycle::Phase;

Time at(Clock::duration time) { return Time() + time; }

Lifecycle observed_for(std::chrono::milliseconds yield_time, const Limits& limits = {}) {
  Lifecycle cell(at(0s), limits);
  EXPECT_EQ(cell.observe(at(0s), yield_time), Action::none);
  return cell;
}

TEST(Lifecycle, AnObserverGetsTheResultWhenTheScriptEnds) {
  Lifecycle cell = observed_for(10s);
  EXPECT_EQ(cell.end(at(1s)), Action::hand_over);
  EXPECT_EQ(cell.phase(), Phase::closed);
  EXPECT_EQ(cell.deadline(), std::nullopt);
}

TEST(Lifecycle, YieldsWhenTheTimeHasPassedAndNotBefore) {
  Lifecycle cell = observed_for(10s);
  EXPECT_EQ(cell.tick(at(9999ms)), Action::none);
  EXPECT_EQ(cell.tick(at(10s)), Action::yield);
  EXPECT_FALSE(cell.observed());
}

TEST(Lifecycle, AYieldWithoutAnObserverIsNotRemembered) {
  Lifecycle cell = observed_for(10s);
  EXPECT_EQ(cell.yield(at(1s)), Action::yield);
  EXPECT_EQ(cell.yield(at(2s)), Action::none);
  EXPECT_EQ(cell.observe(at(3s), 10s), Action::none);
}

TEST(Lifecycle, HasOneObserverAtATime) {
  Lifecycle cell = observed_for(10s);
  EXPECT_EQ(cell.observe(at(1s), 1s), Action::refuse);
  EXPECT_EQ(cell.deadline(), at(10s));
  cell.abandon(at(2s));
  EXPECT_EQ(cell.observe(at(3s), 1s), Action::none);
}

TEST(Lifecycle, HoldsTheResultForTheNextObserver) {
  Lifecycle cell(at(0s), {});
  EXPECT_EQ(cell.end(at(1s)), Action::none);
  EXPECT_EQ(cell.phase(), Phase::finished);
  EXPECT_EQ(cell.observe(at(2s), forever), Action::hand_over);
}

TEST(Lifecycle, ExpiresAnHourAfterItsLastObserver) {
  Lifecycle cell = observed_for(forever);
  EXPECT_EQ(cell.tick(at(5h)), Action::none);
  cell.abandon(at(5h));
  EXPECT_EQ(cell.tick(at(6h - 1ms)), Action::none);
  EXPECT_EQ(cell.tick(at(6h)), Action::expire);
}

TEST(Lifecycle, WallTimeStopsOnlyAScriptThatStillRuns) {
  Lifecycle running = observed_for(forever, {.wall_time = 5s});
  EXPECT_EQ(running.tick(at(4999ms)), Action::none);
  EXPECT_EQ(running.tick(at(5s)), Action::time_out);

  Lifecycle finished(at(0s), {.wall_time = 5s});
  EXPECT_EQ(finished.end(at(1s)), Action::none);
  EXPECT_EQ(finished.tick(at(6s)), Action::none);
}

TEST(Lifecycle, NoClockRunsWhileAPersonIsAsked) {
  Lifecycle cell = observed_for(10s, {.wall_time = 30s, .unobserved_time = 60s});
  cell.set_paused(at(4s), true);
  EXPECT_EQ(cell.tick(at(2h)), Action::none);
  cell.set_paused(at(2h), false);
  EXPECT_EQ(cell.deadline(), at(2h + 6s));
  EXPECT_EQ(cell.tick(at(2h + 6s)), Action::yield);
  EXPECT_EQ(cell.deadline(), at(2h + 26s));
}

TEST(Lifecycle, AskingWithoutWaitingIsAnsweredEvenThen) {
  Lifecycle cell(at(0s), {});
  cell.set_paused(at(0s), true);
  EXPECT_EQ(cell.observe(at(1s), 0s), Action::yield);
}

TEST(Lifecycle, AYieldThatIsPutOffLeavesTheScriptTimeToFinish) {
  Lifecycle cell = observed_for(10s);
  cell.put_off_yield(at(0s), at(30s));
  EXPECT_EQ(cell.tick(at(11s)), Action::none);
  cell.put_off_yield(at(12s), std::nullopt);
  EXPECT_EQ(cell.tick(at(12s)), Action::none);
  EXPECT_EQ(cell.end(at(12s + 5ms)), Action::hand_over);
}

TEST(Lifecycle, InAnyOrderOfEventsEachObserverIsAnsweredOnceAndTheResultGoesOutOnce) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): repeatable
  for (int round = 0; round < 2000; ++round) {
    Time now = at(0s);
    Lifecycle cell(now, {.wall_time = 40s, .unobserved_time = 15s});
    int unanswered = 0;
    while (cell.phase() != Phase::closed) {
      now += std::chrono::seconds(random() % 3);
      Action action = Action::none;
      switch (random() % 12) {
        case 0:
        case 1:
          action = cell.observe(now, std::chrono::seconds(random() % 5));
          ASSERT_EQ(action == Action::refuse, unanswered == 1);
          unanswered = 1;
          break;
        case 2:
          action = cell.yield(now);
          break;
        case 3:
          action = cell.end(now);
          break;
        case 4:
          cell.set_paused(now, cell.phase() == Phase::running && random() % 2 == 0);
          break;
        default:
          action = cell.tick(now);
      }
      if (action == Action::time_out) action = cell.end(now);
      if (action == Action::yield || action == Action::hand_over) --unanswered;
      ASSERT_EQ(action == Action::hand_over, cell.phase() == Phase::closed);
      if (action == Action::expire) cell.close();
      ASSERT_EQ(unanswered, cell.observed() ? 1 : 0);
    }
  }
}

TEST(Pacing, ALongYieldTimeGetsASecondMoreBeforeTheCap) {
  EXPECT_EQ(paced_yield_time(9999ms, {}), 9999ms);
  EXPECT_EQ(paced_yield_time(10s, {}), 11s);
  EXPECT_EQ(paced_yield_time(forever, {.max_yield_time = 10500ms}), 10500ms);
}

TEST(Pacing, TheFloorDoublesWithEachSilentWaitUpToItsCeiling) {
  const Pacing pacing{.min_wait = 5s, .max_backoff = 30s};
  EXPECT_EQ(wait_floor(0, pacing), 5s);
  EXPECT_EQ(wait_floor(2, pacing), 20s);
  EXPECT_EQ(wait_floor(1000, pacing), 30s);
  EXPECT_EQ(wait_floor(3, {.min_wait = 5s}), 5s);
}

TEST(TimerQueue, EqualTimesFireInTheOrderOfSetting) {
  TimerQueue timers;
  for (const std::uint64_t timer : {1U, 2U, 3U}) timers.set(timer, at(2s));
  timers.set(4, at(1s));
  timers.clear(2);
  EXPECT_EQ(timers.take_due(at(1s)), 4);
  EXPECT_EQ(timers.take_due(at(1s)), std::nullopt);
  EXPECT_EQ(timers.take_due(at(2s)), 1);
  EXPECT_EQ(timers.take_due(at(2s)), 3);
}

}  // namespace
}  // namespace toolcell::cells
