#pragma once

#include <unistd.h>

#include <memory>

#include <boost/asio/strand.hpp>

#include <toolcell/runtime.hpp>

#include "async/event_thread.hpp"
#include "cells/shared.hpp"

namespace toolcell::cells {

/// Keeps a runtime going. The handles that users hold own it; work in progress does not, so letting go of the last
/// handle stops the runtime.
class Service {
 public:
  explicit Service(const RuntimeOptions& options);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

  static const Service& of(const Runtime& runtime) { return *runtime.service_; }

  const std::shared_ptr<RuntimeShared>& shared() const { return shared_; }

  /// Throws std::logic_error if waiting for the runtime here would be a deadlock: on its own executor, or in a fork.
  void check_may_block() const;
  /// Whether such a wait is sure to end. An executor of the user's may have stopped.
  bool can_be_waited_for() const;
  bool is_in_fork() const { return ::getpid() != creator_; }

 private:
  Service(const RuntimeOptions& options, const DiagnosticHandler& on_diagnostic);

  bool runs_on_this_thread() const;

  pid_t creator_;
  /// Null if the user brought an executor.
  std::shared_ptr<EventThread> own_thread_;
  boost::asio::strand<boost::asio::any_io_executor> strand_;
  std::shared_ptr<RuntimeShared> shared_;
};

}  // namespace toolcell::cells
