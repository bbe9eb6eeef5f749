#pragma once

// The arguments that a tool asks to have repeated in HTTP headers.

#include <optional>
#include <string>
#include <vector>

#include <toolcell/json.hpp>

#include "mcp_wire/headers.hpp"

namespace toolcell::mcp {

/// A property that is marked with `x-mcp-header`.
struct MirroredArgument {
  std::vector<std::string> path{};
  std::string header{};

  /// What the header must say, before it is encoded. Nothing if the argument has no value that a header can carry.
  std::optional<std::string> text_in(const Json& arguments) const;
};

/// Throws std::invalid_argument if a mark breaks the protocol's rules, and the tool must not be used.
std::vector<MirroredArgument> mirrored_arguments(const Json& input_schema);

/// A header for each of them that has a value.
Headers mirror(const std::vector<MirroredArgument>& mirrored, const Json& arguments);

}  // namespace toolcell::mcp
