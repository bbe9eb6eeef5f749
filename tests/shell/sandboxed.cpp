#include "sandboxed.hpp"

#include <sys/prctl.h>

#include <array>

namespace toolcell::shell {

HarnessUser::HarnessUser() {
  if (!started_as_root || harness() != Harness::not_root) return;
  // The saved ids lead back, and a program that is started does not get them.
  toolcell::check(::setresgid(ordinary_user, ordinary_user, 0), "setresgid");
  toolcell::check(::setresuid(ordinary_user, ordinary_user, 0), "setresuid");
  ::prctl(PR_SET_DUMPABLE, 1);
}

HarnessUser::~HarnessUser() {
  if (!started_as_root) return;
  EXPECT_EQ(::setresuid(0, 0, 0), 0);
  EXPECT_EQ(::setresgid(0, 0, 0), 0);
}

void Sandboxed::SetUp() {
  if (harness() != Harness::as_started && !started_as_root) GTEST_SKIP() << "only root can act as another user";
  if (::access(TOOLCELL_TEST_PROBE, X_OK) != 0) GTEST_SKIP() << "another user cannot reach the build folder";
  if (harness() == Harness::root_in_another_users_folder) {
    ASSERT_EQ(::chown(workspace.path().c_str(), ordinary_user, ordinary_user), 0);
  }
  options.sandbox = {.backend = backend(), .on_status = [this](const SandboxStatus& now) { status = now; }};
  const SandboxReport report = check();
  if (report.text.starts_with("no sandbox works here")) GTEST_SKIP() << report.text;
  ASSERT_TRUE(report.works) << report.text;
}

namespace {

std::string name_of(const ::testing::TestParamInfo<SandboxedParam>& with) {
  constexpr std::array users{"", "NotRoot", "InAnotherUsersFolder"};
  return concat(std::get<SandboxBackend>(with.param) == SandboxBackend::bubblewrap ? "Bubblewrap" : "Landlock",
                users.at(static_cast<std::size_t>(std::get<Harness>(with.param))));
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(, Sandboxed,
                         ::testing::Combine(::testing::Values(SandboxBackend::bubblewrap, SandboxBackend::landlock),
                                            ::testing::Values(Harness::as_started, Harness::not_root,
                                                              Harness::root_in_another_users_folder)),
                         name_of);

}  // namespace toolcell::shell
