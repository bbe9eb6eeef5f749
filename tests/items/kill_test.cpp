// Kills a real process at each checkpoint of generated programs, and resumes them in another.

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <random>
#include <set>
#include <sstream>

#include <gtest/gtest.h>

#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "base/file.hpp"
#include "harness.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {
namespace {

/// Each step prints what no timing can change, but makes calls whose arguments show the clock and the order of results,
/// so a replay that had either wrong would diverge.
constexpr std::array steps = {
    "text(await Promise.all([effect(), effect(), tools.ask({r: Math.random()})]));",
    "{ const both = [effect(), effect()]; text(await effect(await Promise.race(both))); await Promise.all(both); }",
    "text(await Promise.race([effect(), sleep(1e9)]));",
    "{ const before = Date.now(); await sleep(3); text(Date.now() - before >= 3); await effect(new Date()); }",
    "{ const call = effect(); await effect(await Promise.race([call, sleep(1)])); text(await call); }",
    "text(await Promise.race([tools.ask({r: Math.random()}), sleep(1e9)]));",
};

/// It pauses first, so that its first checkpoint has the seed and has started nothing.
std::string generate(unsigned seed) {
  std::string code = R"(
    let effects = 0;
    const sleep = (time) => new Promise((go) => setTimeout(go, time));
    const effect = (seen) => tools.effect({ id: ++effects, r: Math.random(), now: Date.now(), seen })
      .catch((error) => { if (error.code !== "outcome_unknown") throw error; text("cut off"); });
    text(new Date().toISOString());
    await tools.ask({});
  )";
  auto order = steps;
  std::ranges::shuffle(order, std::mt19937(seed));
  return concat(code, join(order, "\n"), "text(Math.random())");
}

struct Kill {
  std::size_t checkpoint = 0;
  bool after_storing = false;
};

/// All that outlives a worker: a file of the items that it made, and one of its side effects.
class World {
 public:
  World(Json program, const Json& first_checkpoint) : program_(std::move(program)) {
    folder_.write("items", first_checkpoint.dump() + '\n');
    folder_.write("effects", "");
  }

  Items read(const char* name) const {
    Items lines;
    std::istringstream text(folder_.read(name));
    // A kill may cut a line short.
    for (std::string line; std::getline(text, line) && !text.eof();) lines.push_back(parse_json(line));
    return lines;
  }

  /// Returns whether the worker was killed.
  bool run_worker(Kill kill = {}) const {
    const pid_t worker = check(::fork(), "fork");
    if (worker == 0) work(kill);
    int status = 0;
    ::waitpid(worker, &status, 0);
    EXPECT_TRUE(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)) << status;
    return status != 0;
  }

 private:
  void append(const char* name, const Json& line) const {
    const Descriptor file(check(::open((folder_.path() / name).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), name));
    write_all(file.get(), line.dump() + '\n');
  }

  [[noreturn]] void work(Kill kill) const noexcept {
    Host host({.spares = 0});
    host.add_client_tool({.name = "ask", .callers = anyone}, {});
    host.add_function({.name = "effect", .callers = anyone}, [this](const Json& arguments) {
      append("effects", arguments["id"]);
      return Json::array({arguments["id"], arguments["r"]});
    });
    const auto store = [&](const Json& item) {
      const bool dies = item.value("sequence", Json()) == kill.checkpoint;
      if (!dies || kill.after_storing) append("items", item);
      if (dies) ::raise(SIGKILL);
      return false;
    };
    ItemSession session(host, {}, {.on_item = store});
    for (Items input = of_type(read("items"), "toolcell_checkpoint") + Items{program_}; !input.empty();) {
      const Items made = session.run(std::exchange(input, {}));
      for (const Json& call : of_type(made, "function_call")) input.push_back(output_for(call, call["arguments"]));
    }
    ::_exit(0);
  }

  Json program_;
  ScratchFolder folder_;
};

bool has_a_call_cut_off(const Items& checkpoints) {
  std::set<int> running;
  for (const Json& checkpoint : checkpoints) {
    for (const Json& entry : checkpoint["entries"]) {
      if (entry["is"] == "started") running.insert(entry["n"].get<int>());
      if (entry["is"] == "resolved") running.erase(entry["n"].get<int>());
    }
  }
  return !running.empty();
}

Json first_checkpoint_of(const Json& program) {
  Host host;
  host.add_client_tool({.name = "ask", .callers = anyone}, {});
  host.add_client_tool({.name = "effect", .callers = anyone}, {});
  return only(ItemSession(host, {}).run({program}), "toolcell_checkpoint");
}

class Killed : public ::testing::TestWithParam<unsigned> {};

TEST_P(Killed, AtAnyCheckpointAProgramGoesOnAndRepeatsNothing) {
  const Json program = program_item(generate(GetParam()));
  const Json first = first_checkpoint_of(program);
  const World undisturbed(program, first);
  ASSERT_FALSE(undisturbed.run_worker());
  const Json expected = only(undisturbed.read("items"), "program_output");
  ASSERT_EQ(expected["status"], "completed") << expected;
  const std::size_t effects = undisturbed.read("effects").size();
  ASSERT_EQ(effects, 9U);

  std::array<int, 2> by_cut_off{};
  for (const bool after_storing : {false, true}) {
    for (std::size_t checkpoint = 1;; ++checkpoint) {
      SCOPED_TRACE(concat("checkpoint ", checkpoint, after_storing ? ", stored" : ", lost"));
      const World world(program, first);
      if (!world.run_worker({checkpoint, after_storing})) break;
      const bool cut_off = has_a_call_cut_off(of_type(world.read("items"), "toolcell_checkpoint"));
      ++by_cut_off.at(cut_off ? 1 : 0);
      ASSERT_FALSE(world.run_worker());

      const Items happened = world.read("effects");
      EXPECT_EQ(std::set(happened.begin(), happened.end()).size(), happened.size());
      const Json output = only(world.read("items"), "program_output");
      EXPECT_EQ(output["status"], "completed") << output;
      EXPECT_EQ(output["result"].get<std::string>().find("cut off") != std::string::npos, cut_off);
      if (cut_off) continue;
      EXPECT_EQ(output, expected);
      EXPECT_EQ(happened.size(), effects);
    }
  }
  EXPECT_GT(by_cut_off[0], 10);
  EXPECT_GT(by_cut_off[1], 10);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Killed, ::testing::Values(1U, 2U, 3U));

}  // namespace
}  // namespace toolcell::testing
