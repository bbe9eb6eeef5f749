#include "workload.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/concat.hpp"

namespace toolcell::soak {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

struct Kind {
  int weight;
  /// It has a number in `n`, and prints it.
  const char* source;
  Cause cause = Cause::none;
};

constexpr std::array kinds{
    Kind{200, "text(n)"},
    Kind{100, "text(await tools.plain({ n }))"},
    Kind{100, "text(await tools.coroutine({ n }))"},
    Kind{100, "text(await tools.client({ n }))"},
    Kind{60, R"(const names = ["plain", "coroutine", "client"];
                const all = await Promise.all(Array.from({ length: 12 }, (_, i) => tools[names[i % 3]]({ n: n + i })));
                text(all.every((value, i) => value === n + i) && n))"},
    Kind{50, "await new Promise((wake) => setTimeout(wake, n % 3)); text(n)"},
    Kind{50, "store(`key ${n % 8}`, { n }); text(load(`key ${n % 8}`).n)"},
    Kind{50, "text(n); yield_control(); await tools.client({ n }); notify(n); yield_control()"},
    Kind{50, "text(await tools.guarded({ n }).catch((error) => n % 2 && error.code === 'rejected' && n))"},
    Kind{40, "tools.stuck({}); tools.guarded({ n }); tools.coroutine({ n }); text(await tools.plain({ n }))"},
    Kind{30, "try { tools.plain({ n: 'x'.repeat(70_000) }) } catch (error) { text(error.code === 'limit' && n) }"},
    Kind{30, "try { for (;;) setTimeout(() => {}, 1e6) } catch (error) { text(error.code === 'limit' && n) }"},
    Kind{10, "try { for (;;) tools.stuck({}) } catch (error) { text(error.code === 'limit' && n) }"},
    Kind{5, "text((await tools.exec_command({ cmd: `printf ${n}`, login: false, yield_time_ms: 30000 })).output)"},
    Kind{30, "text(n); await tools.plain({ n: 'no number' })", Cause::tool},
    Kind{30, "text(n); throw new Error('no')", Cause::script},
    Kind{30, "text(n); await new Promise(() => {})", Cause::stalled},
    Kind{30, "text(n", Cause::syntax},
    Kind{2, "text(n); tools.stuck({}); for (;;);", Cause::cpu},
    Kind{5, "text(n); const held = []; for (;;) held.push(new Array(100_000).fill(n))", Cause::memory},
};

ToolSpec number_spec(const char* name, bool require_approval = false) {
  return {.name = name,
          .parameters = parse_json(R"({"properties": {"n": {"type": "integer"}}})"),
          .require_approval = require_approval};
}

asio::awaitable<Json> after_a_turn(Json value) {
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the analyser does not see the frame being set up.
  asio::steady_timer timer(co_await asio::this_coro::executor, 100us);
  co_await timer.async_wait();
  co_return value;
}

Json wait_to_be_stopped(const Json&, const CallContext& context) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, context.stop, [] { return false; });
  return {};
}

void answer_twice(const Host& host, const ToolCall& call) {
  host.resume(call.call_id, call.arguments.parse()["n"]);
  if (host.resume(call.call_id, Json("again")) != CallIdError::ended) fail("a call was answered twice");
}

}  // namespace

Script random_script(std::mt19937& random) {
  std::array<int, kinds.size()> weights{};
  std::ranges::transform(kinds, weights.begin(), &Kind::weight);
  const Kind& kind = kinds.at(std::discrete_distribution<std::size_t>(weights.begin(), weights.end())(random));
  const std::string number = std::to_string(1 + random() % 1'000'000);
  return {concat("const n = ", number, "; ", kind.source), kind.cause == Cause::syntax ? "" : number, kind.cause};
}

void add_tools(Host& host, Ledger& ledger, const asio::any_io_executor& elsewhere) {
  const auto echo = [&ledger](const Json& arguments, const CallContext& context) {
    ledger.record_run(context.call_id);
    return arguments["n"];
  };
  host.add_function(number_spec("plain"), echo);
  host.add_function(number_spec("guarded", /*require_approval=*/true), echo);
  host.add_function({.name = "stuck"}, wait_to_be_stopped);
  host.add_coroutine(number_spec("coroutine"), [echo](const Json& arguments, const CallContext& context) {
    return after_a_turn(echo(arguments, context));
  });
  host.add_client_tool(number_spec("client"), [&host, &ledger, elsewhere](const ToolCall& call) {
    ledger.record_run(call.call_id);
    asio::post(elsewhere, [&host, call] { answer_twice(host, call); });
  });
  host.subscribe([&host, &ledger, elsewhere](const Event& event) {
    ledger.record(event);
    if (const auto* request = std::get_if<ApprovalRequested>(&event.body)) {
      const Approval answer{.approved = request->arguments.parse().value("n", 0) % 2 == 0};
      asio::post(elsewhere, [&host, call_id = event.call_id, answer] { host.answer_approval(call_id, answer); });
    }
  });
}

SessionOptions session_options(const std::filesystem::path& workspace) {
  const Limits limits{
      .memory_bytes = 16 * mebibyte, .cpu_time = 400ms, .value_bytes = 65'536, .calls = 16, .timers = 16};
  // A template grows once, when it loads the type stripper. With templates being killed, that would look like a leak.
  return {.workspace = workspace,
          .cells = {.limits = limits, .typescript = TypeScript::off},
          .max_output_tokens = {},
          .approvals = Approvals::ask};
}

}  // namespace toolcell::soak
