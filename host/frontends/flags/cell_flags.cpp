#include "flags/cell_flags.hpp"

#include <algorithm>
#include <cctype>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "flags/cell_options.hpp"

namespace toolcell {
namespace {

using Kind = settings::OptionValue::Kind;

std::string variable_of(std::string_view flag) {
  std::string variable = concat("TOOLCELL_", flag.substr(2));
  std::ranges::transform(variable, variable.begin(), [](unsigned char letter) {
    return letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  });
  return variable;
}

/// `label` is what an error calls the flag.
CLI::Option* add_flag(CLI::App& app, const settings::Option& option, const std::string& label) {
  const std::string flag(option.flag);
  const std::string help(option.help);
  // The check is in the callback because CLI11 silently drops a variable that a validator refuses.
  const auto set = [label, value = option.value](const Json& given) {
    try {
      value.set(value.kind == Kind::json ? parse_json(given.get<std::string>(), hand_written) : given);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(label, error.what());
    }
  };
  if (option.value.kind == Kind::toggle)
    return app.add_flag_callback(flag, [set, on = !flag.starts_with("--no-")] { set(on); }, help);
  CLI::Option* added = option.value.kind == Kind::list
                           ? app.add_option_function<std::vector<std::string>>(flag, set, help)->allow_extra_args(false)
                           : app.add_option_function<std::string>(flag, set, help);
  return added->type_name(option.value.placeholder)->default_str(option.value.shown_default);
}

void add_flag_and_variable(CLI::App& app, const settings::Option& option) {
  const std::string variable = variable_of(option.flag);
  add_flag(app, option, concat(option.flag, " (", variable, ')'))->envname(variable)->group("Cells");
}

}  // namespace

void add_flags(CLI::App& app, const settings::OptionTable& table, const std::string& group) {
  for (const settings::Option& option : table) {
    if (!option.flag.empty()) add_flag(app, option, std::string(option.flag))->group(group);
  }
}

void add_cell_flags(CLI::App& app, CellSettings& cells) {
  for (const settings::Option& option : settings::cell_options(cells)) add_flag_and_variable(app, option);
}

void add_memory_budget_flag(CLI::App& app, std::size_t& bytes) {
  settings::OptionValue value = settings::mebibytes(bytes, {.least = double{least_memory_bytes} / mebibyte});
  value.shown_default.clear();
  add_flag_and_variable(app, {.flag = "--memory-budget-mib",
                              .value = std::move(value),
                              .help = "Memory of all cells together; by default 3/4 of the machine's or container's"});
}

}  // namespace toolcell
