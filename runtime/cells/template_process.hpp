#pragma once

#include <sys/types.h>

#include <chrono>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>

#include <boost/asio/posix/stream_descriptor.hpp>

#include <toolcell/diagnostic.hpp>

#include "async/alarm.hpp"
#include "cells/death_report.hpp"
#include "protocol/packet.hpp"

namespace toolcell::cells {

class TemplateProcess;

/// One fork of the template, from the moment that it is ordered. Destroying this kills it.
class Worker {
 public:
  Worker(std::shared_ptr<TemplateProcess> parent, std::uint64_t id, protocol::CellProfile profile, Descriptor socket);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  const protocol::CellProfile& profile() const { return profile_; }
  /// Can be written to at once, even before the process exists.
  Descriptor take_socket() { return std::move(socket_); }
  /// Set once the process is known to have ended, or its template is lost.
  const std::optional<ProcessEnd>& end() const { return end_; }
  /// Calls back, at once if need be, when end() is set.
  void when_ended(std::function<void()> callback);
  /// The processor time that the process has used so far.
  std::chrono::microseconds cpu_time() const;
  /// The memory that the process has beyond the template's.
  std::size_t memory_growth();

 private:
  friend class TemplateProcess;
  void record(ProcessEnd end);

  std::shared_ptr<TemplateProcess> parent_;
  std::uint64_t id_;
  protocol::CellProfile profile_;
  Descriptor socket_;
  /// 0 until the template has reported the fork. Only the template may signal the process, since only it knows that
  /// the pid has not been reused.
  pid_t pid_ = 0;
  std::optional<ProcessEnd> end_;
  std::function<void()> on_end_;
  /// The template had compiled the stripper when this was forked.
  bool has_stripper_;
  /// The last result of memory_growth(), and the processor time at which it was measured.
  std::size_t growth_bytes_ = 0;
  std::chrono::microseconds measured_at_{};
};

/// The host's side of one toolcell-worker. It lives for as long as any of its workers does. Used on one strand.
class TemplateProcess : public std::enable_shared_from_this<TemplateProcess> {
 public:
  /// Starts the program, and does not wait for it. Throws std::system_error or HelperChanged.
  TemplateProcess(const boost::asio::any_io_executor& executor, std::filesystem::path program,
                  DiagnosticHandler on_diagnostic);
  TemplateProcess(const TemplateProcess&) = delete;
  TemplateProcess& operator=(const TemplateProcess&) = delete;
  ~TemplateProcess();

  /// Blocks until the template has passed its self-test. Throws std::runtime_error if it does not.
  void wait_until_ready();
  /// Instead of waiting: calls back, on the strand, if the template does not pass its self-test.
  void on_start_failure(std::function<void(const std::string& why)> callback);

  /// Throws std::system_error if this process has no descriptors left.
  std::unique_ptr<Worker> fork(const protocol::CellProfile& profile);

  void load_stripper();
  bool has_stripper() const { return has_stripper_; }

  bool is_starting() const { return !ready_ && !lost_; }
  std::uint64_t forks() const { return forks_; }
  const std::optional<TemplateLost>& lost() const { return lost_; }

 private:
  friend class Worker;

  void kill_worker(std::uint64_t worker);
  void send(const protocol::Order& order, Descriptor attached);
  void flush();
  void listen();
  void receive();
  void handle(const protocol::Report& report);
  void mark_lost(const std::string& why);
  /// Returns the wait status.
  int reap();
  /// The memory that a fork starts with, and shares with the template.
  std::size_t base_bytes(bool with_stripper);

  std::filesystem::path program_;
  DiagnosticHandler on_diagnostic_;
  boost::asio::posix::stream_descriptor control_;
  /// What the program printed, which says why it could not start.
  Descriptor error_output_;
  pid_t pid_ = 0;
  bool ready_ = false;
  bool has_stripper_ = false;
  bool listening_ = false;
  std::function<void(const std::string&)> on_start_failure_;
  Alarm start_deadline_;
  std::optional<TemplateLost> lost_;
  std::deque<protocol::Packet> unsent_;
  std::uint64_t forks_ = 0;
  // Each is 0 until it has been measured.
  std::size_t plain_base_bytes_ = 0;
  std::size_t stripper_base_bytes_ = 0;
  std::unordered_map<std::uint64_t, Worker*> workers_;
};

}  // namespace toolcell::cells
