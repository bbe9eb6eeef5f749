#pragma once

// How `Mcp-Name` and `Mcp-Param-…` carry text that a header cannot.

#include <optional>
#include <string>
#include <string_view>

#include "http/headers.hpp"

namespace toolcell::mcp {

using http::Headers;

/// `text` as it is, or as `=?base64?…?=` if it has more than printable ASCII, has a space at either end, or looks
/// encoded already.
std::string encode_header_value(std::string_view text);

/// The reverse, or nothing if what is marked as Base64 is not.
std::optional<std::string> decode_header_value(std::string_view value);

}  // namespace toolcell::mcp
