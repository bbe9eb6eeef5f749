#include "cells/template_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <ctime>

#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "base/helper_check.hpp"
#include "base/overloaded.hpp"
#include "base/process_memory.hpp"
#include "base/spawn.hpp"
#include "base/utf8.hpp"
#include "protocol/frames.hpp"

namespace toolcell::cells {
namespace {

constexpr int start_timeout_ms = 60'000;
constexpr int exit_timeout_ms = 5'000;

bool await(int fd, short events, int timeout_ms) {
  pollfd source{fd, events, 0};
  return TEMP_FAILURE_RETRY(::poll(&source, 1, timeout_ms)) > 0;
}

}  // namespace

Worker::Worker(std::shared_ptr<TemplateProcess> parent, std::uint64_t id, protocol::CellProfile profile,
               Descriptor socket)
    : parent_(std::move(parent)),
      id_(id),
      profile_(std::move(profile)),
      socket_(std::move(socket)),
      has_stripper_(parent_->has_stripper()) {}

Worker::~Worker() { parent_->kill_worker(id_); }

void Worker::when_ended(std::function<void()> callback) {
  if (end_) {
    callback();
  } else {
    on_end_ = std::move(callback);
  }
}

std::chrono::microseconds Worker::cpu_time() const {
  if (const auto* exit = end_ ? std::get_if<protocol::Exited>(&*end_) : nullptr)
    return std::chrono::microseconds(exit->cpu_microseconds);
  clockid_t clock{};
  if (pid_ == 0 || ::clock_getcpuclockid(pid_, &clock) != 0) return {};
  return read_cpu_clock(clock);
}

std::size_t Worker::memory_growth() {
  // Reading the clock costs far less than reading /proc, and a process that has not run has not grown.
  const std::chrono::microseconds used = cpu_time();
  if (pid_ == 0 || std::exchange(measured_at_, used) == used) return growth_bytes_;
  const ProcessStatus status(pid_);
  const std::size_t bytes = parent_->lost() || status.is_child_of(parent_->pid_) ? status.used_bytes() : 0;
  growth_bytes_ = bytes - std::min(bytes, parent_->base_bytes(has_stripper_));
  return growth_bytes_;
}

void Worker::record(ProcessEnd end) {
  end_ = std::move(end);
  // The callback may destroy this worker.
  if (const auto callback = std::exchange(on_end_, nullptr)) callback();
}

TemplateProcess::TemplateProcess(const boost::asio::any_io_executor& executor, std::filesystem::path program,
                                 DiagnosticHandler on_diagnostic)
    : program_(std::move(program)),
      on_diagnostic_(std::move(on_diagnostic)),
      control_(executor),
      error_output_(check(::memfd_create("toolcell-worker", MFD_CLOEXEC), "making a file for the worker's errors")),
      start_deadline_(executor, [this] {
        if (is_starting()) shared_from_this()->mark_lost("did not answer");
      }) {
  check_helper_programs();
  auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
  control_.assign(ours.release());
  control_.native_non_blocking(true);
  std::vector<int> descriptors(protocol::control_descriptor, error_output_.get());
  descriptors.push_back(theirs.get());
  pid_ = spawn_program({program_}, std::move(descriptors));
}

TemplateProcess::~TemplateProcess() {
  if (pid_ == 0) return;
  // Given the chance, the template reaps its cells. Killed, it would leave that to an init that may not exist.
  ::shutdown(control_.native_handle(), SHUT_WR);
  while (await(control_.native_handle(), POLLIN, exit_timeout_ms)) {
    if (protocol::Packet ignored; protocol::receive_packet(control_.native_handle(), ignored) != 0) break;
  }
  reap();
}

int TemplateProcess::reap() {
  int status = 0;
  // If the harness ignores SIGCHLD there may be no child any more, and then the pid is not ours to kill.
  if (::waitpid(pid_, &status, WNOHANG) == 0) {
    ::kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0));
  }
  pid_ = 0;
  return status;
}

void TemplateProcess::wait_until_ready() {
  while (is_starting()) {
    if (await(control_.native_handle(), POLLIN, start_timeout_ms)) {
      receive();
    } else {
      mark_lost("did not answer");
    }
  }
  if (lost_) throw std::runtime_error(lost_->reason);
}

void TemplateProcess::on_start_failure(std::function<void(const std::string&)> callback) {
  on_start_failure_ = std::move(callback);
  boost::asio::post(control_.get_executor(), [weak = weak_from_this()] {
    const auto self = weak.lock();
    if (!self) return;
    self->start_deadline_.set(Clock::now() + std::chrono::milliseconds(start_timeout_ms));
    self->listen();
  });
}

