#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cells/channel.hpp"
#include "cells/worker_pool.hpp"

namespace toolcell::cells {

/// One script in one process. However the process ends, the last event is a Finished that says how. Destroying this
/// kills the process, and may be done from inside the event handler.
class CellProcess final : private Channel::Listener {
 public:
  /// May throw protocol::Violation. It is never given FatalError.
  using EventHandler = std::function<void(protocol::Event)>;

  /// Throws std::system_error if the system has no room for a process.
  CellProcess(boost::asio::any_io_executor executor, WorkerPool& pool, protocol::CellProfile profile,
              const protocol::Start& start, EventHandler on_event);
  CellProcess(const CellProcess&) = delete;
  CellProcess& operator=(const CellProcess&) = delete;
  ~CellProcess();

  const protocol::CellProfile& profile() const { return profile_; }
  std::chrono::microseconds cpu_time() const { return worker_->cpu_time(); }
  std::size_t memory_growth() { return worker_->memory_growth(); }
  void load_stripper_in_template() { pool_->load_stripper(); }
  Channel& channel() { return *channel_; }

 private:
  void launch();
  void on_event(protocol::Event event) override;
  void on_hang_up(bool input_unread) override;
  void on_violation(const protocol::Violation& violation) override;
  void handle_death(bool input_unread);
  void report(protocol::Event event);

  boost::asio::any_io_executor executor_;
  WorkerPool* pool_;
  protocol::CellProfile profile_;
  /// Kept until the process sends its first event, in case it dies and another must be given the script.
  std::string start_frame_;
  int launches_ = 0;
  EventHandler on_event_;
  std::unique_ptr<Worker> worker_;
  std::shared_ptr<Channel> channel_;
  protocol::FatalError fatal_error_;
};

}  // namespace toolcell::cells
