#pragma once

#include <functional>
#include <memory>

#include <toolcell/items.hpp>

#include "items/desk.hpp"
#include "items/program_tools.hpp"

namespace toolcell::responses {

/// What the calls and programs of one ItemSession work with. It outlives them, and is used on the host's strand.
struct Workplace {
  std::shared_ptr<dispatch::SessionCore> core;
  CellSettings settings;
  ProgramReach reach;
  decltype(ItemOptions::container_shell) container_shell;
  Desk desk;
  /// Sends an item to the harness. Returns false if the harness failed to take it, or an earlier one.
  std::function<bool(Json item)> emit;
};

}  // namespace toolcell::responses
