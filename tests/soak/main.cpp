// The soak: mixed cells from several sessions at once, with random terminations, kills and limit hits.

#include <iostream>
#include <optional>
#include <thread>

#include <CLI/CLI.hpp>
#include <boost/asio/thread_pool.hpp>

#include "base/concat.hpp"
#include "driver.hpp"
#include "footprint.hpp"
#include "support/eventually.hpp"
#include "support/scratch_folder.hpp"
#include "workload.hpp"

namespace toolcell::soak {
namespace {

constexpr std::size_t stages = 5;
constexpr std::size_t drivers = 4;
constexpr std::size_t cells_to_meet_every_fate = 20'000;
constexpr std::chrono::milliseconds between_strikes{100};

class Soak {
 public:
  explicit Soak(unsigned seed) : random_(seed) { add_tools(host_, ledger_, answerer_.get_executor()); }

  /// The first stage warms everything up. Each later one must leave no more behind than it did.
  void run(std::size_t cells) {
    const std::size_t cells_per_driver = cells / (stages * drivers);
    std::optional<Footprint> first;
    for (std::size_t stage = 1; stage <= stages; ++stage) {
      run_under_fire(cells_per_driver - 1);
      // These few bring back whatever the last kills took.
      drive(host_, killer_, ledger_, workspace_.path(), drivers, std::mt19937(random_()));
      const std::size_t cells_run = stage * drivers * cells_per_driver;
      ledger_.check_settled(cells_run);
      const Footprint footprint = settle();
      std::cout << concat("after ", cells_run, " cells: ", footprint.text(), '\n') << std::flush;
      if (!first) first = footprint;
      if (!footprint.is_level_with(*first)) fail("something has grown");
    }
    std::cout << concat(ledger_.summary(), "\nkilled: ", killer_.cells_killed(), " cells or spares, ",
                        killer_.templates_killed(), " templates\n");
    if (cells >= cells_to_meet_every_fate) {
      ledger_.check_every_fate_met();
      if (killer_.templates_killed() == 0) fail("no template was killed");
    }
    std::cout << "soak: passed\n";
  }

 private:
  void run_under_fire(std::size_t cells_per_driver) {
    const std::jthread striking([this, seed = random_()](const std::stop_token& stop) {
      for (std::mt19937 random(seed); !stop.stop_requested(); std::this_thread::sleep_for(between_strikes))
        killer_.strike(random);
    });
    std::array<std::jthread, drivers> driving;
    for (std::jthread& thread : driving) {
      thread = std::jthread(drive, std::cref(host_), std::cref(killer_), std::ref(ledger_), workspace_.path(),
                            cells_per_driver, std::mt19937(random_()));
    }
  }

  /// Processes end a moment after their cells do. The spares stay, and each may have a template of its own.
  Footprint settle() {
    killer_.await_orphans();
    try {
      testing::wait_until([] { return Footprint::measure().processes <= 2 * RuntimeOptions().spares; });
    } catch (const std::runtime_error&) {
      fail(concat("processes are left over: ", Footprint::measure().text()));
    }
    return Footprint::measure();
  }

  std::mt19937 random_;
  testing::ScratchFolder workspace_;
  Ledger ledger_;
  Killer killer_;
  Host host_;
  boost::asio::thread_pool answerer_{1};
};

}  // namespace
}  // namespace toolcell::soak

int main(int count, char** arguments) {
  std::size_t cells = 100'000;
  unsigned seed = 1;
  CLI::App app("Runs mixed cells, and checks that each ends once and that nothing grows.");
  app.add_option("--cells", cells)->check(CLI::Range(100, 1'000'000'000))->capture_default_str();
  app.add_option("--seed", seed)->capture_default_str();
  CLI11_PARSE(app, count, arguments);
  toolcell::soak::Soak(seed).run(cells);
}
