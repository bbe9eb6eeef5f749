#pragma once

#include <sys/types.h>

#include <memory>
#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/strand.hpp>

#include <toolcell/runtime.hpp>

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

  const std::shared_ptr<RuntimeShared>& shared() const { return shared_; }

  /// Whether blocking this thread until the runtime has done something would be a deadlock.
  bool runs_on_this_thread() const;
  /// Throws std::logic_error if it would, or if this is a forked copy of the process that made the runtime.
  void check_may_block() const;

 private:
  struct OwnThread;

  pid_t creator_;
  /// Null if the user brought an executor.
  std::shared_ptr<OwnThread> own_thread_;
  boost::asio::strand<boost::asio::any_io_executor> strand_;
  std::shared_ptr<RuntimeShared> shared_;
};

}  // namespace toolcell::cells
