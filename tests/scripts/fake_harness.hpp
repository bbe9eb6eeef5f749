#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <toolcell/observation.hpp>

namespace toolcell::testing {

/// Takes and gives JSON. Throwing a ToolError fails the call, and an empty result leaves it unanswered.
using FakeTool = std::function<std::string(const std::string& arguments)>;

struct Setting {
  bool lenient = false;
  /// Besides `echo`, `fail`, which rejects with "no", and `hang`.
  std::map<std::string, FakeTool> tools{};
  std::size_t max_output_tokens = 0;
};

/// Runs the scripts in one session, and gives the last one's result with the output of all its observations.
Observation run_all(const std::vector<std::string>& sources, Setting setting = {});

inline Observation run(const std::string& source, Setting setting = {}) {
  return run_all({source}, std::move(setting));
}

}  // namespace toolcell::testing
