#pragma once

/// The `code` of a `toolcell.error` item from an ItemSession. Those about a program may also have a code of
/// toolcell::program_error.
namespace toolcell::item_error {

/// An item lacks a field that it needs. A call that it was meant to answer stays open.
inline constexpr const char* bad_item = "bad_item";
/// A reply to nothing that the session has asked.
inline constexpr const char* unknown_call = "unknown_call";
/// A reply to a request that has been answered or cancelled.
inline constexpr const char* call_ended = "call_ended";
/// The same call or program again, or a new call with the id of an open one. It is not run.
inline constexpr const char* repeated_call = "repeated_call";
/// A step or an acknowledgement for a program that the session does not have.
inline constexpr const char* unknown_program = "unknown_program";
inline constexpr const char* session_closed = "session_closed";
/// One of the session's tables is full. The message says which.
inline constexpr const char* limit = "limit";

}  // namespace toolcell::item_error
