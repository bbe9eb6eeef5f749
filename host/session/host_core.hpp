#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <set>
#include <string>

#include <toolcell/events.hpp>
#include <toolcell/runtime.hpp>

#include "cells/call_ids.hpp"
#include "session/subscribers.hpp"
#include "session/thread_pool.hpp"
#include "session/tool_set.hpp"

namespace toolcell::dispatch {

/// What all of a host's sessions use, from any thread. It keeps no thread or process alive.
struct HostShared {
  ToolRegistry tools;
  std::atomic<bool> warned_of_prompt = false;
  Subscribers subscribers;
  /// Calls that the harness is to answer, and what to do with the answer.
  cells::PendingCalls<std::function<void(ToolResult)>> awaiting_result;
  cells::PendingCalls<std::function<void(Approval)>> awaiting_approval;
  /// Those that have been reported, since most sessions have the same. Only for the strand.
  std::set<std::string> sandbox_warnings;
};

/// A host's threads and processes. Only Host and Session own it; work in progress refers to it weakly, so that it stops
/// in the destructor of the last of those, and not on one of its own threads.
struct HostCore {
  explicit HostCore(const RuntimeOptions& options) : helper_dir(options.helper_dir), runtime(options) {}

  std::filesystem::path helper_dir;
  Runtime runtime;
  /// After the runtime, so that tools which are still running have an executor to answer to.
  ThreadPool threads;
  std::shared_ptr<HostShared> shared = std::make_shared<HostShared>();
};

}  // namespace toolcell::dispatch
