#include <sys/resource.h>

#include <cstdio>
#include <optional>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include "base/concat.hpp"
#include "shell/shell.hpp"
#include "support/measure.hpp"
#include "support/scratch_folder.hpp"

namespace {

namespace asio = boost::asio;
using namespace toolcell;
using namespace toolcell::testing;

class Runner {
 public:
  explicit Runner(const SandboxOptions& sandbox)
      : shell_(io_.get_executor(), {.workspace = workspace_.path(), .sandbox = sandbox}),
        exec_command_(std::get<CoroutineHandler>(shell_.tools().front().handler)) {}

  void run(const std::string& script) {
    std::optional<Json> result;
    asio::co_spawn(io_, exec_command_({{"cmd", script}, {"yield_time_ms", 30'000}}, {.cell_id = "cell"}),
                   [&](const std::exception_ptr& error, Json value) {
                     if (error) std::rethrow_exception(error);
                     result = std::move(value);
                   });
    io_.restart();
    while (!result) io_.run_one();
    require(result->value("exit_code", -1) == 0, "the command succeeds");
  }

 private:
  ScratchFolder workspace_;
  asio::io_context io_;
  shell::Shell shell_;
  CoroutineHandler exec_command_;
};

void measure_true(std::string_view name, const SandboxOptions& sandbox, std::string_view target) {
  Runner runner(sandbox);
  try {
    const double first = time_ms([&] { runner.run("true"); });
    report(concat("true, ", name), median_ms(200, [&] { runner.run("true"); }), "ms", target);
    report("  the first of a session, with the login profile", first, "ms");
  } catch (const ToolError& error) {
    std::puts(error.what());
  }
}

double peak_mib() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void measure_flood() {
  Runner runner({.mode = SandboxMode::danger_full_access});
  runner.run("true");
  const double before = peak_mib();
  report("1 GiB of output", time_ms([&] { runner.run("yes | head -c 1G"); }), "ms");
  report("  growth of peak memory", peak_mib() - before, "MiB");
}

}  // namespace

int main() try {
  measure_true("bubblewrap", {.backend = SandboxBackend::bubblewrap}, "under 15");
  measure_true("Landlock", {.backend = SandboxBackend::landlock}, "under 15");
  measure_true("no sandbox", {.mode = SandboxMode::danger_full_access}, "");
  measure_flood();
} catch (const std::exception& error) {
  require(false, error.what());
}
