#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cells/kept_results.hpp"

namespace toolcell::cells {

/// The commands that a script has left running without printing their ids, which the model could then never poll. It
/// goes by the results of `exec_command` and `write_stdin`, so it works whoever runs those tools.
class RunningCommands {
 public:
  void call_ended(const KeptCall& call);
  void printed(std::string_view text);

  /// Empty if there are none.
  std::string note() const;

 private:
  std::vector<std::string> session_ids_;
};

}  // namespace toolcell::cells
