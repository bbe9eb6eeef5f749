#pragma once

#include <string>

#include <toolcell/cell.hpp>

namespace toolcell::dispatch {

/// What a model passed to `wait`, taken apart.
struct WaitInput {
  std::string cell_id{};
  bool terminate = false;
  ObserveOptions options{};
};

/// Throws std::invalid_argument with a message for the model.
WaitInput read_wait_input(const Json& arguments);

}  // namespace toolcell::dispatch