std::unique_ptr<Worker> TemplateProcess::fork(const protocol::CellProfile& profile) {
  auto [ours, theirs] = socket_pair(SOCK_STREAM);
  ++forks_;
  listen();
  auto worker = std::make_unique<Worker>(shared_from_this(), forks_, profile, std::move(ours));
  workers_.emplace(forks_, worker.get());
  send(protocol::Fork{forks_, profile}, std::move(theirs));
  return worker;
}

std::size_t TemplateProcess::base_bytes(bool with_stripper) {
  std::size_t& bytes = with_stripper ? stripper_base_bytes_ : plain_base_bytes_;
  if (bytes == 0 && pid_ != 0) bytes = ProcessStatus(pid_).used_bytes();
  return bytes;
}

void TemplateProcess::load_stripper() {
  // This is the last chance to measure what the earlier forks started with.
  base_bytes(/*with_stripper=*/false);
  has_stripper_ = true;
  send(protocol::LoadStripper{}, {});
}

void TemplateProcess::kill_worker(std::uint64_t worker) {
  if (workers_.erase(worker) > 0) send(protocol::Kill{worker}, {});
}

void TemplateProcess::send(const protocol::Order& order, Descriptor attached) {
  unsent_.push_back({protocol::to_frame(order), std::move(attached)});
  if (unsent_.size() == 1) flush();
}

void TemplateProcess::flush() {
  for (; !unsent_.empty(); unsent_.pop_front()) {
    const int error = protocol::send_packet(control_.native_handle(), unsent_.front());
    if (error == EAGAIN) {
      control_.async_wait(boost::asio::posix::descriptor_base::wait_write, [weak = weak_from_this()](const auto&) {
        if (const auto self = weak.lock()) self->flush();
      });
      return;
    }
    // A dead template is noticed by listen(). Otherwise the kernel is short of something, and the fork cannot happen.
    if (error != 0 && error != EPIPE && error != ECONNRESET && unsent_.front().attached) {
      const auto order = protocol::from_frame<protocol::Order>(unsent_.front().frame);
      handle(protocol::ForkFailed{std::get<protocol::Fork>(order).process, error});
    }
  }
}

void TemplateProcess::listen() {
  if (std::exchange(listening_, true)) return;
  control_.async_wait(boost::asio::posix::descriptor_base::wait_read, [weak = weak_from_this()](const auto&) {
    const auto self = weak.lock();
    if (!self) return;
    self->listening_ = false;
    self->receive();
    if (!self->lost_) self->listen();
  });
}

void TemplateProcess::receive() {
  while (!lost_) {
    protocol::Packet packet;
    const int error = protocol::receive_packet(control_.native_handle(), packet);
    if (error == EAGAIN) return;
    try {
      if (error == 0) {
        handle(protocol::from_frame<protocol::Report>(packet.frame));
      } else {
        mark_lost(describe_wait_status(reap()));
      }
    } catch (const protocol::Violation& violation) {
      mark_lost(concat("sent ", violation.what()));
    }
  }
}

void TemplateProcess::handle(const protocol::Report& report) {
  std::visit(Overloaded{
                 [&](const protocol::Ready& ready) {
                   ready_ = ready.version == protocol::version;
                   if (!ready_)
                     mark_lost(concat("is version ", ready.version, ", but this library needs ", protocol::version));
                 },
                 [&](const protocol::Forked& forked) {
                   if (const auto worker = workers_.find(forked.process); worker != workers_.end())
                     worker->second->pid_ = forked.pid;
                 },
                 [&](const protocol::Warning& warning) { on_diagnostic_({"warning: " + warning.text}); },
                 [&](const auto& end) {
                   if (const auto worker = workers_.extract(end.process)) worker.mapped()->record(end);
                 },
             },
             report);
}

void TemplateProcess::mark_lost(const std::string& why) {
  if (pid_ != 0) reap();
  std::string printed(1024, '\0');
  printed.resize(
      static_cast<std::size_t>(std::max<ssize_t>(::pread(error_output_.get(), printed.data(), printed.size(), 0), 0)));
  printed.erase(printed.find_last_not_of('\n') + 1);
  lost_ = TemplateLost{repair_utf8(concat(program_.native(), ' ', why, printed.empty() ? "" : ": ", printed))};
  unsent_.clear();
  if (!ready_ && on_start_failure_) on_start_failure_(lost_->reason);
  while (!workers_.empty()) workers_.extract(workers_.begin()).mapped()->record(*lost_);
}

}  // namespace toolcell::cells
