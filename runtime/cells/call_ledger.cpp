#include "cells/call_ledger.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "protocol/frames.hpp"

namespace toolcell::cells {
namespace {

constexpr std::size_t remembered_calls = 8;
constexpr std::size_t remembered_error_bytes = 200;

}  // namespace

void CallHistory::add(Entry entry) {
  entry.place = ended() + 1;
  ++totals.at(static_cast<std::size_t>(entry.outcome));
  sample.push_back(std::move(entry));
  if (sample.size() <= remembered_calls) return;
  const auto repeated = std::ranges::find_if(sample, [&](const Entry& one) {
    return std::ranges::any_of(sample, [&](const Entry& later) {
      return later.place > one.place && later.outcome == one.outcome && later.tool == one.tool;
    });
  });
  sample.erase(repeated == sample.end() ? sample.begin() : repeated);
}

const CallLedger::Pending& CallLedger::open(std::uint64_t number, Pending call) {
  if (number != made_ + 1) throw protocol::Violation("a call out of sequence");
  if (number > limits_->calls || unanswered_bytes_ + call.argument_bytes > limits_->unanswered_bytes) {
    throw protocol::Violation("more calls than its limits allow");
  }
  made_ = number;
  unanswered_bytes_ += call.argument_bytes;
  return pending_.emplace_hint(pending_.end(), number, std::move(call))->second;
}

std::optional<CallLedger::Pending> CallLedger::close(std::uint64_t number, CallOutcome outcome,
                                                     std::string_view error) {
  set_waiting_for_person(number, false);
  auto entry = pending_.extract(number);
  if (entry.empty()) return std::nullopt;
  unanswered_bytes_ -= entry.mapped().argument_bytes;
  history_.add({number, entry.mapped().tool, outcome, abridged(error, remembered_error_bytes)});
  return std::move(entry.mapped());
}

void CallLedger::set_waiting_for_person(std::uint64_t number, bool waiting) {
  const auto entry = pending_.find(number);
  if (entry == pending_.end() || entry->second.waiting_for_person == waiting) return;
  entry->second.waiting_for_person = waiting;
  waiting_for_person_ = waiting ? waiting_for_person_ + 1 : waiting_for_person_ - 1;
}

void CallLedger::set_deadline(std::uint64_t number, Time deadline) {
  if (const auto entry = pending_.find(number); entry != pending_.end()) entry->second.deadline = deadline;
}

std::optional<Time> CallLedger::sole_deadline() const {
  return pending_.size() == 1 ? pending_.begin()->second.deadline : std::nullopt;
}

}  // namespace toolcell::cells
