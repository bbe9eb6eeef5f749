#pragma once

/// The codes of `toolcell.error` that only the line protocol has. A line is refused by throwing a ToolError with its
/// code; any other exception stands for `bad_line`.
namespace toolcell::lines::line_error {

inline constexpr const char* bad_line = "bad_line";
inline constexpr const char* unknown_session = "unknown_session";
inline constexpr const char* session_exists = "session_exists";
inline constexpr const char* repeated_request = "repeated_request";

}  // namespace toolcell::lines::line_error
