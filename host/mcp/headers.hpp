#pragma once

// HTTP headers, and the arguments that a tool asks to have repeated in them.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <toolcell/json.hpp>

namespace toolcell::mcp {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// Whether `text` can be the name of a header.
bool is_token(std::string_view text);

std::string lower_case(std::string text);

/// A property that is marked with `x-mcp-header`.
struct MirroredArgument {
  std::vector<std::string> path{};
  std::string header{};
};

/// Throws std::invalid_argument if a mark breaks the protocol's rules, and the tool must not be used.
std::vector<MirroredArgument> mirrored_arguments(const Json& input_schema);

/// A header for each of them that has a value.
Headers mirror(const std::vector<MirroredArgument>& mirrored, const Json& arguments);

}  // namespace toolcell::mcp
