#include "mcp_wire/mirroring.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "mcp_wire/protocol.hpp"

namespace toolcell::mcp {
namespace {

constexpr const char* mark = "x-mcp-header";
constexpr std::size_t shown_bytes = 100;
// Keywords whose values are data, and those whose keys are names. In neither is "x-mcp-header" a mark.
constexpr auto data_keywords = std::to_array<std::string_view>({"const", "default", "enum", "examples"});
constexpr auto map_keywords =
    std::to_array<std::string_view>({"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"});

bool is_one_of(std::string_view keyword, const auto& keywords) { return std::ranges::count(keywords, keyword) > 0; }

bool can_be_mirrored(const Json& type) {
  const auto is_plain = [](const Json& one) { return one == "string" || one == "boolean" || one == "integer"; };
  const auto is_plain_or_null = [&](const Json& one) { return is_plain(one) || one == "null"; };
  if (!type.is_array()) return is_plain(type);
  return std::ranges::any_of(type, is_plain) && std::ranges::all_of(type, is_plain_or_null);
}

class MarkFinder {
 public:
  std::vector<MirroredArgument> find(const Json& schema) && {
    visit(schema, true);
    return std::move(found_);
  }

 private:
  /// `reachable` says whether only `properties` lead here.
  void visit(const Json& schema, bool reachable) {
    for (const Json& element : elements_of(schema)) visit(element, false);
    for (const auto& [keyword, value] : members_of(schema)) {
      if (keyword == mark) {
        add(value, field(schema, "type"), reachable && !path_.empty());
      } else if (is_one_of(keyword, map_keywords)) {
        for (const auto& [name, member] : members_of(value)) {
          path_.push_back(name);
          visit(member, reachable && keyword == "properties");
          path_.pop_back();
        }
      } else if (!is_one_of(keyword, data_keywords)) {
        visit(value, false);
      }
    }
  }

  void add(const Json& given, const Json& type, bool reachable) {
    const auto refuse = [&](const char* problem) {
      throw std::invalid_argument(
          concat("its ", mark, ' ', abridged(JsonText(given).text(), shown_bytes), ' ', problem));
    };
    const std::string name(text_of(given));
    if (!http::is_token(name)) refuse("cannot be the name of a header");
    if (!reachable) refuse("is not on a property that is reached through `properties` alone");
    if (!can_be_mirrored(type)) refuse("is not on a string, boolean or integer");
    if (!names_.insert(lower_case(name)).second) refuse("is used twice");
    found_.push_back({path_, header_name::parameter_prefix + name});
  }

  std::vector<std::string> path_;
  std::set<std::string> names_;
  std::vector<MirroredArgument> found_;
};

}  // namespace

std::vector<MirroredArgument> mirrored_arguments(const Json& input_schema) { return MarkFinder().find(input_schema); }

std::optional<std::string> MirroredArgument::text_in(const Json& arguments) const {
  const Json* value = &arguments;
  for (const std::string& name : path) value = &field(*value, name);
  if (value->is_string()) return value->get<std::string>();
  if (value->is_boolean() || value->is_number()) return JsonText(*value).release();
  return std::nullopt;
}

Headers mirror(const std::vector<MirroredArgument>& mirrored, const Json& arguments) {
  Headers headers;
  for (const MirroredArgument& argument : mirrored) {
    if (const auto text = argument.text_in(arguments))
      headers.emplace_back(argument.header, encode_header_value(*text));
  }
  return headers;
}

}  // namespace toolcell::mcp
