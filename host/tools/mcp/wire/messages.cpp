#include "mcp_wire/messages.hpp"

#include <stdexcept>
#include <utility>

#include "base/json_check.hpp"
#include "base/json_text_scan.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace toolcell::mcp {
namespace {

Json envelope() {
  Json message = Json::object();
  // Growing copies the members, and one of them may be large.
  message.get_ref<Json::object_t&>().reserve(4);
  message["jsonrpc"] = "2.0";
  return message;
}

/// Programs in JavaScript that cut a string between two surrogates are common enough.
std::string with_valid_strings(std::string_view text) {
  std::string repaired = repair_utf8(std::string(text));
  replace_lone_surrogate_escapes(repaired);
  return repaired;
}

}  // namespace

Json parse_message(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const std::invalid_argument&) {
    return parse_json(with_valid_strings(text));
  }
}

Received parse_around_result(std::string_view text) {
  const bool is_batch = trimmed(without_bom(text)).starts_with('[');
  const std::string_view found = is_batch ? std::string_view() : member_text(text, "result");
  if (!found.starts_with('{')) return {parse_message(text)};
  const std::size_t max_depth = JsonSyntax().max_depth;
  std::string result(found);
  if (json_fault(result, max_depth)) {
    result = with_valid_strings(result);
    if (const auto fault = json_fault(result, max_depth)) throw std::invalid_argument(*fault + " of the result");
  }
  return {parse_message(with_part_replaced(text, found, "{}")), std::move(result)};
}

Json message_or_null(std::string_view text) {
  try {
    return parse_message(text);
  } catch (const std::invalid_argument&) {
    return nullptr;
  }
}

Json implementation() { return {{"name", "toolcell"}, {"version", TOOLCELL_VERSION}}; }

MessageKind kind_of(const Json& message) {
  const auto version = message.find("jsonrpc");
  if (version == message.end() || *version != "2.0") return MessageKind::invalid;
  const auto method = message.find("method");
  if (method == message.end())
    return message.contains("result") != message.contains("error") ? MessageKind::response : MessageKind::invalid;
  if (!method->is_string()) return MessageKind::invalid;
  const auto id = message.find("id");
  if (id == message.end()) return MessageKind::notification;
  return id->is_string() || id->is_number_integer() ? MessageKind::request : MessageKind::invalid;
}

Json request_message(Json id, std::string_view method, Json params) {
  Json message = notification_message(method, std::move(params));
  message["id"] = std::move(id);
  return message;
}

Json notification_message(std::string_view method, Json params) {
  Json message = envelope();
  message["method"] = method;
  if (!params.is_null()) message["params"] = std::move(params);
  return message;
}

Json result_message(Json id, Json result) {
  Json message = envelope();
  message["id"] = std::move(id);
  message["result"] = std::move(result);
  return message;
}

Json error_message(Json id, int code, std::string_view text, Json data) {
  Json message = envelope();
  message["id"] = std::move(id);
  Json& error = message["error"] = {{"code", code}, {"message", text}};
  if (!data.is_null()) error["data"] = std::move(data);
  return message;
}

}  // namespace toolcell::mcp
