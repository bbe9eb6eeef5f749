#pragma once

// How a broken limit is worded, by a cell or by the host.

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/messages.hpp"

namespace toolcell::protocol {

/// "64 MiB" or "1000 bytes".
std::string bytes_text(std::size_t bytes);

/// "30 s" or "250 ms".
std::string time_text(std::chrono::milliseconds time);

/// "<what> exceeded the limit of <amount> (limits.<member>)".
std::string over_limit(std::string_view what, std::string_view amount, std::string_view member);

/// Why `json` may not cross between script and host, if it may not. `what` names it: "the result".
std::optional<std::string> value_refusal(std::string_view what, std::string_view json, const ScriptLimits& limits);

}  // namespace toolcell::protocol
