// The replay machine alone: each test plays the script, the dispatcher, the store and the clock.

#include "programs/machine.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/concat.hpp"
#include "base/overloaded.hpp"

namespace toolcell::programs {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr ClockReading noon{12h};

std::string describe(const Delivery& delivery) {
  if (!delivery.result) return concat("timer ", delivery.number);
  const ToolResult& result = *delivery.result;
  return concat("result ", delivery.number, ' ', result.error ? result.error->code() : result.value.text());
}

std::string describe(const Action& next) {
  const auto list = [](std::string text, const auto& elements, const auto& word) {
    for (const auto& element : elements) text += concat(' ', word(element));
    return text;
  };
  return std::visit(Overloaded{
                        [&](const action::Store& store) {
                          return list("store", store.checkpoint["entries"],
                                      [](const Json& entry) { return entry.value("is", ""); });
                        },
                        [&](const action::Deliver& deliver) {
                          return list("deliver", deliver.deliveries, [](const Delivery& one) { return describe(one); });
                        },
                        [&](const action::Pause& pause) {
                          return list(pause.timer ? "pause timer" : "pause", pause.waiting_for, std::identity());
                        },
                        [](const action::Dispatch& dispatch) { return concat("dispatch ", dispatch.call); },
                        [](const action::Start& start) { return concat("start ", start.call); },
                        [](const action::Ask& ask) { return concat("ask ", ask.call); },
                        [](const action::Answer& answer) { return concat("answer ", answer.call); },
                        [](const action::Approve& approve) { return concat("approve ", approve.call); },
                        [](const action::Reject& reject) { return concat("reject ", reject.error.code()); },
                        [](const action::Finish&) { return std::string("finish"); },
                        [](const action::Fail& fail) { return concat("fail ", fail.error.code()); },
                    },
                    next);
}

/// A machine, and the checkpoints that it has made.
struct Played {
  explicit Played(ProgramMode mode, std::vector<Json> earlier = {})
      : checkpoints(std::move(earlier)), machine("p", mode, {.code_digest = "code"}, checkpoints) {
    machine.open(noon, {"tool"});
  }

  std::vector<std::string> actions(ClockReading now = noon) {
    std::vector<std::string> described;
    while (const std::optional<Action> next = machine.next_action(now)) {
      described.push_back(describe(*next));
      if (const auto* store = std::get_if<action::Store>(&*next)) checkpoints.push_back(store->checkpoint);
    }
    return described;
  }

  std::vector<std::string> once_stored() {
    machine.stored(checkpoints.size() - 1);
    return actions();
  }

  /// The script makes a call, which is dispatched.
  void call() {
    const std::uint64_t number = machine.call_made("tool", "{}", true).value_or(0);
    EXPECT_THAT(actions(), ElementsAre(concat("dispatch ", number)));
  }

  Reply reply(std::uint64_t call, Need need = Need::result) const { return {call_id_of(machine.run_id(), call), need}; }

