#include "process/process.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>

#include <array>
#include <charconv>
#include <csignal>
#include <stdexcept>

#include <boost/asio/posix/stream_descriptor.hpp>

#include "base/concat.hpp"
#include "base/helper_check.hpp"
#include "base/helper_program.hpp"

namespace toolcell::process {

namespace asio = boost::asio;

/// The connection to one toolcell-spawn. Its pending operations keep it alive until that has been collected.
///
/// It waits for a descriptor to be ready and then reads by hand. No bytes are ever on their way in a handler, so at the
/// report of an exit the rest of the output can be fetched on the spot, in order.
class Supervised : public std::enable_shared_from_this<Supervised> {
 public:
  Supervised(const asio::any_io_executor& executor, Launched launched, OutputHandler on_output)
      : on_output_(std::move(on_output)),
        pid_(launched.pid),
        input_peer_(std::move(launched.input_peer)),
        pidfd_(adopt(executor, launched.pidfd)),
        output_(adopt(executor, launched.output)),
        errors_(adopt(executor, launched.errors)),
        control_{adopt(executor, launched.control)},
        input_{adopt(executor, launched.input)} {}
  Supervised(const Supervised&) = delete;
  Supervised& operator=(const Supervised&) = delete;

  /// Has something to do only if the executor is shut down under a running program.
  ~Supervised() {
    if (gone) return;
    kill();
    if (is_child()) ::waitpid(pid_, nullptr, 0);
  }

  void begin(std::string_view plan) {
    send(control_, plan);
    keep_reading(control_.channel);
    keep_reading(output_);
    keep_reading(errors_);
    await_exit();
  }

  void write(std::string_view bytes) { send(input_, bytes); }
  std::size_t queued_input() const { return input_.queued.size() - input_.sent; }

  bool edits_lines() const {
    termios settings{};
    return ::tcgetattr(input_peer_.get(), &settings) == 0 && (settings.c_lflag & ICANON) != 0;
  }

  void close_input() {
    input_.close_when_sent = true;
    if (input_.queued.empty()) flush(input_);
  }

  void signal(int number) { send(control_, std::string(1, static_cast<char>(number))); }

  void kill() {
    if (gone) return;
    killed = true;
    ::shutdown(control_.channel.native_handle(), SHUT_WR);
    // An unconfined program can stop its parent.
    constexpr long pidfd_send_signal = 424;
    if (pidfd_.is_open()) {
      ::syscall(pidfd_send_signal, pidfd_.native_handle(), SIGCONT, nullptr, 0);
    } else if (is_child()) {
      ::kill(pid_, SIGCONT);
    }
  }

  void discard_output() { on_output_ = nullptr; }

  // `changed` is notified of each of these.
  bool started = false;
  std::optional<int> exit_code;
  bool gone = false;
  Condition changed;
  bool killed = false;
  /// That of toolcell-spawn or its wrapper, once it is gone.
  int wait_status = 0;
  /// What came over the socket that was not a report.
  std::vector<std::string> start_errors;

 private:
  using Channel = asio::posix::stream_descriptor;

  struct WriteQueue {
    Channel channel;
    std::string queued{};
    std::size_t sent = 0;
    bool close_when_sent = false;
  };

  bool is_child() const { return pid_ != 0; }

  static Channel adopt(const asio::any_io_executor& executor, Descriptor& descriptor) {
    Channel channel(executor);
    if (descriptor) {
      channel.assign(descriptor.get());
      descriptor.release();
      channel.non_blocking(true);
    }
    return channel;
  }

  void when_ready(Channel& channel, Channel::wait_type event, std::function<void()> action) {
    if (!channel.is_open()) return;
    channel.async_wait(event, [self = shared_from_this(), action = std::move(action)](boost::system::error_code error) {
      if (!error) action();
    });
  }

  void send(WriteQueue& queue, std::string_view bytes) {
    const bool idle = queue.queued.empty();
    // A reader that stays a little behind never lets the queue empty.
    if (queue.sent > queue.queued.size() / 2) queue.queued.erase(0, std::exchange(queue.sent, 0));
    queue.queued += bytes;
    if (idle) flush(queue);
  }

  void flush(WriteQueue& queue) {
    const int fd = queue.channel.native_handle();
    while (queue.sent < queue.queued.size()) {
      const auto rest = std::string_view(queue.queued).substr(queue.sent);
      const auto count = &queue == &control_ ? ::send(fd, rest.data(), rest.size(), MSG_NOSIGNAL)
                                             : ::write(fd, rest.data(), rest.size());
      if (count >= 0) {
        queue.sent += static_cast<std::size_t>(count);
      } else if (errno == EAGAIN || errno == EINTR) {
        when_ready(queue.channel, Channel::wait_write, [this, &queue] { flush(queue); });
        return;
      } else {
        break;
      }
    }
    std::string().swap(queue.queued);
    queue.sent = 0;
    if (queue.close_when_sent) queue.channel.close();
  }

  /// Asio can hand the last event of a closed descriptor to the one that is registered next. Taken for an exit, that
  /// would have finish() wait for a program that is still running.
  void await_exit() {
    when_ready(pidfd_, Channel::wait_read, [this] {
      if (pollfd process{pidfd_.native_handle(), POLLIN, 0}; ::poll(&process, 1, 0) > 0) {
        finish();
      } else {
        await_exit();
      }
    });
  }

  /// Reads once per turn, so that a flood leaves room for the strand's other work.
  void keep_reading(Channel& channel) {
    when_ready(channel, Channel::wait_read, [this, &channel] {
      read_some(channel);
      keep_reading(channel);
      // Without a pidfd, only the end of its socket tells that toolcell-spawn has gone.
      if (!pidfd_.is_open() && !gone && !control_.channel.is_open()) finish();
    });
  }

