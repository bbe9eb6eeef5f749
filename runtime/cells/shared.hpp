#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <toolcell/cell.hpp>

#include "cells/call_ids.hpp"
#include "cells/cell_account.hpp"
#include "cells/kept_results.hpp"
#include "cells/memory_budget.hpp"
#include "cells/store.hpp"
#include "cells/worker_pool.hpp"

namespace toolcell::cells {

class Cell;

/// Where a call's answer goes.
struct CallOrigin {
  std::weak_ptr<Cell> cell;
  std::uint64_t number = 0;
  std::shared_ptr<const CellAccount> account{};
};

/// What all the cells of a runtime share. Only `on_diagnostic` and `calls` may be used off the strand.
struct RuntimeShared {
  boost::asio::any_io_executor strand;
  DiagnosticHandler on_diagnostic;
  std::size_t max_live_cells = 0;
  std::size_t live_cells = 0;
  /// These two are null once the runtime has stopped, which is after all its sessions have closed.
  std::unique_ptr<WorkerPool> workers{};
  std::unique_ptr<MemoryBudget> memory{};
  PendingCalls<CallOrigin> calls{};
};

/// What all the cells of a session share.
struct SessionShared {
  std::shared_ptr<RuntimeShared> runtime;
  std::string id;
  CellSettings settings;
  Store store{settings.limits};
  KeptResults kept{settings.limits.kept_bytes};
  /// Only for the strand.
  std::size_t running_cells = 0;

  protocol::CellProfile profile() const {
    return {settings.limits.memory_bytes, static_cast<std::uint64_t>(bounded(settings.limits.cpu_time).count()),
            settings.time_zone, settings.locale, settings.lenient};
  }
};

}  // namespace toolcell::cells