  std::vector<Json> checkpoints;
  Machine machine;
};

TEST(Machine, AToolStartsOnceItsCheckpointIsStoredAndLaterEntriesJoinTheNext) {
  Played run(ProgramMode::pausing);
  run.call();
  run.machine.call_ready(1);
  EXPECT_THAT(run.actions(), ElementsAre("store opening call started"));
  for (const std::uint64_t call : {2U, 3U}) {
    run.call();
    run.machine.call_ready(call);
  }
  EXPECT_THAT(run.actions(), IsEmpty());
  EXPECT_THAT(run.once_stored(), ElementsAre("store call started call started", "start 1"));
  EXPECT_THAT(run.once_stored(), ElementsAre("start 2", "start 3"));
}

TEST(Machine, NoToolStartsAfterTheScriptHasEndedOrTheStoreHasFailed) {
  for (const bool store_fails : {false, true}) {
    Played run(ProgramMode::pausing);
    run.call();
    run.machine.call_ready(1);
    run.actions();
    if (store_fails) run.machine.fail({program_error::checkpoint_not_stored, "no space"});
    run.machine.script_ended(false, "");
    EXPECT_THAT(run.once_stored(), ElementsAre(store_fails ? "fail checkpoint_not_stored" : "finish"));
  }
}

TEST(Machine, APauseFollowsItsCheckpointAndHoldsTimersUntilAllRepliesHaveTakenEffect) {
  Played run(ProgramMode::pausing);
  for (const std::uint64_t call : {1U, 2U}) {
    run.call();
    run.machine.call_needs(call, Need::result);
  }
  run.machine.script_idle(0, PendingTimer{1, noon + 1s});
  EXPECT_THAT(run.actions(), ElementsAre("store opening call call"));
  EXPECT_THAT(run.once_stored(), ElementsAre("ask 1", "ask 2", "pause 1 2"));

  run.machine.take({run.reply(2)});
  run.machine.take({run.reply(2)});
  run.machine.take({run.reply(3)});
  run.machine.take({run.reply(1, Need::approval)});
  EXPECT_THAT(run.actions(noon + 1h), ElementsAre("reject call_ended", "reject unknown_call"));
  run.machine.take({run.reply(1)});
  EXPECT_THAT(run.actions(noon + 1h), ElementsAre("answer 2", "answer 1"));
  run.machine.call_ended(2, Json(2));
  run.machine.call_ended(1, Json(1));
  EXPECT_THAT(run.actions(noon + 1h), ElementsAre("deliver result 2 2", "deliver result 1 1"));
  run.machine.script_idle(2, PendingTimer{1, noon + 1s});
  EXPECT_THAT(run.actions(noon + 1h), ElementsAre("deliver timer 1"));
}

TEST(Machine, AContinuousProgramsTimerFiresWhileACallIsOutAndThatCallNeverGoesOutAgain) {
  Played run(ProgramMode::continuous);
  run.call();
  run.machine.call_ready(1);
  run.actions();
  EXPECT_THAT(run.once_stored(), ElementsAre("start 1"));
  run.machine.call_needs(1, Need::result);
  run.machine.script_idle(0, PendingTimer{1, noon + 1s});
  EXPECT_THAT(run.actions(), ElementsAre("ask 1"));
  EXPECT_EQ(run.machine.wake_time(), noon + 1s);
  EXPECT_THAT(run.actions(noon + 1s), ElementsAre("deliver timer 1"));

  Played resumed(ProgramMode::continuous, run.checkpoints);
  EXPECT_EQ(resumed.machine.call_made("tool", "{}", true), std::nullopt);
  resumed.machine.script_idle(0, std::nullopt);
  EXPECT_THAT(resumed.actions(), ElementsAre("deliver result 1 outcome_unknown"));
}

TEST(Machine, AReplyThatComesEarlyDoesNotLetAToolStartBeforeItsOwnCheckpoint) {
  Played run(ProgramMode::continuous);
  run.call();
  run.machine.call_needs(1, Need::approval);
  run.machine.take({run.reply(1, Need::approval)});
  EXPECT_THAT(run.actions(), ElementsAre("store opening call", "answer 1"));
  run.machine.call_approved(1);
  run.machine.call_ready(1);
  EXPECT_THAT(run.once_stored(), ElementsAre("store approved started"));
  EXPECT_THAT(run.once_stored(), ElementsAre("start 1"));
}

TEST(Machine, ASteppedProgramTakesOneDeliveryAtATimeOnTheClientsClock) {
  Played run(ProgramMode::stepped);
  run.call();
  run.machine.call_needs(1, Need::result);
  run.machine.script_idle(0, PendingTimer{7, noon + 1min});
  run.actions();
  EXPECT_THAT(run.once_stored(), ElementsAre("ask 1", "pause timer 1"));
  EXPECT_THAT(run.actions(noon + 1h), IsEmpty());

  run.machine.take({.timer = 7, .after = "another"});
  run.machine.take({.timer = 6});
  run.machine.take({.timer = 7, .time = noon, .after = run.checkpoints.back()["checksum"]});
  run.machine.take({.reply = run.reply(1), .time = noon + 2min});
  EXPECT_THAT(run.actions(noon + 1h), ElementsAre("reject stale_program", "pause timer 1", "deliver timer 7"));
  EXPECT_EQ(run.machine.clock(), noon + 1min);
  run.machine.script_idle(1, std::nullopt);
  EXPECT_THAT(run.actions(), ElementsAre("store timer"));
  EXPECT_THAT(run.once_stored(), ElementsAre("pause 1", "answer 1"));
  EXPECT_EQ(run.machine.clock(), noon + 2min);
}

TEST(Machine, AReplayThatGoesWrongDispatchesNothing) {
  Played first(ProgramMode::pausing);
  for (const std::uint64_t call : {1U, 2U}) {
    first.call();
    first.machine.call_needs(call, Need::result);
  }
  first.machine.script_idle(0, std::nullopt);
  first.actions();

  const std::vector<std::pair<std::function<void(Machine&)>, const char*>> cases = {
      {[](Machine& machine) { machine.call_made("other", "{}", true); }, "fail diverged"},
      {[](Machine& machine) { machine.call_made("tool", "[]", true); }, "fail diverged"},
      {[](Machine&) {}, "fail diverged"},
      {[](Machine& machine) { machine.script_ended(false, ""); }, "fail diverged"},
      {[](Machine& machine) { machine.call_made("tool", "{}", false); }, "fail missing_tool"},
  };
  for (const auto& [go_wrong, failure] : cases) {
    Played run(ProgramMode::pausing, first.checkpoints);
    run.machine.call_made("tool", "{}", true);
    EXPECT_THAT(run.actions(), IsEmpty());
    go_wrong(run.machine);
    run.machine.script_idle(0, std::nullopt);
    EXPECT_THAT(run.actions(), ElementsAre(failure));
  }
}

TEST(Machine, TheScriptWaitsForAStoreThatLagsFarBehind) {
  Played run(ProgramMode::pausing);
  for (const std::uint64_t call : {1U, 2U, 3U}) EXPECT_EQ(run.machine.call_made("tool", "{}", true), call);
  run.actions();
  const Json large = std::string(std::size_t{1} << 20, 'x');
  run.machine.call_ended(1, large);
  run.machine.call_ended(2, large);
  run.machine.call_ended(3, Json(3));
  EXPECT_EQ(run.actions().size(), 3U);
  EXPECT_THAT(run.once_stored(), ElementsAre("store resolved", "deliver result 3 3"));
}

TEST(Machine, RefusesInputPastItsLimit) {
  Played run(ProgramMode::stepped);
  for (std::size_t count = 0; count <= max_waiting_inputs; ++count) run.machine.take({.timer = 1});
  EXPECT_THAT(run.actions(), ElementsAre("reject limit"));
}

TEST(Journal, ANumberOutOfRangeIsRefusedWhateverTheChecksum) {
  Played run(ProgramMode::pausing);
  run.call();
  run.machine.call_ready(1);
  run.actions();
  for (const char* place : {"/sequence", "/entries/0/time", "/entries/0/seed/1", "/entries/1/n"}) {
    for (const Json& number : {Json(1e308), Json(-1), Json(0.5), Json(std::int64_t{1} << 62)}) {
      Json damaged = run.checkpoints.at(0);
      damaged.at(Json::json_pointer(place)) = number;
      EXPECT_THROW(Journal("p").resume({damaged}), ProgramError) << place << number;
    }
  }
}

}  // namespace
}  // namespace toolcell::programs
