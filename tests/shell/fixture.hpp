#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/io_context.hpp>
#include <gmock/gmock.h>

#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "shell/shell.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::shell {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

/// A call in progress. Only ShellTest's methods move it on.
struct Call {
  std::stop_source stop;
  boost::asio::cancellation_signal cancel;
  bool done = false;
  Json result;
  std::exception_ptr error;
};

/// A named pipe that tells whether processes are alive, even from inside a sandbox: they hold its other end.
class Lifeline {
 public:
  explicit Lifeline(const std::filesystem::path& path);
  bool held() const;

 private:
  Descriptor fifo_;
};

/// Changes one of the test's own variables until it is destroyed.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

/// Has a Shell without a sandbox, which is opened at its first use, so that a test can change `options` until then.
class ShellTest : public ::testing::Test {
 public:
  ShellTest();

  Shell& shell();
  Tool tool(const std::string& name);
  void close();

  std::shared_ptr<Call> begin(const Tool& tool, Json arguments, bool direct = false);
  Json finish(const std::shared_ptr<Call>& call);
  Json call(const std::string& name, Json arguments) { return finish(begin(tool(name), std::move(arguments))); }

  /// Runs a command to its end, and returns its last result with all of the output.
  Json exec(Json arguments);
  Json exec(const std::string& script) { return exec(Json{{"cmd", script}}); }
  Json exec(const char* script) { return exec(std::string(script)); }
  std::string output_of(const std::string& script) { return exec(script)["output"]; }
  /// Starts a command that does not end by itself, and returns the first result.
  Json start(const std::string& script, bool tty = false);
  /// Polls until the command ends, and returns its last result with the output of `chunk` and all that followed.
  Json to_end(Json chunk);
  Json type(const Json& chunk, const std::string& chars);

  void run_until(const std::function<bool()>& condition);
  void run_until_exists(const std::string& file);
  SandboxReport check();

  // Not under /tmp, where every command may write.
  testing::ScratchFolder workspace{"/var/tmp"};
  testing::ScratchFolder home{"/var/tmp"};
  boost::asio::io_context io;
  Options options;
  std::optional<Shell> opened;

 protected:
  void TearDown() override;
};

}  // namespace toolcell::shell
