#include "process/variables.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/concat.hpp"

namespace toolcell::process {

Variables harness_variables() {
  Variables variables;
  for (char** entry = environ; entry && *entry; ++entry) add_variable(variables, *entry);
  return variables;
}

void add_variable(Variables& variables, std::string_view entry) {
  const auto equals = entry.find('=');
  if (equals != 0 && equals != std::string_view::npos) {
    variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
}

std::string value_of(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

std::vector<std::string> entries_of(const Variables& variables) {
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(concat(name, '=', value));
  return entries;
}

std::vector<std::string> split(std::string_view list, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start < list.size();) {
    const auto end = std::min(list.find(separator, start), list.size());
    if (end > start) pieces.emplace_back(list.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

}  // namespace toolcell::process
