#pragma once

#include <unistd.h>

#include <tuple>

#include "fixture.hpp"

namespace toolcell::shell {

inline constexpr uid_t ordinary_user = 4321;

/// Who runs the harness. Only a test that is started as root can be the last two.
enum class Harness { as_started, not_root, root_in_another_users_folder };

using SandboxedParam = std::tuple<SandboxBackend, Harness>;

/// Is the first base of a fixture, so that the fixture's folders belong to the user.
class HarnessUser : public ::testing::WithParamInterface<SandboxedParam> {
 public:
  HarnessUser();
  HarnessUser(const HarnessUser&) = delete;
  HarnessUser& operator=(const HarnessUser&) = delete;
  ~HarnessUser() override;

 protected:
  static SandboxBackend backend() { return std::get<SandboxBackend>(GetParam()); }
  static Harness harness() { return std::get<Harness>(GetParam()); }

  const bool started_as_root = ::geteuid() == 0;
};

/// Runs each test on both back ends, and as each kind of user.
class Sandboxed : public HarnessUser, public ShellTest {
 protected:
  void SetUp() override;

  bool succeeds(const std::string& script) { return exec(script)["exit_code"] == 0; }
  /// Runs probe.cpp in the sandbox.
  std::string probe(const auto&... words) { return output_of(concat("'" TOOLCELL_TEST_PROBE "' ", words...)); }

  testing::ScratchFolder outside{"/var/tmp"};
  const std::string there = outside.path();
  /// The latest that was reported.
  SandboxStatus status;
};

}  // namespace toolcell::shell
