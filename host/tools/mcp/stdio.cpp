#include <csignal>

#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "mcp/transport.hpp"
#include "mcp_wire/messages.hpp"
#include "process/process.hpp"
#include "process/variables.hpp"

namespace toolcell::mcp {
namespace {

namespace asio = boost::asio;

constexpr std::size_t log_bytes = 16U << 10U;
constexpr std::size_t max_unread_bytes = 4 * max_message_bytes;
constexpr std::chrono::milliseconds time_to_exit{1000};
constexpr std::chrono::milliseconds time_after_sigterm{1500};

process::Variables variables_of(const McpProgram& program) {
  process::Variables variables = program.variables;
  const process::Variables harness = process::harness_variables();
  for (const char* name : {"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER"}) {
    if (const auto inherited = harness.find(name); inherited != harness.end()) variables.insert(*inherited);
  }
  variables.emplace("PATH", files::system_path);
  return variables;
}

process::Launch launch_of(const McpProgram& program, const files::TrustedProgram& trusted) {
  std::vector<std::string> command = program.command;
  process::Variables variables = variables_of(program);
  trusted.prepare(command, variables["PATH"]);
  return {.plan = {.arguments = std::move(command),
                   .variables = process::entries_of(variables),
                   .directory = std::filesystem::absolute(program.folder),
                   .switches = {.kill_daemons = true}},
          .streams = process::Streams::piped};
}

class StdioTransport final : public Transport, public std::enable_shared_from_this<StdioTransport> {
 public:
  StdioTransport(McpProgram program, files::TrustedProgram trusted, std::filesystem::path helper_dir)
      : program_(std::move(program)), trusted_(std::move(trusted)), scope_(std::move(helper_dir)) {}

  Awaitable<> open(Receiver& receiver, Time, std::stop_token stop) override {
    if (program_.command.empty()) throw unavailable("has no command");
    receiver_ = &receiver;
    const process::OutputHandler on_output = [this](process::Stream stream, std::string_view bytes) {
      if (stream == process::Stream::errors) {
        add_to_log(bytes);
      } else {
        read_lines(bytes);
      }
    };
    try {
      process::Launch launch = launch_of(program_, trusted_);
      process_ = std::make_unique<process::Process>(co_await scope_.start(std::move(launch), on_output, stop));
    } catch (const std::exception& error) {
      throw unavailable(concat("did not start: ", error.what()));
    }
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the analyser does not see the frame being set up.
    executor_ = co_await asio::this_coro::executor;
    start_task(executor_, report_exit(shared_from_this()));
  }

  void send(const Json& message, Headers) override {
    if (!process_) return;
    if (process_->queued_input() > max_unread_bytes) {
      give_up(unavailable("has stopped reading its input"));
      return;
    }
    // Calls that are made together cost the server one wake-up, and us one write.
    if (unsent_.empty()) asio::post(executor_, [self = shared_from_this()] { self->flush(); });
    std::string line = JsonText(message).release();
    line += '\n';
    unsent_ = unsent_.empty() ? std::move(line) : std::move(unsent_) + line;
  }

  void release(RequestId, bool) override {}

  Awaitable<> close() override {
    receiver_ = nullptr;
    if (process_) {
      const std::stop_token unstoppable;
      flush();
      process_->close_input();
      const std::optional<int> exit_code = co_await process_->wait(Clock::now() + time_to_exit, unstoppable);
      if (!exit_code) process_->signal(SIGTERM);
      co_await process_->wait(Clock::now() + time_after_sigterm, unstoppable);
    }
    co_await scope_.close();
  }

  std::string log() const override { return log_; }

 private:
  static Awaitable<> report_exit(std::shared_ptr<StdioTransport> self) {
    const std::stop_token unstoppable;
    const std::optional<int> exit_code = co_await self->process_->wait(never, unstoppable);
    self->take_line();
    self->give_up(unavailable(concat("exited with code ", exit_code.value_or(-1))));
  }

  void flush() { process_->write(std::exchange(unsent_, {})); }

  void give_up(const Failure& failure) {
    if (Receiver* receiver = std::exchange(receiver_, nullptr)) receiver->fail_all(failure);
  }

  void add_to_log(std::string_view bytes) {
    log_ += utf8_tail(bytes, log_bytes);
    if (log_.size() > 2 * log_bytes) log_.erase(0, log_.size() - log_bytes);
  }

  void read_lines(std::string_view bytes) {
    while (!bytes.empty() && receiver_ != nullptr) {
      const auto end = bytes.find('\n');
      line_ += bytes.substr(0, end);
      if (line_.size() > max_message_bytes) give_up(oversized_message());
      if (end == std::string_view::npos) return;
      bytes.remove_prefix(end + 1);
      take_line();
    }
  }

  /// Many servers print a banner or a log among their messages.
  void take_line() {
    const std::string line = std::exchange(line_, {});
    if (line.empty() || receiver_ == nullptr) return;
    const std::string_view start = trimmed(without_bom(line));
    const bool is_json = start.starts_with('{') || start.starts_with("[{");
    if (is_json && receiver_->receive_text(line, std::nullopt)) return;
    add_to_log(line + '\n');
    if (!is_json && line.find("\"jsonrpc\"") != std::string::npos) take_response_after_noise(line);
  }

  /// What was printed without a newline runs into the next message. A request there is likelier to be an echo of ours.
  void take_response_after_noise(const std::string& line) {
    Json message = message_or_null(line.substr(std::min(line.find("{\""), line.size())));
    if (kind_of(message) == MessageKind::response) receiver_->receive(std::move(message), std::nullopt);
  }

  McpProgram program_;
  files::TrustedProgram trusted_;
  Receiver* receiver_ = nullptr;
  asio::any_io_executor executor_;
  std::string unsent_;
  std::string line_;
  std::string log_;
  process::ProcessScope scope_;
  std::unique_ptr<process::Process> process_;
};

}  // namespace

files::TrustedProgram trust_program(const McpProgram& program) {
  return {program.command, program.folder, variables_of(program).at("PATH")};
}

std::shared_ptr<Transport> stdio_transport(McpProgram program, files::TrustedProgram trusted,
                                           std::filesystem::path helper_dir) {
  return std::make_shared<StdioTransport>(std::move(program), std::move(trusted), std::move(helper_dir));
}

}  // namespace toolcell::mcp
