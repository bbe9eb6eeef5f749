#include "cli/progress.hpp"

#include <array>
#include <cmath>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "cli/console.hpp"

namespace toolcell::cli {
namespace {

/// A script that ends within this time shows no status line.
constexpr std::chrono::milliseconds quiet_time{500};
constexpr std::size_t calls_named = 3;
constexpr std::size_t argument_bytes_in_status = 40;

std::string label_of(const CallStarted& call) {
  return printable(concat(call.tool, '(', abridged(call.arguments.text(), argument_bytes_in_status), ')'));
}

std::string state_in(const McpProgress& report) {
  const double share = report.total.value_or(0) > 0 ? report.progress / report.total.value_or(1) : -1;
  std::string state = share >= 0 && share <= 1 ? concat(' ', std::lround(100 * share), '%') : "";
  if (!report.message.empty()) state += concat(' ', printable(utf8_head(report.message, argument_bytes_in_status)));
  return state;
}

std::string seconds_since(Progress::Time start, Progress::Time now) {
  return concat(std::chrono::floor<std::chrono::seconds>(now - start).count(), 's');
}

}  // namespace

void Progress::observe(const Event& event) {
  if (std::holds_alternative<CellStarted>(event.body)) cell_started_ = event.time;
  if (std::holds_alternative<CellEnded>(event.body)) cell_started_.reset();
  if (const auto* call = std::get_if<CallStarted>(&event.body)) {
    by_id_[event.call_id] = calls_.insert(calls_.end(), {label_of(*call), event.time});
  }
  if (std::holds_alternative<CallEnded>(event.body)) {
    if (const auto entry = by_id_.extract(event.call_id)) calls_.erase(entry.mapped());
  }
}

void Progress::observe(const McpProgress& report) {
  if (const auto entry = by_id_.find(report.call.call_id); entry != by_id_.end())
    entry->second->state = state_in(report);
}

std::string Progress::line(Time now) const {
  if (!cell_started_ || now - *cell_started_ < quiet_time) return {};
  std::string line = concat("running for ", seconds_since(*cell_started_, now));
  std::size_t named = 0;
  for (auto call = calls_.begin(); call != calls_.end() && named < calls_named; ++call, ++named) {
    line += concat(named == 0 ? ": " : ", ", call->label, ' ', seconds_since(call->started, now), call->state);
  }
  if (calls_.size() > named) line += concat(" and ", calls_.size() - named, " more");
  return line;
}

std::string plan_text(const PlanUpdated& plan) {
  constexpr std::array marks = {"  [ ] ", "  [>] ", "  [x] "};
  std::string text = concat("Plan", plan.explanation.empty() ? "" : ": ", printable(plan.explanation), '\n');
  for (const PlanStep& step : plan.steps)
    text += concat(marks.at(static_cast<std::size_t>(step.state)), printable(step.step), '\n');
  return text;
}

}  // namespace toolcell::cli
