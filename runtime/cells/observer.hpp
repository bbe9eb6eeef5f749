#pragma once

#include <stop_token>
#include <utility>

#include <toolcell/cell.hpp>

#include "async/clock.hpp"
#include "async/completion.hpp"

namespace toolcell::cells {

/// One `exec`, `wait` or `terminate` that has not been answered yet.
struct Observer {
  /// Is set at once when the request is cancelled, on whichever thread that happens.
  std::stop_token cancelled{};
  ObserveOptions options{};
  Completion<Observed> completion;
  Time arrived = Clock::now();

  void answer(Observation seen, boost::system::error_code error = {}) && {
    seen.elapsed = since(arrived);
    std::move(completion).complete(error, std::move(seen));
  }
};

}  // namespace toolcell::cells