  std::size_t read_some(Channel& channel) {
    std::array<char, 65536> buffer;
    boost::system::error_code error;
    const std::size_t count = channel.read_some(asio::buffer(buffer), error);
    if (error) {
      if (error != asio::error::would_block && error != asio::error::interrupted) channel.close();
    } else if (&channel == &control_.channel) {
      read_reports({buffer.data(), count});
    } else if (on_output_) {
      on_output_(&channel == &output_ ? Stream::output : Stream::errors, {buffer.data(), count});
    }
    return count;
  }

  /// A daemon may hold the other end and write for ever, so this stops after as much as a pipe can hold.
  void drain(Channel& channel) {
    constexpr std::size_t largest_pipe = 1U << 20U;
    for (std::size_t total = 0, count = 1; count > 0 && total < largest_pipe; total += count)
      count = read_some(channel);
  }

  void read_reports(std::string_view bytes) {
    partial_report_ += bytes;
    for (auto end = partial_report_.find('\n'); end != std::string::npos; end = partial_report_.find('\n')) {
      const std::string line = partial_report_.substr(0, end);
      partial_report_.erase(0, end + 1);
      if (line == started_report) {
        started = true;
      } else if (started && line.starts_with(exited_report)) {
        int code = 0;
        std::from_chars(line.data() + exited_report.size(), line.data() + line.size(), code);
        end_with(code);
      } else if (!started) {
        start_errors.push_back(line);
      }
    }
    changed.notify();
  }

  void end_with(int code) {
    if (exit_code) return;
    drain(output_);
    drain(errors_);
    // The pipes stay open and are read, or a daemon's next message would kill it.
    discard_output();
    input_.channel.close();
    input_peer_.reset();
    exit_code = code;
  }

  void finish() {
    drain(control_.channel);
    // There has been no report if toolcell-spawn was killed, and then the kernel has killed the program.
    end_with(128 + SIGKILL);
    if (is_child()) TEMP_FAILURE_RETRY(::waitpid(pid_, &wait_status, 0));
    for (Channel* channel : {&pidfd_, &output_, &errors_, &control_.channel}) channel->close();
    gone = true;
    changed.notify();
  }

  OutputHandler on_output_;
  pid_t pid_;
  Descriptor input_peer_;
  Channel pidfd_;
  Channel output_;
  Channel errors_;
  WriteQueue control_;
  WriteQueue input_;
  std::string partial_report_;
};

Process::~Process() {
  if (!supervised_) return;
  supervised_->discard_output();
  if (!supervised_->exit_code) supervised_->kill();
}

std::optional<int> Process::exit_code() const { return supervised_->exit_code; }

Awaitable<std::optional<int>> Process::wait(Clock::time_point deadline, std::stop_token stop) {
  const auto child = supervised_;
  co_await child->changed.wait([&] { return child->exit_code.has_value(); }, deadline, stop);
  co_return child->exit_code;
}

void Process::write(std::string_view bytes) { supervised_->write(bytes); }
std::size_t Process::queued_input() const { return supervised_->queued_input(); }
bool Process::terminal_edits_lines() const { return supervised_->edits_lines(); }
void Process::close_input() { supervised_->close_input(); }
void Process::signal(int number) { supervised_->signal(number); }
void Process::kill() { supervised_->kill(); }

Awaitable<Process> ProcessScope::start(Launch launch, OutputHandler on_output, std::stop_token stop) {
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the analyser does not see the frame being set up.
  const auto executor = co_await asio::this_coro::executor;
  constexpr const char* closed = "the session is closed";
  throw_if_stopped(stop);
  if (closed_) throw std::runtime_error(closed);
  check_helper_programs();
  launch.plan.switches.terminal = launch.streams == Streams::terminal;
  const std::string plan = encode(launch.plan);

  const auto child =
      std::make_shared<Supervised>(executor, launch_supervisor(launch, toolcell_spawn()), std::move(on_output));
  launch = {};
  Process process(child);
  std::erase_if(children_, [](const auto& other) { return other.expired(); });
  children_.push_back(child);
  child->begin(plan);

  co_await child->changed.wait([&] { return child->started || child->gone; }, never, stop);
  if (child->started) co_return process;
  if (child->killed) throw std::runtime_error(closed);
  // bubblewrap turns the death of its child into an exit code.
  if (const int status = child->wait_status; WTERMSIG(status) == SIGKILL || WEXITSTATUS(status) == 128 + SIGKILL)
    throw std::runtime_error("it was killed before it started");
  throw StartError(child->start_errors.empty() ? "it ended without giving a reason" : join(child->start_errors, "\n"));
}

void ProcessScope::kill() {
  if (std::exchange(closed_, true)) return;
  for (const auto& weak : children_) {
    if (const auto child = weak.lock()) child->kill();
  }
}

Awaitable<> ProcessScope::close() {
  kill();
  const auto children = children_;
  const std::stop_token unstoppable;
  for (const auto& weak : children) {
    if (const auto child = weak.lock()) co_await child->changed.wait([&] { return child->gone; }, never, unstoppable);
  }
}

const std::filesystem::path& ProcessScope::toolcell_spawn() {
  if (toolcell_spawn_.empty()) {
    toolcell_spawn_ = std::filesystem::canonical(find_helper_program("toolcell-spawn", helper_dir_));
  }
  return toolcell_spawn_;
}

}  // namespace toolcell::process
