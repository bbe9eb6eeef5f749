#pragma once

#include <cstddef>
#include <string>

#include <toolcell/cell.hpp>

#include "flags/option.hpp"

namespace CLI {
class App;
}

namespace toolcell {

/// Adds the flag of each row that has one, under the heading `group` in the help.
void add_flags(CLI::App& app, const settings::OptionTable& table, const std::string& group = "Options");

/// Adds the flags of settings::cell_options. Each is also an environment variable, such as TOOLCELL_CPU_SECONDS for
/// --cpu-seconds; the flag wins. `cells` gives the defaults and takes the values, so it must outlive the parsing.
void add_cell_flags(CLI::App& app, CellSettings& cells);

/// Adds --memory-budget-mib, which is a variable too. `bytes` is as RuntimeOptions::memory_budget_bytes.
void add_memory_budget_flag(CLI::App& app, std::size_t& bytes);

}  // namespace toolcell
