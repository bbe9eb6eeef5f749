#include "worker/fatal_errors.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string>
#include <tuple>

#include <gtest/gtest.h>

#include "protocol/messages.hpp"
#include "worker/confinement.hpp"

namespace toolcell::worker {
namespace {

using ::testing::ExitedWithCode;

/// As V8 gives up: an account of its last collections, the reason, and a trap.
void give_up(std::size_t account_bytes, const char* reason) {
  ::close(cell_socket);
  report_fatal_errors_of_cells();
  std::ignore = std::fputs(std::string(account_bytes, '.').c_str(), stderr);
  std::ignore = std::fputs(reason, stderr);
  errno = 0;
  std::ignore = std::raise(SIGTRAP);
}

TEST(DeathTest, IsForLackOfMemoryHoweverMuchV8PrintsBeforeItSaysSo) {
  EXPECT_EXIT(give_up(4096, "# Fatal JavaScript out of memory"), ExitedWithCode(protocol::exit_out_of_memory), "");
}

TEST(DeathTest, IsACrashForAnyOtherReason) {
  EXPECT_EXIT(give_up(0, "# Check failed"), ExitedWithCode(protocol::exit_signal_base + SIGTRAP), "");
}

}  // namespace
}  // namespace toolcell::worker
