#pragma once

#include <future>
#include <mutex>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <toolcell/runtime.hpp>

#include "support/eventually.hpp"

namespace toolcell::testing {

/// A runtime whose scripts have two tools: `echo` answers at once, and `hold` when the test says so.
class CellTest : public ::testing::Test {
 protected:
  explicit CellTest(const RuntimeOptions& options = {}) : runtime(options) {}

  CellRequest request(std::string source, ObserveOptions options = {.yield_time = forever}) {
    const auto on_call = [this](ToolCall call) {
      if (call.name == "echo") runtime.resume(call.call_id, call.arguments);
      const std::scoped_lock lock(mutex_);
      if (call.name == "hold") held_.push_back(std::move(call));
    };
    return {std::move(source), tool_directory({{"echo"}, {"hold"}}), options, {.on_call = on_call}};
  }

  Observation run(std::string source, const Limits& limits = {}) {
    return runtime.open_session({.limits = limits}).exec(request(std::move(source)));
  }

  /// Starts a cell that prints what `hold` is answered with, and returns its id.
  std::string park(RawSession& session) {
    return session.exec(request("yield_control(); text(await tools.hold())")).cell_id;
  }

  /// Waits for that many calls to `hold`, and gives the last.
  ToolCall held_call(std::size_t count = 1) {
    wait_until([&] {
      const std::scoped_lock lock(mutex_);
      return held_.size() >= count;
    });
    const std::scoped_lock lock(mutex_);
    return held_.at(count - 1);
  }

  static std::future<Observation> wait_in_background(RawSession& session, const std::string& cell_id,
                                                     ObserveOptions options = {.yield_time = forever}) {
    const auto promise = std::make_shared<std::promise<Observation>>();
    session.async_wait(cell_id, options,
                       [promise](boost::system::error_code, Observation seen) { promise->set_value(std::move(seen)); });
    return promise->get_future();
  }

 private:
  std::mutex mutex_;
  std::vector<ToolCall> held_;

 protected:
  /// Last, so that its thread has stopped before the rest goes.
  Runtime runtime;
};

inline JsonText json(std::string text) { return JsonText::adopt(std::move(text)); }

}  // namespace toolcell::testing
