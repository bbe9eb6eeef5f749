#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <future>

#include <toolcell/host.hpp>

#include "fixture.hpp"
#include "support/eventually.hpp"

namespace toolcell::containers {
namespace {

namespace fs = std::filesystem;
using testing::wait_until;

/// Leaves a job, and a daemon that has its own session and ignores signals. Both hold the lifeline.
const std::string leave_descendants = R"sh(
  exec 9>$LIFELINE
  sleep 1000 &
  (setsid sh -c 'trap "" HUP TERM INT; sleep 1000 & : >daemon; wait' &)
  until [ -e daemon ]; do sleep 0.01; done
)sh";

std::string start_service(const std::string& where) {
  return concat("rm -f listening; service serve ", where, " & until [ -e listening ]; do sleep 0.01; done");
}

bool has_children() {
  siginfo_t ended{};
  return ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::ptrdiff_t open_descriptors() { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); }

TEST_F(ContainerTest, AnswersInTheShapeOfTheShellTool) {
  EXPECT_EQ(call({{"commands", {"pwd; echo no >&2; exit 3", "true"}}, {"max_output_length", 99}}), parse_json(R"({
    "output": [{"stdout": "/mnt/data\n", "stderr": "no\n", "outcome": {"type": "exit", "exit_code": 3}},
               {"stdout": "", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}],
    "max_output_length": 99})"));
}

TEST_F(ContainerTest, FilesLastBetweenCalls) {
  EXPECT_EQ(run("echo a >kept; echo b >/tmp/kept; echo c >~/kept"), "");
  EXPECT_EQ(run("cat /mnt/data/kept /tmp/kept ~/kept"), "a\nb\nc\n");
}

TEST_F(ContainerTest, AServiceLastsBetweenCallsAndCanBeReached) {
  for (const std::string where : {"8000", "/tmp/socket"}) {
    run(start_service(where));
    EXPECT_EQ(run("service ask " + where), "1\n");
    EXPECT_EQ(run("service ask " + where), "2\n");
  }
}

TEST_F(ContainerTest, AnotherContainerSharesNothing) {
  run("echo a >kept; echo b >/tmp/kept; " + start_service("8000"));
  id = containers->create().id;
  EXPECT_EQ(run("find /mnt/data /tmp -mindepth 1; service ask 8000; grep -lx service /proc/*/comm"), "refused\n");
}

TEST_F(ContainerTest, HasOnlyItsOwnLoopback) {
  const Descriptor listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  socklen_t size = sizeof address;
  ASSERT_EQ(::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(::listen(listener.get(), 1), 0);
  ::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
  EXPECT_EQ(run(concat("service ask ", ntohs(address.sin_port))), "refused\n");
  EXPECT_EQ(run("tail -n +2 /proc/net/route"), "");
}

TEST_F(ContainerTest, HasNoTerminalAndNoPrivilege) {
  EXPECT_FALSE(succeeds("test -t 0 || test -t 1 || test -t 2 || : </dev/tty"));
  EXPECT_EQ(run("id -u; grep -E '^(CapPrm|CapEff|NoNewPrivs)' /proc/self/status"),
            "65534\nCapPrm:\t0000000000000000\nCapEff:\t0000000000000000\nNoNewPrivs:\t1\n");
  EXPECT_FALSE(succeeds("unshare --user true"));
  EXPECT_EQ(run("find / /usr /etc /mnt /dev -maxdepth 0 -writable"), "");
  EXPECT_EQ(run("find /etc -type f -readable ! -perm -o=r 2>/dev/null"), "");
}

TEST_F(ContainerTest, SeesNothingOfTheHarness) {
  const testing::ScratchFolder workspace("/var/tmp");
  const testing::ScratchFolder in_tmp("/tmp");
  ::setenv("TOOLCELL_TEST_MARK", "1", 1);
  open({.workspace = workspace.path()});
  EXPECT_FALSE(succeeds(concat("test -e ", workspace.path().native(), " -o -e ", in_tmp.path().native())));
  EXPECT_EQ(run("ls /home; echo $HOME"), "sandbox\n/home/sandbox\n");
  EXPECT_THAT(run("env; cat /proc/*/environ"), Not(HasSubstr("TOOLCELL_TEST_MARK")));
  EXPECT_EQ(run("ls /proc/self/fd"), "0\n1\n2\n3\n");
}

TEST_F(ContainerTest, AWorkspaceBelowASystemFolderIsEmpty) {
  ASSERT_NE(run("ls /usr/share"), "");
  open({.workspace = "/usr/share"});
  EXPECT_EQ(run("ls -A /usr/share; find /usr/share -writable"), "");
}

TEST_F(ContainerTest, ATimeoutKillsItsOwnCommandAndNoService) {
  run(start_service("8000"));
  const Json result = call({{"commands", {leave_descendants + "sleep 1000"}}, {"timeout_ms", 200}});
  EXPECT_EQ(result["output"][0]["outcome"]["type"], "timeout");
  wait_until([&] { return !lifeline_is_held(); });
  EXPECT_EQ(run("service ask 8000"), "1\n");
}

TEST_F(ContainerTest, CancellingKillsTheCommandEvenIfItHasStoppedItsParent) {
  const std::stop_source stop;
  const Json arguments{{"commands", {"kill -STOP $PPID; exec 9>$LIFELINE; sleep 1000"}}};
  auto running = std::async(std::launch::async, [&] { call(arguments, stop.get_token()); });
  wait_until([&] { return lifeline_is_held(); });
  stop.request_stop();
  EXPECT_THROW(running.get(), boost::system::system_error);
  wait_until([&] { return !lifeline_is_held(); });
}

TEST_F(ContainerTest, OutlivesACommandThatSignalsItsResident) {
  ASSERT_EQ(run("echo a >kept; cat /proc/1/comm"), "toolcell-spawn\n");
  run("kill -TERM 1; kill -KILL 1");
  EXPECT_EQ(run("cat kept"), "a\n");
}

TEST_F(ContainerTest, CallsRunSideBySide) {
  run("mkfifo pipe");
  auto reader = std::async(std::launch::async, [&] { return run("cat pipe"); });
  run("echo met >pipe");
  EXPECT_EQ(reader.get(), "met\n");
}

TEST_F(ContainerTest, ListsTheLiveOnesUpToALimit) {
  settings.max_containers = 2;
  open({.name = "first"});
  advance(1min);
  containers->create({.name = "second", .expires_after = 5min});
  EXPECT_THAT(error_of([&] { containers->create(); }), HasSubstr("the limit of 2 (max_containers)"));
  containers->remove(id);
  containers->create({.name = "third"});

  const auto live = containers->list();
  ASSERT_EQ(live.size(), 2U);
  EXPECT_EQ(live[0].name, "second");
  EXPECT_EQ(live[0].expires_after, 5min);
  EXPECT_EQ(live[0].created_at.time_since_epoch(), 1min);
  EXPECT_EQ(live[1].name, "third");
  EXPECT_EQ(error_of([&] { containers->get("cntr_1"); }), "container_not_found: there is no container cntr_1");
}

TEST_F(ContainerTest, ExpiresAfterTwentyIdleMinutes) {
  run(leave_descendants);
  advance(19min);
  containers->put_file(id, "file", "activity");
  advance(19min);
  EXPECT_EQ(run("cat file"), "activity");
  advance(20min - 1ms);
  EXPECT_EQ(containers->list().size(), 1U);
  EXPECT_TRUE(lifeline_is_held());
  advance(1ms);
  EXPECT_THAT(error_of([&] { run("true"); }),
              StartsWith(concat("container_expired: container ", id, " has expired, after being idle")));
  EXPECT_THAT(containers->list(), IsEmpty());
  wait_until([&] { return !lifeline_is_held() && !has_children(); });
}

TEST_F(ContainerTest, IsNotIdleDuringACallButExpiresAfterAnHour) {
  auto running = std::async(std::launch::async, [&] { run("exec 9>$LIFELINE; sleep 1000"); });
  wait_until([&] { return lifeline_is_held(); });
  advance(1h - 1ms);
  EXPECT_EQ(containers->list().size(), 1U);
  advance(1ms);
  EXPECT_THAT(containers->list(), IsEmpty());
  EXPECT_THAT(error_of([&] { running.get(); }), HasSubstr("has expired, at the end of its longest life"));
}

TEST_F(ContainerTest, ExpiresWithoutBeingAsked) {
  open({.expires_after = 10ms});
  run(leave_descendants);
  advance(10ms);
  wait_until([&] { return !lifeline_is_held() && !has_children(); });
}

TEST_F(ContainerTest, DeletingLeavesNothing) {
  containers->remove(id);
  const auto before = open_descriptors();
  id = containers->create().id;
  run(leave_descendants);
  EXPECT_TRUE(lifeline_is_held());
  containers->remove(id);
  EXPECT_FALSE(lifeline_is_held());
  EXPECT_FALSE(has_children());
  EXPECT_EQ(open_descriptors(), before);
  EXPECT_THAT(error_of([&] { containers->list_files(id); }), HasSubstr("was deleted"));
}

TEST_F(ContainerTest, DestructionLeavesNothingEvenWhileAToolIsHeld) {
  const Tool kept = containers->shell_tool(id);
  run(leave_descendants);
  containers.reset();
  EXPECT_FALSE(lifeline_is_held());
  EXPECT_FALSE(has_children());
  EXPECT_THAT(error_of([&] { std::get<FunctionHandler>(kept.handler)({{"commands", {"true"}}}, {}); }),
              StartsWith("container_not_found"));
}

TEST_F(ContainerTest, KillingTheHarnessLeavesNothing) {
  containers.reset();
  const pid_t harness = check(::fork(), "fork");
  if (harness == 0) {
    open();
    run(leave_descendants);
    shared.write("ready", "");
    while (true) ::pause();
  }
  wait_until([&] { return fs::exists(shared.path() / "ready"); });
  EXPECT_TRUE(lifeline_is_held());
  ::kill(harness, SIGKILL);
  ::waitpid(harness, nullptr, 0);
  wait_until([&] { return !lifeline_is_held(); });
}

TEST(Containers, AreRefusedWithTheReasonWithoutBubblewrap) {
  const testing::ScratchFolder folder("/var/tmp");
  Containers missing({.bubblewrap = folder.path() / "bwrap"});
  EXPECT_EQ(error_of([&] { missing.create(); }),
            concat("container_refused: cannot create a container: no sandbox works here (bubblewrap: ",
                   folder.path().native(),
                   "/bwrap is not a program); containers need bubblewrap and user namespaces, and Landlock cannot "
                   "stand in"));
  EXPECT_THAT(missing.list(), IsEmpty());

  fs::permissions(folder.write("bwrap", "#!/bin/sh\necho 'bwrap: no namespaces' >&2\n"), fs::perms::owner_all);
  EXPECT_THAT(error_of([&] { missing.create(); }), HasSubstr("(bubblewrap: bwrap: no namespaces)"));
  EXPECT_THAT(error_of([&] { missing.create({.workspace = folder.path()}); }), HasSubstr("is inside the workspace"));
}

TEST_F(ContainerTest, ScriptsAndDirectCallsGoThroughThePolicyAndEvents) {
  std::atomic<int> ended = 0;
  const Host host;
  Session session = host.open_session({
      .tools = {containers->shell_tool(id)},
      .policy = {.rules = {{.decision = Decision::deny, .command = {"rm"}}}},
      .on_event = [&](const Event& event) { ended += std::holds_alternative<CallEnded>(event.body); },
  });
  const auto seen = session.exec(R"(await tools.shell({commands: ["echo script >file"]}))", {.yield_time = forever});
  EXPECT_EQ(seen.status, Status::completed);
  EXPECT_TRUE(session.call("shell", Json{{"commands", {"rm file"}}}).error);
  EXPECT_EQ(session.call("shell", Json{{"commands", {"cat file"}}}).value.parse()["output"][0]["stdout"], "script\n");
  session.close();
  EXPECT_EQ(ended, 3);
}

TEST_F(ContainerTest, ADeclarationCreatesOrReusesOne) {
  SessionOptions session;
  const auto declare = [&](const Json& environment) {
    return open_shell_environment(environment, *containers, session);
  };
  EXPECT_FALSE(declare(nullptr).tool);
  EXPECT_FALSE(declare({{"type", "local"}}).tool);

  const auto made = declare(parse_json(R"({"type": "container_auto", "file_ids": [], "memory_limit": null,
                                           "network_policy": {"type": "disabled"}, "later": 1})"));
  EXPECT_TRUE(made.created);
  containers->put_file(made.container_id, "file", "mine");
  const auto reused = declare({{"type", "container_reference"}, {"container_id", made.container_id}});
  EXPECT_FALSE(reused.created);
  const auto shell = std::get<FunctionHandler>(reused.tool.value_or(Tool()).handler);
  EXPECT_EQ(shell({{"commands", {"cat file"}}}, {})["output"][0]["stdout"], "mine");

  for (const auto& mistake : std::vector<std::pair<std::string, std::string>>{
           {R"({"type": "container"})", R"(must be "local", "container_auto" or)"},
           {R"({"type": "container_reference"})", R"("container_id" is missing)"},
           {R"({"type": "container_reference", "container_id": "cntr_1"})", "there is no container cntr_1"},
           {R"({"type": "container_auto", "file_ids": ["file-1"]})", "put the files into the container"},
           {R"({"type": "container_auto", "network_policy": {"type": "allowlist"}})", "have no network"},
           {R"({"type": "container_auto", "memory_limit": "lots"})", R"(such as "4g")"},
           {R"({"type": "container_auto", "expires_after": {"minutes": -1}})", "from 1, not -1"},
           {R"({"type": "container_auto", "expires_after": {"anchor": "x", "minutes": 1}})", "last_active_at"}}) {
    EXPECT_THAT(error_of([&] { declare(parse_json(mistake.first)); }), HasSubstr(mistake.second));
  }
  EXPECT_EQ(containers->list().size(), 2U);
}

TEST(Containers, ARequestGivesTheNameExpiryAndSize) {
  const auto options = read_container_options(parse_json(
      R"({"name": "work", "expires_after": {"anchor": "last_active_at", "minutes": 5}, "memory_limit": "4g"})"));
  EXPECT_EQ(options.name, "work");
  EXPECT_EQ(options.expires_after, 5min);
  EXPECT_EQ(options.folder_bytes, std::size_t{4} << 30U);
}

}  // namespace
}  // namespace toolcell::containers
