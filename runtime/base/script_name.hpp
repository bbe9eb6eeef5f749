#pragma once

#include <string>
#include <string_view>

namespace toolcell {

/// The key of a tool in `tools`: each character that cannot stand in an ASCII identifier becomes `_`.
std::string script_name(std::string_view name);

/// `<namespace>__<name>`, or the bare name if there is no namespace. The `__` is left out next to an underscore.
std::string qualified_name(std::string_view name_space, std::string_view name);

}  // namespace toolcell
