#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cells/lifecycle.hpp"
#include "cells/observer.hpp"
#include "cells/output_buffer.hpp"
#include "cells/script_host.hpp"

namespace toolcell::cells {

/// Carries out what Lifecycle decides: it collects a script's output and result, and hands them to observers.
/// Used on the runtime's strand.
class Cell : public std::enable_shared_from_this<Cell> {
 public:
  /// Is told when the cell stops being live, and in a few words how it ended.
  using CloseHandler = std::function<void(std::string how)>;

  Cell(std::shared_ptr<SessionShared> session, std::string id, bool budgeted, CellHooks hooks, CloseHandler on_close);

  /// Throws std::system_error if the system has no room for the script's process.
  void start(std::string source, std::shared_ptr<const ToolDirectory> tools, std::optional<Steering> steering);

  void observe_first(Observer observer);
  void observe_again(Observer observer);
  /// Ends the present observation if it has been cancelled. Whatever could answer or refuse an observer does this
  /// first, since word of a cancellation may reach the strand after something that happened later.
  void abandon_if_cancelled();
  void yield_now();
  void terminate(Observer terminator);
  /// Terminates the script, and keeps the result for the next observer.
  void interrupt();
  /// Terminates the script, and closes the cell. Only a present observer gets the result.
  void discard();

  // These three ignore a call that is no longer pending.
  void deliver(std::uint64_t call, ToolResult result);
  void set_waiting_for_person(std::uint64_t call, bool waiting);
  void set_deadline(std::uint64_t call, Time deadline);

  /// Does nothing unless the script is running, and steered.
  void deliver(Delivery delivery);

  CellInfo info();

 private:
  /// How the script ended.
  struct Result {
    Status status = Status::completed;
    Cause cause = Cause::none;
    std::string error{};
    std::vector<std::string> notes{};
  };

  void observe(Observer observer, std::chrono::milliseconds yield_time);
  std::shared_ptr<const CellAccount> open_account();
  void charge_cpu_time(std::chrono::microseconds time);
  void check_cpu_time();
  std::size_t memory_bytes();
  void handle(protocol::Event event);
  void add_output(protocol::Output output);
  void stop(Cause cause, std::string error);
  void finish(protocol::Finished end, bool by_itself);
  void tick();
  void perform(Lifecycle::Action action);
  void follow_calls();
  void answer_observers();
  void close();
  Observation collect(const ObserveOptions& options);
  void add_result(Observation& seen, std::optional<std::size_t> budget);
  void add_output_items(Observation& seen, std::optional<std::size_t> budget);
  Usage usage();

  std::shared_ptr<SessionShared> session_;
  const CellSettings* settings_;
  std::string id_;
  bool budgeted_;
  /// A steered script cannot load what is kept.
  bool steered_ = false;
  CellHooks hooks_;
  CloseHandler on_close_;
  Time started_ = Clock::now();

  Lifecycle lifecycle_;
  Alarm alarm_;
  /// The observer, and for a moment the one who terminates the cell as well.
  std::vector<Observer> observers_;
  std::size_t silent_waits_ = 0;

  OutputBuffer output_;
  std::vector<std::string> notifications_;

  /// Set while the script runs.
  std::unique_ptr<ScriptHost> script_;
  /// Is valid while the script runs.
  MemoryBudget::Place in_budget_;
  /// The CPU time that the host has spent for the script. The kernel's timer does not count it, so `cpu_alarm_` watches
  /// the sum.
  std::chrono::microseconds charged_cpu_time_{};
  std::optional<Alarm> cpu_alarm_;
  /// The script is being stopped, so only its output still counts.
  bool stopping_ = false;
  Result result_;
  Usage final_usage_;
};

}  // namespace toolcell::cells
