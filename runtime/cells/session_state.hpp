#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cells/observer.hpp"
#include "cells/shared.hpp"

namespace toolcell::cells {

/// A session's live cells, and the requests that are refused before they reach one. Used on the runtime's strand,
/// except for shared().
class SessionState {
 public:
  SessionState(std::shared_ptr<RuntimeShared> runtime, CellSettings settings);

  SessionShared& shared() const { return *shared_; }

  void exec(CellRequest request, Observer observer);
  void wait(const std::string& cell_id, Observer observer);
  void terminate(const std::string& cell_id, Observer observer);
  void abandon_cancelled();
  void yield_now(const std::string& cell_id);
  void deliver(const std::string& cell_id, std::vector<Delivery> deliveries);
  std::vector<CellInfo> list() const;
  void interrupt();
  void close();

 private:
  std::optional<Observation> refusal_of(const CellRequest& request) const;
  std::shared_ptr<Cell> find(const std::string& cell_id) const;
  Observation not_found(const std::string& cell_id, const ObserveOptions& options) const;
  /// A copy, since acting on a cell may close it.
  std::vector<std::shared_ptr<Cell>> live_cells() const;
  std::string live_ids() const;
  void forget(std::uint64_t number, std::string how);

  std::shared_ptr<SessionShared> shared_;
  std::map<std::uint64_t, std::shared_ptr<Cell>> cells_;
  std::uint64_t cells_started_ = 0;
  /// The ids of the latest closed cells and how each ended, for a model that waits for one again.
  std::deque<std::pair<std::string, std::string>> endings_;
  bool closed_ = false;
};

}  // namespace toolcell::cells
