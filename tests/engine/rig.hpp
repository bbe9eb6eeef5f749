#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine.hpp"

namespace toolcell::testing {

/// An engine, and a host for it that records everything. `echo` answers with its argument, `mcp` does so with an MCP
/// result, and `fail` rejects with "no". Calls are answered and timers fired in the order in which they were made.
class Rig final : public bindings::Port {
 public:
  /// Runs the script to its end. Returns its items, then any error after "! ", joined by "|".
  std::string run(const std::string& source);

  void emit(const protocol::Event& event) override;
  protocol::Answer ask(protocol::Question question) override;

  engine::Engine engine;
  protocol::ScriptLimits limits{1 << 20, 127, 100, 1 << 20, 100};
  std::array<std::uint32_t, 4> seed{1, 2, 3, 4};

  std::vector<protocol::Call> calls;
  std::vector<std::uint64_t> delays;
  std::map<std::string, std::string> stored;
  protocol::Finished end;

 private:
  std::vector<std::string> shown_;
  std::deque<protocol::Command> due_;
};

/// Runs the script on a new rig.
std::string run(const std::string& source);

}  // namespace toolcell::testing
