#pragma once

/// The values of ToolError::code that toolcell itself gives to any tool's call. A script sees them as `error.code`.
/// Patches, containers, images and MCP servers have further codes, in their own headers.
namespace toolcell::call_error {

// The tool did not run.

inline constexpr const char* unknown_tool = "unknown_tool";
inline constexpr const char* invalid_arguments = "invalid_arguments";
/// The tool's Callers exclude this kind of caller.
inline constexpr const char* caller_not_allowed = "caller_not_allowed";
/// The policy forbids the call.
inline constexpr const char* denied = "denied";
/// The call needed an approval, and did not get it.
inline constexpr const char* rejected = "rejected";
/// The tool is client-owned, and no client is there to run it.
inline constexpr const char* not_runnable = "not_runnable";

// The tool ran.

/// It threw something that has no code.
inline constexpr const char* tool_failed = "tool_failed";
/// Its result is not JSON, or does not fit its schema.
inline constexpr const char* invalid_result = "invalid_result";

// The tool may or may not have run.

/// The call or its result is over one of the Limits.
inline constexpr const char* limit = "limit";
inline constexpr const char* cancelled = "cancelled";
/// A program was cut off during the call, and has been resumed.
inline constexpr const char* outcome_unknown = "outcome_unknown";

}  // namespace toolcell::call_error
