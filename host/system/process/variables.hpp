#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace toolcell::process {

using Variables = std::map<std::string, std::string>;

Variables harness_variables();

/// Adds `NAME=value`, unless it has no name or the name is there already.
void add_variable(Variables& variables, std::string_view entry);

/// The value, or nothing if there is none.
std::string value_of(const Variables& variables, const std::string& name);

/// The form that a Plan takes.
std::vector<std::string> entries_of(const Variables& variables);

/// The pieces of a list such as PATH, without the empty ones.
std::vector<std::string> split(std::string_view list, char separator);

}  // namespace toolcell::process
