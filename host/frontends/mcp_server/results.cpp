#include "mcp_server/results.hpp"

#include <string>

#include <nlohmann/json.hpp>

#include "base/concat.hpp"

namespace toolcell::mcp_server {
namespace {

constexpr std::string_view first_version_with_audio = "2025-03-26";

bool is_base64_digit(char each) {
  return (each >= 'A' && each <= 'Z') || (each >= 'a' && each <= 'z') || (each >= '0' && each <= '9') || each == '+' ||
         each == '/';
}

/// `text` without white space and with its padding, or empty if it is not Base64.
std::string tidy_base64(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char each) { return each == ' ' || each == '\t' || each == '\r' || each == '\n'; });
  digits.erase(digits.find_last_not_of('=') + 1);
  if (digits.size() % 4 == 1 || !std::ranges::all_of(digits, is_base64_digit)) return {};
  return digits.append((4 - digits.size() % 4) % 4, '=');
}

/// A script can put anything after `data:`, and clients throw away a whole result for one block that is not Base64.
Json media_block(std::string_view type, std::string_view url) {
  const std::size_t comma = url.find(',');
  const std::string_view head = url.substr(0, comma).substr(url.find(':') + 1);
  const bool is_encoded = comma != std::string_view::npos && head.ends_with(";base64");
  std::string data = is_encoded ? tidy_base64(url.substr(comma + 1)) : "";
  if (data.empty()) return text_block(concat("[toolcell] The ", type, " here was left out: its URL is not Base64."));
  return {{"type", type}, {"mimeType", head.substr(0, head.find(';'))}, {"data", std::move(data)}};
}

Json block_of(const OutputItem& item, std::string_view version) {
  if (item.kind == ItemKind::text) return text_block(item.content);
  if (item.kind == ItemKind::image) return media_block("image", item.content);
  if (version >= first_version_with_audio) return media_block("audio", item.content);
  return text_block(concat("[toolcell] The audio here was left out: MCP ", version, " cannot carry it."));
}

}  // namespace

Json text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

Json error_result(std::string_view text) { return {{"content", Json::array({text_block(text)})}, {"isError", true}}; }

Json observation_result(const Observation& seen, std::string_view version) {
  Json result{{"content", Json::array()}, {"isError", seen.status == Status::failed || seen.status == Status::refused}};
  result["_meta"] = {{"toolcell/status", to_string(seen.status)}, {"toolcell/cellId", seen.cell_id}};
  // Growing copies the members, so there is room for what is added later before the content goes in.
  result.get_ref<Json::object_t&>().reserve(4);
  Json& content = result["content"];
  for (const OutputItem& item : seen.to_model_items()) content.push_back(block_of(item, version));
  return result;
}

}  // namespace toolcell::mcp_server
