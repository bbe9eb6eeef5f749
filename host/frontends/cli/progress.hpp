#pragma once

#include <chrono>
#include <list>
#include <string>
#include <unordered_map>

#include <toolcell/events.hpp>
#include <toolcell/mcp.hpp>

namespace toolcell::cli {

/// Follows the events, and says in one line what is taking the time.
class Progress {
 public:
  using Time = std::chrono::system_clock::time_point;

  void observe(const Event& event);
  void observe(const McpProgress& report);

  /// Empty until a script has run for half a second.
  std::string line(Time now) const;

 private:
  struct Call {
    std::string label;
    Time started;
    /// What its server last reported.
    std::string state{};
  };

  std::optional<Time> cell_started_;
  /// Oldest first.
  std::list<Call> calls_;
  std::unordered_map<std::string, std::list<Call>::iterator> by_id_;
};

/// The plan as a checklist, one step a line.
std::string plan_text(const PlanUpdated& plan);

}  // namespace toolcell::cli
