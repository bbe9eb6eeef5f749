// Runs generated scripts on the replay machine, with events in a random order, a slow store, and crashes.

#include <functional>
#include <map>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "base/concat.hpp"
#include "programs/machine.hpp"

namespace toolcell::programs {
namespace {

/// Stands in for a cell. What it does next depends on all that it has been given, times included.
class Script {
 public:
  struct Turn {
    std::vector<std::pair<std::string, std::string>> calls{};
    bool ends = false;
  };

  explicit Script(unsigned seed) : state_(concat(seed)) {}

  /// `delivery` is null for the first turn.
  Turn take(const Delivery* delivery, ClockReading time) {
    if (delivery != nullptr) note(*delivery);
    std::minstd_rand random(static_cast<unsigned>(std::stoul(state_.substr(0, 7), nullptr, 16)));
    random.discard(3);
    Turn turn;
    const std::array tools = {"local", "guarded", "client", "invalid"};
    for (auto count = 1 + random() % 2; count > 0 && calls_ < 12; --count, ++calls_, ++unanswered_)
      turn.calls.emplace_back(tools.at(random() % tools.size()), state_);
    if (calls_ < 12 && random() % 3 == 0) timers_[++timers_set_] = time + std::chrono::milliseconds(random() % 20);
    turn.ends = unanswered_ == 0 && timers_.empty();
    return turn;
  }

  std::optional<PendingTimer> earliest() const {
    const auto first = std::ranges::min_element(timers_, {}, [](const auto& timer) { return timer.second; });
    return first == timers_.end() ? std::nullopt : std::optional(PendingTimer{first->first, first->second});
  }

  const std::string& state() const { return state_; }

 private:
  void note(const Delivery& delivery) {
    std::string outcome = "timer";
    if (const std::optional<ToolResult>& result = delivery.result) {
      outcome = result->error ? result->error->code() : result->value.text();
      --unanswered_;
    } else {
      EXPECT_GE(delivery.time, timers_.at(delivery.number));
      timers_.erase(delivery.number);
    }
    state_ = digest(concat(state_, delivery.number, outcome, delivery.time.time_since_epoch().count()));
  }

  std::string state_;
  int calls_ = 0;
  int unanswered_ = 0;
  std::uint64_t timers_set_ = 0;
  std::map<std::uint64_t, ClockReading> timers_;
};

/// All that outlives a crash.
struct World {
  bool has_stored(const char* kind, std::uint64_t call) const {
    return std::ranges::any_of(checkpoints, [&](const Json& checkpoint) {
      return std::ranges::any_of(checkpoint["entries"],
                                 [&](const Json& entry) { return entry["is"] == kind && entry["n"] == call; });
    });
  }

  unsigned seed;
  ProgramMode mode;
  std::mt19937 random{seed};
  ClockReading now{};
  std::vector<Json> checkpoints{};
  std::set<std::uint64_t> effects{};
};

/// One process: a driver whose cell, tools, store and client each act at some random later time.
class Process {
 public:
  explicit Process(World& world)
      : world_(&world), script_(world.seed), machine_("p", world.mode, {}, world.checkpoints) {
    machine_.open(world.now, {});
    turns_.emplace_back();
  }

  /// Returns the script's last state, or nothing if the process crashed.
  std::optional<std::string> run(bool may_crash) {
    for (int step = 0; step < 5'000 && !::testing::Test::HasFailure(); ++step) {
      while (std::optional<Action> next = machine_.next_action(world_->now))
        std::visit([this](auto& action) { this->perform(action); }, *next);
      if (finished_) return script_.state();
      if (may_crash && world_->random() % 40 == 0) return std::nullopt;
      world_->now += std::chrono::milliseconds(world_->random() % 3);
      const std::size_t choice = world_->random() % (later_.size() + 1);
      if (choice == later_.size()) {
        take_turn();
      } else {
        std::swap(later_[choice], later_.back());
        const std::function<void()> event = std::move(later_.back());
        later_.pop_back();
        event();
      }
    }
    ADD_FAILURE() << "the program did not finish";
    return "";
  }

 private:
  void take_turn() {
    if (turns_.empty()) return;
    const std::optional<Delivery> delivery = std::move(turns_.front());
    turns_.pop_front();
    const Script::Turn turn =
        script_.take(delivery ? &*delivery : nullptr, delivery ? delivery->time : machine_.opening().time);
    for (const auto& [tool, arguments] : turn.calls)
      tools_[machine_.call_made(tool, arguments, true).value_or(0)] = tool;
    if (delivery) ++taken_;
    if (turn.ends) machine_.script_ended(false, "");
    if (!turn.ends && turns_.empty()) machine_.script_idle(taken_, script_.earliest());
  }

