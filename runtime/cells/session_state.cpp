#include "cells/session_state.hpp"

#include <algorithm>
#include <charconv>

#include "base/concat.hpp"
#include "base/helper_check.hpp"
#include "base/random.hpp"
#include "base/utf8.hpp"
#include "cells/cell.hpp"
#include "cells/output_budget.hpp"
#include "protocol/limit_text.hpp"

namespace toolcell::cells {
namespace {

constexpr std::size_t remembered_endings = 64;

Observation refusal(Cause cause, std::string error) {
  return {.status = Status::refused, .cause = cause, .error = std::move(error)};
}

/// 0, which no cell has, unless `cell_id` is a number exactly as we write it.
std::uint64_t number_of(const std::string& cell_id) {
  std::uint64_t number = 0;
  std::from_chars(cell_id.data(), cell_id.data() + cell_id.size(), number);
  return std::to_string(number) == cell_id ? number : 0;
}

}  // namespace

SessionState::SessionState(std::shared_ptr<RuntimeShared> runtime, CellSettings settings)
    : shared_(new SessionShared{std::move(runtime), "sess_" + random_hex(32), std::move(settings)}) {}

std::optional<Observation> SessionState::refusal_of(const CellRequest& request) const {
  const Limits& limits = shared_->settings.limits;
  const RuntimeShared& runtime = *shared_->runtime;
  if (closed_) return refusal(Cause::session_closed, "the session is closed");
  if (request.source.size() > limits.source_bytes) {
    return refusal(Cause::limit,
                   protocol::over_limit("the source", protocol::bytes_text(limits.source_bytes), "source_bytes"));
  }
  if (cells_.size() >= limits.live_cells) {
    return refusal(Cause::limit,
                   concat(protocol::over_limit("another cell", concat(limits.live_cells, " live cells"), "live_cells"),
                          ". Wait for or terminate one of these: ", live_ids()));
  }
  if (runtime.live_cells >= runtime.max_live_cells) {
    return refusal(Cause::limit,
                   concat("another cell exceeded the limit of ", runtime.max_live_cells,
                          " live cells in all sessions (max_live_cells). This session has: ", live_ids()));
  }
  if (const auto full = runtime.memory->refusal(/*session_is_idle=*/shared_->running_cells == 0))
    return refusal(Cause::limit, concat(*full, ". This session has: ", live_ids()));
  return std::nullopt;
}

void SessionState::exec(CellRequest request, Observer observer) {
  if (std::optional<Observation> refused = refusal_of(request)) {
    std::move(observer).answer(std::move(*refused));
    return;
  }
  const std::uint64_t number = cells_started_ + 1;
  const auto cell = std::make_shared<Cell>(shared_, std::to_string(number),
                                           request.observe.max_output_tokens.has_value(), std::move(request.hooks),
                                           [this, number](std::string how) { forget(number, std::move(how)); });
  try {
    cell->start(std::move(request.source), std::move(request.tools), std::move(request.steering));
  } catch (const HelperChanged& change) {
    std::move(observer).answer(refusal(Cause::limit, change.what()));
    return;
  } catch (const std::exception& shortage) {
    std::move(observer).answer(refusal(Cause::limit, concat("the system has no room for another cell (",
                                                            shortage.what(), "). This session has: ", live_ids())));
    return;
  }
  cells_started_ = number;
  cells_.emplace(number, cell);
  ++shared_->runtime->live_cells;
  cell->observe_first(std::move(observer));
}

void SessionState::forget(std::uint64_t number, std::string how) {
  cells_.erase(number);
  --shared_->runtime->live_cells;
  if (endings_.size() == remembered_endings) endings_.pop_front();
  endings_.emplace_back(std::to_string(number), std::move(how));
}

void SessionState::wait(const std::string& cell_id, Observer observer) {
  if (const std::shared_ptr<Cell> cell = find(cell_id)) {
    cell->observe_again(std::move(observer));
  } else {
    Observation seen = not_found(cell_id, observer.options);
    std::move(observer).answer(std::move(seen));
  }
}

void SessionState::terminate(const std::string& cell_id, Observer observer) {
  if (const std::shared_ptr<Cell> cell = find(cell_id)) {
    cell->terminate(std::move(observer));
  } else {
    wait(cell_id, std::move(observer));
  }
}

Observation SessionState::not_found(const std::string& cell_id, const ObserveOptions& options) const {
  if (closed_) return refusal(Cause::session_closed, "the session is closed");
  const std::string shown = repair_utf8(std::string(utf8_head(cell_id, 256)));
  Observation seen{.status = Status::failed,
                   .cause = Cause::unknown_cell,
                   .cell_id = shown,
                   .error = concat("exec cell ", shown, " not found"),
                   .budgeted = options.max_output_tokens.has_value()};
  if (seen.budgeted)
    seen.items = to_items({HeldText{.text = script_error_text(seen.error)}}, options.max_output_tokens);

  const auto ending = std::ranges::find(endings_, cell_id, &std::pair<std::string, std::string>::first);
  const std::uint64_t number = number_of(cell_id);
  if (ending != endings_.end()) {
    seen.notes.push_back(
        concat("Cell ", cell_id, " has already ended (", ending->second, "), and has nothing more to give."));
  } else if (number > 0 && number <= cells_started_) {
    seen.notes.push_back(concat("Cell ", cell_id, " ended long ago."));
  } else {
    seen.notes.push_back(concat("No cell has had this id. Live cells: ", live_ids(), '.'));
  }
  return seen;
}

void SessionState::abandon_cancelled() {
  for (const auto& cell : live_cells()) cell->abandon_if_cancelled();
}

void SessionState::yield_now(const std::string& cell_id) {
  if (const std::shared_ptr<Cell> cell = find(cell_id)) cell->yield_now();
}

void SessionState::deliver(const std::string& cell_id, std::vector<Delivery> deliveries) {
  const std::shared_ptr<Cell> cell = find(cell_id);
  if (!cell) return;
  for (Delivery& delivery : deliveries) cell->deliver(std::move(delivery));
}

std::vector<CellInfo> SessionState::list() const {
  std::vector<CellInfo> infos;
  infos.reserve(cells_.size());
  for (const auto& [number, cell] : cells_) infos.push_back(cell->info());
  return infos;
}

void SessionState::interrupt() {
  for (const auto& cell : live_cells()) cell->interrupt();
}

void SessionState::close() {
  closed_ = true;
  for (const auto& cell : live_cells()) cell->discard();
}

std::shared_ptr<Cell> SessionState::find(const std::string& cell_id) const {
  const auto entry = cells_.find(number_of(cell_id));
  return entry == cells_.end() ? nullptr : entry->second;
}

std::vector<std::shared_ptr<Cell>> SessionState::live_cells() const {
  std::vector<std::shared_ptr<Cell>> cells;
  cells.reserve(cells_.size());
  for (const auto& [number, cell] : cells_) cells.push_back(cell);
  return cells;
}

std::string SessionState::live_ids() const {
  std::vector<std::string> ids;
  ids.reserve(cells_.size());
  for (const auto& [number, cell] : cells_) ids.push_back(std::to_string(number));
  return ids.empty() ? "none" : join(ids, ", ");
}

}  // namespace toolcell::cells
