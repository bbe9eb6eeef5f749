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
    if (!calls_.emplace(event.call_id, cell).second) fail("a call started twice");
    ++cells_[cell];
  } else if (std::holds_alternative<CallEnded>(event.body)) {
    const auto entry = calls_.extract(event.call_id);
    if (!entry) fail("a call ended that was not live");
    --cells_[entry.mapped()];
    ++calls_ended_;
  }
}

void Ledger::record_run(const std::string& call_id) {
  const std::scoped_lock lock(mutex_);
  constexpr std::size_t runs_remembered = 2000;
  if (!runs_.insert(call_id).second) fail("a call ran twice");
  runs_in_order_.push_back(call_id);
  if (runs_in_order_.size() <= runs_remembered) return;
  runs_.erase(runs_in_order_.front());
  runs_in_order_.pop_front();
}

void Ledger::record_ending_by_close() {
  const std::scoped_lock lock(mutex_);
  ++endings_by_close_;
}

void Ledger::check_settled(std::size_t cells_run) const {
  const std::scoped_lock lock(mutex_);
  if (!cells_.empty() || !calls_.empty())
    fail(concat(cells_.size(), " cells and ", calls_.size(), " calls never ended"));
  if (cells_ended_ != cells_run) fail(concat(cells_run, " cells were run, but ", cells_ended_, " ended"));
}

void Ledger::check_every_fate_met() const {
  const std::scoped_lock lock(mutex_);
  for (const Cause cause : {Cause::terminated, Cause::crashed, Cause::cpu, Cause::memory}) {
    if (!endings_.contains(cause)) fail(concat("no cell ended with the cause ", to_string(cause)));
  }
  if (endings_by_close_ == 0) fail("no cell was ended by closing its session");
}

std::string Ledger::summary() const {
  const std::scoped_lock lock(mutex_);
  std::string text = concat(cells_ended_, " cells and ", calls_ended_, " calls each ended once. Causes:");
  for (const auto& [cause, count] : endings_) text += concat(' ', to_string(cause), ' ', count);
  return concat(text, ". Closing a session ended ", endings_by_close_);
}

}  // namespace toolcell::soak
