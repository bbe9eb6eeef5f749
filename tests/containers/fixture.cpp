#include "fixture.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace toolcell::containers {

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const ToolError& error) {
    return concat(error.code(), ": ", error.what());
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "nothing was thrown";
}

void ContainerTest::SetUp() {
  const std::string lifeline = shared.path() / "lifeline";
  check(::mkfifo(lifeline.c_str(), 0600), "mkfifo");
  lifeline_.reset(check(::open(lifeline.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "open"));
  std::filesystem::copy_file(TOOLCELL_TEST_SERVICE, shared.path() / "service");

  settings.readable_roots = {shared.path()};
  settings.variables = {{"LIFELINE", lifeline}, {"PATH", concat(shared.path().native(), ":/usr/bin:/bin")}};
  settings.clock = [this] { return std::chrono::system_clock::time_point(std::chrono::milliseconds(elapsed_ms)); };
  try {
    open();
  } catch (const ToolError& error) {
    if (std::string_view(error.what()).find("no sandbox works here") == std::string_view::npos) throw;
    GTEST_SKIP() << error.what();
  }
}

void ContainerTest::open(const ContainerOptions& options) {
  containers = std::make_unique<Containers>(settings);
  id = containers->create(options).id;
}

Json ContainerTest::call(const Json& arguments, std::stop_token stop) const {
  return std::get<FunctionHandler>(containers->shell_tool(id).handler)(arguments, {.stop = std::move(stop)});
}

std::string ContainerTest::run(const std::string& script) const {
  const Json entry = call({{"commands", {script}}})["output"][0];
  return entry["stdout"].get<std::string>() + entry["stderr"].get<std::string>();
}

bool ContainerTest::succeeds(const std::string& script) const {
  return call({{"commands", {script}}})["output"][0]["outcome"]["exit_code"] == 0;
}

bool ContainerTest::lifeline_is_held() const {
  char byte = 0;
  return ::read(lifeline_.get(), &byte, 1) != 0;
}

}  // namespace toolcell::containers
