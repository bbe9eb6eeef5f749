#include "driver.hpp"

#include <future>
#include <thread>

#include <boost/asio/cancel_after.hpp>
#include <boost/asio/use_future.hpp>

#include "base/concat.hpp"
#include "workload.hpp"

namespace toolcell::soak {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

constexpr unsigned mean_cells_per_session = 100;

enum class Disturbance { none, terminate, interrupt, cancel_observation, close };

Disturbance random_disturbance(std::mt19937& random) {
  return static_cast<Disturbance>(std::discrete_distribution({85, 7, 3, 4, 1})(random));
}

/// All that a cell's observations have said.
struct Outcome {
  std::string output{};
  Observation last{};

  void add(Observation seen) {
    output += seen.text();
    last = std::move(seen);
  }
};

Outcome run(Session& session, const std::string& source, Disturbance disturbance, microseconds delay) {
  Outcome outcome;
  const ObserveOptions to_the_end{.yield_time = forever};
  if (disturbance == Disturbance::none) {
    outcome.add(session.exec(source, to_the_end));
  } else if (disturbance == Disturbance::terminate) {
    outcome.add(session.exec(source, {.yield_time = std::chrono::floor<milliseconds>(delay)}));
    if (outcome.last.status == Status::yielded) outcome.add(session.terminate(outcome.last.cell_id));
  } else if (disturbance == Disturbance::cancel_observation) {
    // The timer belongs to the host's strand, so the operation starts there.
    std::promise<Observation> seen;
    boost::asio::post(session.get_executor(), [&] {
      session.async_exec(source, to_the_end, boost::asio::cancel_after(delay, [&](auto cancelled, Observation result) {
                           seen.set_value(cancelled ? Observation{.status = Status::yielded} : std::move(result));
                         }));
    });
    outcome.add(seen.get_future().get());
    if (outcome.last.cell_id.empty()) outcome.last.cell_id = session.cells().at(0).cell_id;
  } else {
    auto seen = session.async_exec(source, to_the_end, boost::asio::use_future);
    std::this_thread::sleep_for(delay);
    disturbance == Disturbance::close ? session.close() : session.interrupt();
    outcome.add(seen.get());
  }
  while (outcome.last.status == Status::yielded) outcome.add(session.wait(outcome.last.cell_id, to_the_end));
  return outcome;
}

bool is_as_expected(const Script& script, Disturbance disturbance, bool may_have_been_killed, const Outcome& outcome) {
  const Cause cause = outcome.last.cause;
  if (cause == script.cause) return outcome.output == script.output;
  const bool may_have_been_ended = disturbance != Disturbance::none && disturbance != Disturbance::cancel_observation;
  // If a cell has yielded before its session closes, the next wait for it is refused.
  const bool is_explained = (cause == Cause::terminated && may_have_been_ended) ||
                            (cause == Cause::session_closed && disturbance == Disturbance::close) ||
                            (cause == Cause::crashed && may_have_been_killed);
  return is_explained && (outcome.output.empty() || outcome.output == script.output);
}

}  // namespace

void drive(const Host& host, const Killer& killer, Ledger& ledger, const std::filesystem::path& workspace,
           std::size_t cells, std::mt19937 random) {
  Session session = host.open_session(session_options(workspace));
  for (std::size_t count = 0; count < cells; ++count) {
    const Script script = random_script(random);
    const Disturbance disturbance = random_disturbance(random);
    const std::size_t strikes = killer.strikes_done();
    const Outcome outcome = run(session, script.source, disturbance, microseconds(random() % 5000));
    if (!is_as_expected(script, disturbance, killer.has_struck_since(strikes), outcome)) {
      fail(concat(script.source, "\nwith disturbance ", static_cast<int>(disturbance), " printed `", outcome.output,
                  "` and ended with the cause ", to_string(outcome.last.cause), ": ", outcome.last.error));
    }
    if (disturbance == Disturbance::close && outcome.last.cause == Cause::terminated) ledger.record_ending_by_close();
    if (disturbance == Disturbance::close || random() % mean_cells_per_session == 0)
      session = host.open_session(session_options(workspace));
  }
  session.close();
}

}  // namespace toolcell::soak
