#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <toolcell/cell.hpp>

namespace toolcell::testing {

/// Takes and gives JSON. Throwing a ToolError fails the call, and an empty result leaves it unanswered.
using FakeTool = std::function<std::string(const std::string& arguments)>;

struct Setting {
  bool lenient = false;
  /// Besides `echo`, `fail`, which rejects with "no", and `hang`.
  std::map<std::string, FakeTool> tools{};
  std::size_t max_output_tokens = 0;
  TypeScript typescript = TypeScript::off;
  bool print_last_expression = false;
  Limits limits{};
};

/// Runs the scripts in one session, and gives the last one's result with the output of all its observations.
Observation run_all(const std::vector<std::string>& sources, Setting setting = {});

/// A tool that always gives this JSON.
inline FakeTool giving(std::string json) {
  return [json = std::move(json)](const std::string&) { return json; };
}

inline Observation run(const std::string& source, Setting setting = {}) {
  return run_all({source}, std::move(setting));
}

/// The output, then any error after "! ".
inline std::string outcome_of(const std::string& source, Setting setting = {}) {
  const Observation seen = run(source, std::move(setting));
  return seen.text() + (seen.status == Status::completed ? "" : "! " + seen.error);
}

}  // namespace toolcell::testing
