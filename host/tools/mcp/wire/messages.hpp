#pragma once

// JSON-RPC 2.0 messages.

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

namespace toolcell::mcp {

/// Parses a message, with U+FFFD for whatever in its strings is not Unicode. Throws std::invalid_argument.
Json parse_message(std::string_view text);
/// The same, with null for what is not JSON.
Json message_or_null(std::string_view text);

/// A message from a server.
struct Received {
  Json message{};
  /// If the message's result is an object, this may have it as valid JSON text, and `message` then has `{}` there.
  std::string result{};
};

/// Like parse_message(), but builds no tree of a result, which may be large and is often only passed on.
Received parse_around_result(std::string_view text);

/// The name and version of toolcell, as a client or a server.
Json implementation();

enum class MessageKind { request, notification, response, invalid };

/// A request has a string `method` and an `id` that is a string or an integer; a notification has no `id`. A response
/// has either `result` or `error`. Takes any value.
MessageKind kind_of(const Json& message);

// A null `params` or `data` is left out.

Json request_message(Json id, std::string_view method, Json params);
Json notification_message(std::string_view method, Json params);
Json result_message(Json id, Json result);
Json error_message(Json id, int code, std::string_view text, Json data);

}  // namespace toolcell::mcp
