#include "ledger.hpp"

#include <cstdlib>
#include <iostream>

#include "base/concat.hpp"

namespace toolcell::soak {

void fail(std::string_view what) {
  std::cerr << concat("soak: FAILED: ", what, '\n');
  std::_Exit(1);
}

void Ledger::record(const Event& event) {
  const std::scoped_lock lock(mutex_);
  const std::string cell = concat(event.session_id, '/', event.cell_id);
  if (std::holds_alternative<CellStarted>(event.body)) {
    if (!cells_.emplace(cell, 0).second) fail("a cell started twice");
  } else if (const auto* end = std::get_if<CellEnded>(&event.body)) {
    const auto entry = cells_.extract(cell);
    if (!entry) fail("a cell ended that was not live");
    if (entry.mapped() > 0) fail("a cell ended before its calls");
    ++endings_[end->cause];
    ++cells_ended_;
  } else if (std::holds_alternative<CallStarted>(event.body)) {
    if (!cells_.contains(cell)) fail("a call started in a cell that was not live");
    if (!calls_.emplace(event.call_id, Call{cell}).second) fail("a call started twice");
    ++cells_[cell];
  } else if (std::holds_alternative<CallEnded>(event.body)) {
    const auto entry = calls_.extract(event.call_id);
    if (!entry) fail("a call ended that was not live");
    --cells_[entry.mapped().cell];
    ++calls_ended_;
  }
}

void Ledger::record_run(const std::string& call_id) {
  const std::scoped_lock lock(mutex_);
  // It is gone if it was cancelled while its thread was starting.
  const auto call = calls_.find(call_id);
  if (call != calls_.end() && std::exchange(call->second.has_run, true)) fail("a call ran twice");
}

void Ledger::check_settled(std::size_t cells_run) const {
  const std::scoped_lock lock(mutex_);
  if (!cells_.empty() || !calls_.empty())
    fail(concat(cells_.size(), " cells and ", calls_.size(), " calls never ended"));
  if (cells_ended_ != cells_run) fail(concat(cells_run, " cells were run, but ", cells_ended_, " ended"));
}

std::string Ledger::summary() const {
  const std::scoped_lock lock(mutex_);
  std::string text = concat(cells_ended_, " cells and ", calls_ended_, " calls each ended once. Causes:");
  for (const auto& [cause, count] : endings_) text += concat(' ', to_string(cause), ' ', count);
  return text;
}

}  // namespace toolcell::soak