  /// What the dispatcher does with a call that the policy lets through.
  void admit(std::uint64_t call) {
    const bool goes_out_again =
        world_->mode == ProgramMode::stepped || (world_->mode == ProgramMode::pausing && tools_[call] == "client");
    if (goes_out_again) {
      machine_.call_needs(call, Need::result);
    } else {
      machine_.call_ready(call);
    }
  }

  void approve(std::uint64_t call) {
    later_.emplace_back([this, call] {
      machine_.call_approved(call);
      admit(call);
    });
  }

  void end_later(std::uint64_t call) {
    later_.emplace_back([this, call] { machine_.call_ended(call, Json(world_->random() % 100)); });
  }

  void perform(const action::Store& store) {
    EXPECT_EQ(store.checkpoint["sequence"], world_->checkpoints.size());
    // A crash may come between the write and its acknowledgement.
    later_.emplace_back([this, checkpoint = store.checkpoint] {
      world_->checkpoints.push_back(checkpoint);
      later_.emplace_back([this] { machine_.stored(world_->checkpoints.size() - 1); });
    });
  }

  void perform(const action::Deliver& deliver) {
    turns_.insert(turns_.end(), deliver.deliveries.begin(), deliver.deliveries.end());
  }

  void perform(const action::Dispatch& dispatch) {
    const std::string& tool = tools_.at(dispatch.call);
    if (tool == "invalid") machine_.call_ended(dispatch.call, ToolError("no", call_error::invalid_arguments));
    if (tool == "local" || tool == "client") admit(dispatch.call);
    if (tool != "guarded") return;
    unapproved_.insert(dispatch.call);
    machine_.call_needs(dispatch.call, Need::approval);
  }

  void perform(const action::Start& start) {
    EXPECT_TRUE(world_->has_stored("started", start.call));
    EXPECT_TRUE(world_->effects.insert(start.call).second) << "call " << start.call << " ran twice";
    if (tools_[start.call] == "client") {
      machine_.call_needs(start.call, Need::result);
    } else {
      end_later(start.call);
    }
  }

  void perform(const action::Ask& ask) {
    const Need need = unapproved_.contains(ask.call) ? Need::approval : Need::result;
    EXPECT_TRUE(world_->has_stored("call", ask.call));
    EXPECT_FALSE(world_->has_stored(need == Need::approval ? "approved" : "resolved", ask.call));
    later_.emplace_back(
        [this, need, call = ask.call] { machine_.take({Reply{call_id_of(machine_.run_id(), call), need}}); });
  }

  void perform(const action::Answer& answer) {
    if (unapproved_.erase(answer.call) > 0) {
      approve(answer.call);
    } else {
      end_later(answer.call);
    }
  }

  void perform(const action::Approve& approval) {
    EXPECT_TRUE(world_->has_stored("approved", approval.call));
    unapproved_.erase(approval.call);
    approve(approval.call);
  }

  void perform(const action::Pause& pause) {
    EXPECT_EQ(pause.checksum, world_->checkpoints.back().value("checksum", ""));
    if (pause.timer) later_.emplace_back([this, timer = pause.timer->number] { machine_.take({.timer = timer}); });
  }

  void perform(const action::Finish&) { finished_ = true; }
  static void perform(const action::Reject& reject) { ADD_FAILURE() << reject.error.what(); }
  static void perform(const action::Fail& fail) { ADD_FAILURE() << fail.error.what(); }

  World* world_;
  Script script_;
  Machine machine_;
  std::deque<std::optional<Delivery>> turns_;
  std::uint64_t taken_ = 0;
  std::map<std::uint64_t, std::string> tools_;
  std::set<std::uint64_t> unapproved_;
  std::vector<std::function<void()>> later_;
  bool finished_ = false;
};

TEST(Crashes, EveryProgramFinishesRunsNoToolTwiceAndReplaysToTheSameEnd) {
  int crashes = 0;
  for (const ProgramMode mode : {ProgramMode::pausing, ProgramMode::continuous, ProgramMode::stepped}) {
    for (unsigned seed = 1; seed <= 40 && !HasFailure(); ++seed) {
      SCOPED_TRACE(concat("mode ", static_cast<int>(mode), ", seed ", seed));
      World world{seed, mode};
      std::optional<std::string> end;
      for (int run = 0; !(end = Process(world).run(/*may_crash=*/run < 8)); ++run) ++crashes;

      const std::size_t stored = world.checkpoints.size();
      EXPECT_EQ(Process(world).run(/*may_crash=*/false), end);
      EXPECT_EQ(world.checkpoints.size(), stored);
    }
  }
  EXPECT_GT(crashes, 200);
}

}  // namespace
}  // namespace toolcell::programs
