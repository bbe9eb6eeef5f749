// The budget that the cells of all sessions share.

#include "cells/memory_budget.hpp"

#include <boost/asio/io_context.hpp>

#include "base/concat.hpp"
#include "cells/machine_memory.hpp"
#include "fixture.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A budget of 100 MiB, with cells that are only numbers.
class BudgetDecisions : public ::testing::Test {
 protected:
  void add(std::size_t mib) {
    const auto place = std::make_shared<cells::MemoryBudget::Place>();
    const auto end = [this, mib, place](const std::string&) {
      ended.push_back(mib);
      budget.remove(*place);
    };
    *place = budget.add({.measure = [this, mib] { return (mib + growth_mib) * mebibyte; }, .end = end});
  }

  boost::asio::io_context context;
  cells::MemoryBudget budget{context.get_executor(), 100 * mebibyte};
  std::size_t growth_mib = 0;
  std::vector<std::size_t> ended;
};

TEST_F(BudgetDecisions, TheLargestEndUntilTheRestFit) {
  for (const std::size_t mib : {10U, 50U, 40U}) add(mib);
  budget.enforce();
  EXPECT_THAT(ended, ElementsAre());
  for (const std::size_t mib : {60U, 2U}) add(mib);
  budget.enforce();
  EXPECT_THAT(ended, ElementsAre(60, 50));
}

TEST_F(BudgetDecisions, CellsThatAreGrowingNeedRoomForAnotherTurn) {
  for (const std::size_t mib : {10U, 30U, 20U, 15U}) add(mib);
  budget.enforce();
  growth_mib = 5;
  budget.enforce();
  EXPECT_THAT(ended, ElementsAre(30));
}

TEST_F(BudgetDecisions, ACellThatHasEndedNeedsNoRoomToGrow) {
  for (const std::size_t mib : {3U, 1U, 6U, 2U, 8U, 5U, 7U, 4U}) add(mib);
  budget.enforce();
  growth_mib = 8;
  budget.enforce();
  // The five that stay have 55 MiB, and may grow by 40.
  EXPECT_THAT(ended, ElementsAre(8, 7, 6));
}

TEST_F(BudgetDecisions, OnlyAnIdleSessionMayTakeTheRoomOfALargeCell) {
  add(100);
  budget.enforce();
  EXPECT_THAT(budget.refusal(/*session_is_idle=*/false).value_or(""), HasSubstr("memory budget of 100 MiB"));
  EXPECT_EQ(budget.refusal(/*session_is_idle=*/true), std::nullopt);
}

TEST_F(BudgetDecisions, NobodyMayTakeTheRoomOfSmallCells) {
  for (int n = 0; n < 50; ++n) add(2);
  budget.enforce();
  EXPECT_NE(budget.refusal(/*session_is_idle=*/true), std::nullopt);
}

class HostBudget : public CellTest {
 protected:
  HostBudget() : CellTest({.memory_budget_bytes = 100 * mebibyte}) {}

  /// A script that keeps so much memory until `hold` is answered.
  CellRequest filling(std::size_t mib) {
    return request(concat("const kept = new Uint8Array(", mib, " << 20).fill(1); store('k', 1); yield_control(); ",
                          "await tools.hold(); text(kept.length >> 20)"));
  }
};

TEST_F(HostBudget, TheLargestCellEndsThoughAnotherHasGrownLast) {
  RawSession large = runtime.open_session();
  RawSession small = runtime.open_session();
  ASSERT_EQ(large.exec(filling(70)).status, Status::yielded);
  held_call(1);
  ASSERT_EQ(small.exec(filling(40)).status, Status::yielded);

  const Observation ended = large.wait("1", {.yield_time = forever});
  EXPECT_EQ(ended.cause, Cause::memory);
  EXPECT_THAT(ended.error, HasSubstr("the host's memory budget of 100 MiB (memory_budget_bytes)"));
  EXPECT_EQ(large.export_store().text(), "{}");
  runtime.resume(held_call(2).call_id, json("0"));
  EXPECT_EQ(small.wait("1", {.yield_time = forever}).text(), "40");
}

TEST_F(HostBudget, ResultsThatAScriptHasNotReadCount) {
  RawSession session = runtime.open_session({.limits = {.cpu_time = forever}});
  session.exec(request("for (let n = 0; n < 3; ++n) tools.hold(); yield_control(); for (;;);"));
  for (std::size_t call = 1; call <= 3; ++call)
    runtime.resume(held_call(call).call_id, json(concat('"', std::string(40 * mebibyte, 'x'), '"')));
  EXPECT_THAT(session.wait("1", {.yield_time = forever}).error, HasSubstr("memory_budget_bytes"));
}

TEST(SmallHostBudget, ACellThatDoesNotFitIsRefused) {
  RawSession session = Runtime({.memory_budget_bytes = cells::cell_start_bytes - 1}).open_session();
  const Observation refused = session.exec({.source = "1"});
  EXPECT_EQ(refused.status, Status::refused);
  EXPECT_EQ(refused.cause, Cause::limit);
  EXPECT_THAT(refused.error, HasSubstr("memory_budget_bytes"));
}

TEST(MachineMemory, IsTheLowestLimitOfAGroupOrItsParents) {
  const ScratchFolder mount;
  EXPECT_EQ(cells::cgroup_memory_limit("0::/a/b\n", mount.path()), SIZE_MAX);
  mount.write("a/b/memory.max", "max\n");
  mount.write("a/memory.max", "3000\n");
  mount.write("memory.max", "4000\n");
  EXPECT_EQ(cells::cgroup_memory_limit("0::/a/b\n", mount.path()), 3000);
  // In a container the group's own folder is what is mounted.
  EXPECT_EQ(cells::cgroup_memory_limit("0::/docker/1f\n", mount.path()), 4000);
  mount.write("memory/job/memory.limit_in_bytes", "2000\n");
  EXPECT_EQ(cells::cgroup_memory_limit("5:cpu,cpuacct:/\n4:memory:/job\n", mount.path()), 2000);
}

}  // namespace
}  // namespace toolcell::testing
