#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include <gmock/gmock.h>

#include <toolcell/containers.hpp>

#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::containers {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

/// What `action` throws, as "code: message" for a ToolError.
std::string error_of(const std::function<void()>& action);

/// Has containers with a clock that only the test moves, and one container, `id`. Their commands can run `service`,
/// and open $LIFELINE, a named pipe that tells from outside whether they are alive.
class ContainerTest : public ::testing::Test {
 public:
  /// Starts afresh with `settings`.
  void open(const ContainerOptions& options = {});
  Json call(const Json& arguments, std::stop_token stop = {}) const;
  /// The stdout and then the stderr of one command.
  std::string run(const std::string& script) const;
  bool succeeds(const std::string& script) const;
  bool lifeline_is_held() const;
  void advance(std::chrono::milliseconds time) { elapsed_ms += time.count(); }

  testing::ScratchFolder shared{"/var/tmp"};
  std::atomic<long> elapsed_ms = 0;
  ContainerSettings settings;
  std::unique_ptr<Containers> containers;
  std::string id;

 protected:
  void SetUp() override;

 private:
  Descriptor lifeline_;
};

}  // namespace toolcell::containers
