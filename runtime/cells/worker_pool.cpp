#include "cells/worker_pool.hpp"

#include <algorithm>
#include <utility>

#include "base/concat.hpp"
#include "base/helper_program.hpp"

namespace toolcell::cells {
namespace {

/// A template's forks share its hash seed and address layout, so it is replaced after this many.
constexpr std::uint64_t forks_per_template = 2000;

/// Sessions with different limits need different spares. Those of this many profiles are kept.
constexpr std::size_t profiles_with_spares = 4;

/// Most scripts are done by then, and forking sooner would take a core from them.
constexpr std::chrono::milliseconds refill_delay{2};

auto having(const protocol::CellProfile& profile) {
  return [&profile](const std::unique_ptr<Worker>& worker) { return worker->profile() == profile; };
}

}  // namespace

WorkerPool::WorkerPool(const boost::asio::any_io_executor& executor, const RuntimeOptions& options,
                       DiagnosticHandler on_diagnostic)
    : executor_(executor),
      program_(find_helper_program("toolcell-worker", options.helper_dir)),
      wanted_spares_(options.spares),
      on_diagnostic_(std::move(on_diagnostic)),
      template_(std::make_shared<TemplateProcess>(executor, program_, on_diagnostic_)),
      refill_alarm_(executor, [this] { refill(); }) {
  if (options.on_start_failure) {
    template_->on_start_failure(options.on_start_failure);
  } else {
    template_->wait_until_ready();
  }
}

std::unique_ptr<Worker> WorkerPool::take(const protocol::CellProfile& profile) {
  std::erase_if(spares_, [](const auto& spare) { return spare->end().has_value(); });
  std::unique_ptr<Worker> worker;
  if (const auto spare = std::ranges::find_if(spares_, having(profile)); spare != spares_.end()) {
    worker = std::move(*spare);
    spares_.erase(spare);
  } else {
    worker = fork(profile);
  }

  if (std::ranges::any_of(spares_, having(profile))) {
    expected_ = profile;
    refill_alarm_.set(Clock::now() + refill_delay);
  } else {
    expect(profile);
  }
  return worker;
}

void WorkerPool::expect(const protocol::CellProfile& profile) {
  expected_ = profile;
  refill();
}

void WorkerPool::load_stripper() {
  if (template_->lost() || template_->has_stripper()) return;
  template_->load_stripper();
  spares_.clear();
  refill();
}

std::unique_ptr<Worker> WorkerPool::fork(const protocol::CellProfile& profile) {
  if (template_->lost() || template_->forks() >= forks_per_template) replace_template();
  return template_->fork(profile);
}

void WorkerPool::replace_template() {
  const std::optional<TemplateLost> lost = template_->lost();
  try {
    template_ = std::make_shared<TemplateProcess>(executor_, program_, on_diagnostic_);
  } catch (const std::runtime_error& error) {
    if (lost && !std::exchange(cannot_replace_template_, true))
      on_diagnostic_({concat(lost->reason, "; another cannot be started: ", error.what())});
    throw;
  }
  cannot_replace_template_ = false;
  if (lost) on_diagnostic_({concat(lost->reason, "; starting another")});
}

void WorkerPool::refill() {
  try {
    while (std::cmp_less(std::ranges::count_if(spares_, having(expected_)), wanted_spares_)) {
      // A template that is starting would make all its forks at once, and the first script would wait for a core.
      if (template_->is_starting() && template_->forks() > 0) {
        refill_alarm_.set(Clock::now() + refill_delay);
        break;
      }
      spares_.push_back(fork(expected_));
    }
    short_of_spares_ = false;
  } catch (const std::runtime_error& error) {
    // Cells can do without spares. If the shortage lasts, the next cell is refused with its reason.
    if (!std::exchange(short_of_spares_, true)) on_diagnostic_({concat("cannot make a spare cell: ", error.what())});
    return;
  }
  while (spares_.size() > wanted_spares_ * profiles_with_spares) spares_.pop_front();
}

}  // namespace toolcell::cells
