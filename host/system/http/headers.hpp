#pragma once

// HTTP headers, for clients and servers alike.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace toolcell::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// Whether `text` can be the name of a header.
bool is_token(std::string_view text);

/// Compares as HTTP compares the names of headers, hosts and media types.
bool equal_ignoring_case(std::string_view one, std::string_view other);

/// `name` is in any case. The values of a repeated header are joined by commas.
std::optional<std::string> find_header(const Headers& headers, std::string_view name);

/// The `Content-Type` in lower case and without its parameters, or empty.
std::string media_type(const Headers& headers);

}  // namespace toolcell::http
