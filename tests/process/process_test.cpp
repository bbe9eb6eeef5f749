#include "process/process.hpp"

#include <sys/wait.h>

#include <csignal>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <gmock/gmock.h>

#include "base/concat.hpp"
#include "files/paths.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::process {
namespace {

namespace asio = boost::asio;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Processes : public ::testing::Test {
 public:
  template <class Result>
  Result run(Awaitable<Result> work) {
    std::optional<Result> result;
    const auto keep = [&]() -> Awaitable<> { result.emplace(co_await std::move(work)); };
    asio::co_spawn(*io, keep(), [](const std::exception_ptr& error) {
      if (error) std::rethrow_exception(error);
    });
    io->restart();
    while (!result) io->run_one();
    return std::move(*result);
  }

  Process start(Launch launch) {
    const auto collect = [this](Stream stream, std::string_view bytes) {
      (stream == Stream::output ? output : errors) += bytes;
    };
    return run(scope.start(std::move(launch), collect, {}));
  }

  Process start(const std::string& script, Streams streams) {
    return start({.plan = {.arguments = {"sh", "-c", script}}, .streams = streams});
  }

  std::optional<asio::io_context> io{std::in_place};
  ProcessScope scope;
  std::string output;
  std::string errors;
};

TEST_F(Processes, HoldAConversationOverPipes) {
  Process process = start("while read line; do echo got $line; done; echo bye >&2; exit 3", Streams::piped);
  process.write("one\n");
  while (output != "got one\n") io->run_one();
  EXPECT_EQ(run(process.wait(Clock::now(), {})), std::nullopt);
  process.write("two\n");
  process.close_input();
  EXPECT_EQ(run(process.wait(never, {})), 3);
  EXPECT_EQ(output, "got one\ngot two\n");
  EXPECT_EQ(errors, "bye\n");
}

TEST_F(Processes, HandOverAllOutputBeforeTheExitCode) {
  for (const Streams streams : {Streams::merged, Streams::terminal}) {
    output.clear();
    Process process = start("printf %300000s", streams);
    EXPECT_EQ(run(process.wait(never, {})), 0);
    EXPECT_EQ(output.size(), 300'000);
  }
}

TEST_F(Processes, GetExactlyTheirArgumentsAndVariablesHoweverLarge) {
  const std::string large(120'000, 'x');
  Process process = start({.plan = {.arguments = {"env", "C=" + large}, .variables = {"A=" + large, "B=\n"}}});
  run(process.wait(never, {}));
  EXPECT_TRUE(output == concat("A=", large, "\nB=\n\nC=", large, "\n"));
}

TEST_F(Processes, CanBeSignalledAndWrittenToAfterTheyEnd) {
  Process process = start("exec sleep 1000", Streams::piped);
  process.signal(SIGTERM);
  EXPECT_EQ(run(process.wait(never, {})), 128 + SIGTERM);
  io->run();
  process.signal(SIGTERM);
  process.write("nobody reads this");
  process.close_input();
  EXPECT_EQ(process.queued_input(), 0);
}

TEST_F(Processes, DieWithTheirSupervisor) {
  Process process = start("read line; kill -KILL $PPID; exec sleep 1000", Streams::piped);
  process.write("\n");
  EXPECT_EQ(run(process.wait(never, {})), 128 + SIGKILL);
}

TEST_F(Processes, AreCollectedWhenTheirExecutorIsDestroyed) {
  start("exec sleep 1000", Streams::merged);
  io.reset();
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_F(Processes, ThatCannotStartSayWhy) {
  const testing::ScratchFolder folder;
  const std::string not_executable = folder.write("script", "");
  const auto start_program = [&](std::vector<std::string> arguments) {
    start({.plan = {.arguments = std::move(arguments)}});
  };
  EXPECT_THAT([&] { start_program({not_executable}); }, ThrowsMessage<StartError>(HasSubstr("Permission denied")));
  EXPECT_THAT(([&] { start_program({"true", std::string(200'000, 'x')}); }),
              ThrowsMessage<StartError>(HasSubstr("Argument list too long")));
  EXPECT_THROW(start_program({std::string("a\0b", 3)}), std::invalid_argument);

  ProcessScope elsewhere(folder.path());
  EXPECT_THAT([&] { run(elsewhere.start({}, nullptr, {})); },
              ThrowsMessage<std::runtime_error>(HasSubstr("cannot find toolcell-spawn")));
}

TEST(Roots, ContainWholeNamesOnly) {
  EXPECT_TRUE(files::is_within_any("/a/b", {"/x", "/a"}));
  EXPECT_TRUE(files::is_within_any("/a", {"/a"}));
  EXPECT_TRUE(files::is_within_any("/a", {"/"}));
  EXPECT_FALSE(files::is_within_any("/ab", {"/a"}));
  EXPECT_FALSE(files::is_within_any("", {"/"}));
}

}  // namespace
}  // namespace toolcell::process
