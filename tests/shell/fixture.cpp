#include "fixture.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>

namespace toolcell::shell {

namespace asio = boost::asio;
using namespace std::chrono_literals;

Lifeline::Lifeline(const std::filesystem::path& path) {
  check(::mkfifo(path.c_str(), 0600), "mkfifo");
  fifo_.reset(check(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "open"));
}

bool Lifeline::held() const {
  char byte = 0;
  return ::read(fifo_.get(), &byte, 1) != 0;
}

ScopedVariable::ScopedVariable(std::string name, const std::string& value) : name_(std::move(name)) {
  if (const char* before = std::getenv(name_.c_str())) before_ = before;
  ::setenv(name_.c_str(), value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
  if (before_) {
    ::setenv(name_.c_str(), before_->c_str(), 1);
  } else {
    ::unsetenv(name_.c_str());
  }
}

ShellTest::ShellTest() {
  options.workspace = workspace.path();
  options.sandbox.mode = SandboxMode::danger_full_access;
  options.environment.set["HOME"] = home.path();
  options.shell = {.program = "/bin/sh", .login = false};
}

void ShellTest::TearDown() {
  if (opened) close();
}

Shell& ShellTest::shell() {
  if (!opened) opened.emplace(io.get_executor(), options);
  return *opened;
}

Tool ShellTest::tool(const std::string& name) {
  const auto tools = shell().tools();
  return *std::ranges::find(tools, name, [](const Tool& tool) { return tool.spec.name; });
}

void ShellTest::close() {
  bool closed = false;
  asio::co_spawn(io, shell().close(), [&](const std::exception_ptr&) { closed = true; });
  run_until([&] { return closed; });
  opened.reset();
}

std::shared_ptr<Call> ShellTest::begin(const Tool& tool, Json arguments, bool direct) {
  auto call = std::make_shared<Call>();
  const CallContext context{"session", direct ? "" : "cell", "call", call->stop.get_token()};
  if (tool.takes_json_text) arguments = JsonText(arguments).release();
  asio::co_spawn(io, std::get<CoroutineHandler>(tool.handler)(std::move(arguments), context),
                 asio::bind_cancellation_slot(call->cancel.slot(), [call](std::exception_ptr error, Json result) {
                   call->done = true;
                   call->error = std::move(error);
                   call->result = std::move(result);
                 }));
  return call;
}

Json ShellTest::finish(const std::shared_ptr<Call>& call) {
  run_until([&] { return call->done; });
  if (call->error) std::rethrow_exception(call->error);
  return call->result;
}

Json ShellTest::exec(Json arguments) {
  arguments.emplace("yield_time_ms", 30'000);
  return to_end(call("exec_command", arguments));
}

Json ShellTest::start(const std::string& script, bool tty) {
  return call("exec_command", {{"cmd", script}, {"tty", tty}, {"yield_time_ms", 0}});
}

Json ShellTest::to_end(Json chunk) {
  while (chunk.contains("session_id")) {
    const std::string before = chunk["output"];
    chunk = call("write_stdin", {{"session_id", chunk["session_id"]}, {"yield_time_ms", 300'000}});
    chunk["output"] = before + chunk["output"].get<std::string>();
  }
  return chunk;
}

Json ShellTest::type(const Json& chunk, const std::string& chars) {
  return call("write_stdin", {{"session_id", chunk.at("session_id")}, {"chars", chars}});
}

void ShellTest::run_until(const std::function<bool()>& condition) {
  const auto give_up = std::chrono::steady_clock::now() + 200s;
  const auto busy = asio::make_work_guard(io);
  io.restart();
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up) throw std::runtime_error("the test is stuck");
    io.run_one_for(5ms);
  }
}

void ShellTest::run_until_exists(const std::string& file) {
  run_until([&] { return std::filesystem::exists(workspace.path() / file); });
}

SandboxReport ShellTest::check() {
  std::optional<SandboxReport> report;
  asio::co_spawn(io, check_sandbox(options),
                 [&](const std::exception_ptr&, SandboxReport made) { report = std::move(made); });
  run_until([&] { return report.has_value(); });
  return *report;
}

}  // namespace toolcell::shell
