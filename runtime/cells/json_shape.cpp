#include "cells/json_shape.hpp"

#include <algorithm>
#include <charconv>

#include <toolcell/json.hpp>

#include "base/concat.hpp"
#include "base/json_check.hpp"
#include "base/json_text_scan.hpp"
#include "base/text.hpp"
#include "source/tokens.hpp"

namespace toolcell::cells {
namespace {

constexpr std::size_t sampled_bytes = std::size_t{512} << 10;
constexpr std::size_t sampled_values = 2000;
constexpr std::size_t sampled_elements = 8;
constexpr std::size_t sampled_members = 40;
constexpr int sampled_levels = 7;
constexpr std::size_t shown_key_bytes = 48;
/// An embedded text up to this size is parsed to see if it is JSON. A longer one is judged by its start.
constexpr std::size_t verified_bytes = std::size_t{16} << 10;

/// The key as a script would write it in a type: bare if it can be.
std::string_view bare_if_possible(std::string_view quoted) {
  const std::string_view name = quoted.substr(1, quoted.size() - 2);
  const bool is_identifier = !name.empty() && source::leading_name(name) == name && (name[0] < '0' || name[0] > '9');
  return is_identifier ? name : quoted;
}

std::string accessor(std::string_view quoted) {
  const std::string_view name = bare_if_possible(quoted);
  return name.starts_with('"') ? concat('[', name, ']') : concat('.', name);
}

/// Undoes the escapes that matter to JSON's structure, in a string that may have been cut.
std::string unescaped(std::string_view content) {
  std::string text;
  for (std::size_t at = 0; (at = content.find('\\')) != std::string_view::npos && at + 1 < content.size();) {
    text += content.substr(0, at);
    char character = content[at + 1];
    content.remove_prefix(at + 2);
    if (character == 'u') {
      const std::string_view digits = content.substr(0, 4);
      unsigned code = 0;
      std::from_chars(digits.data(), digits.data() + digits.size(), code, 16);
      character = code < 0x80 ? static_cast<char>(code) : '_';
      content.remove_prefix(digits.size());
    } else if (character == 'n' || character == 'r' || character == 't') {
      character = ' ';
    }
    text += character;
  }
  return text.append(content);
}

bool is_json_container(std::string_view text) {
  text = trimmed(text);
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  if (text.size() <= verified_bytes) return !json_fault(text, JsonSyntax().max_depth);
  return trimmed(text.substr(1, 256)).find_first_of(text[0] == '{' ? "\"" : "\"{[0123456789") == 0;
}

}  // namespace

class JsonShape::Reader {
 public:
  Reader(std::string_view json, JsonShape& shape) : rest_(json.substr(0, sampled_bytes)), shape_(&shape) {}

  void read(Type& type, const std::string& path, int level) {
    const char first = peek();
    if (first == '\0') return;
    ++type.values;
    ++values_read_;
    if (first == '{') {
      read_object(type, path, level);
    } else if (first == '[') {
      read_array(type, path, level);
    } else if (first == '"') {
      add_primitive(type, "string");
      look_for_json(take_string().substr(1), path);
    } else {
      skip_value();
      add_primitive(type, primitive_starting_with(first, type));
    }
  }

 private:
  static std::string_view primitive_starting_with(char first, const Type& type) {
    if (first == 'n') return "null";
    // An MCP tool reports a failure this way, which is then the reason for the rest of the shape.
    if (first == 't' && type.key == R"("isError")") return "true";
    return first == 't' || first == 'f' ? "boolean" : "number";
  }

  static void add_primitive(Type& type, std::string_view name) {
    if (std::ranges::count(type.primitives, name) == 0) type.primitives.push_back(name);
  }

  /// The next character that is not space or a separator, or NUL at the end.
  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n,:"), rest_.size()));
    return rest_.empty() ? '\0' : rest_.front();
  }

  /// With its opening quote, but without its closing one.
  std::string_view take_string() {
    const std::string_view string = rest_.substr(0, closing_quote(rest_, 0));
    rest_.remove_prefix(std::min(string.size() + 1, rest_.size()));
    return string;
  }

  /// Passes the bracket that closes the present array or object. Returns whether the text had it.
  bool skip_to_close() {
    for (std::size_t open = 1, at = 0; at < rest_.size(); ++at) {
      const char character = rest_[at];
      if (character == '"') at = closing_quote(rest_, at);
      if (character == '{' || character == '[') ++open;
      if ((character == '}' || character == ']') && --open == 0) {
        rest_.remove_prefix(at + 1);
        return true;
      }
    }
    rest_ = {};
    return false;
  }

  void skip_value() { rest_.remove_prefix(std::min(rest_.find_first_of(",]}", 1), rest_.size())); }

  bool may_read(int level) const { return level < sampled_levels && (level == 0 || values_read_ < sampled_values); }

  void read_array(Type& type, const std::string& path, int level) {
    rest_.remove_prefix(1);
    type.array = true;
    for (std::size_t index = 0; index < sampled_elements && peek() != ']' && peek() != '\0'; ++index) {
      type.element.resize(1);
      if (!may_read(level)) break;
      read(type.element.front(), concat(path, '[', index, ']'), level + 1);
    }
    skip_to_close();
  }

  void read_object(Type& type, const std::string& path, int level) {
    rest_.remove_prefix(1);
    const bool readable = may_read(level);
    // An object that is not read must not make the members of those before it look optional.
    if (readable || type.objects == 0) ++type.objects;
    for (std::size_t count = 0; readable && count < sampled_members && peek() == '"'; ++count) {
      const std::string key = abridged(take_string(), shown_key_bytes) + '"';
      auto member = std::ranges::find(type.members, key, &Type::key);
      if (member == type.members.end()) member = type.members.insert(member, {.key = key});
      read(*member, path + accessor(key), level + 1);
    }
    if (peek() != '}') type.has_more_members = type.has_more_members || readable || type.members.empty();
    skip_to_close();
  }

  void look_for_json(std::string_view content, const std::string& path) {
    if (!shape_->embedded_json_.empty() || content.substr(0, 16).find_first_of("{[") == std::string_view::npos) return;
    if (std::string text = unescaped(content); is_json_container(text)) {
      shape_->embedded_json_ = std::move(text);
      shape_->embedded_path_ = path;
    }
  }

  std::string_view rest_;
  JsonShape* shape_;
  std::size_t values_read_ = 0;
};

JsonShape::JsonShape(std::string_view json) { Reader(json, *this).read(root_, "", 0); }

std::string JsonShape::print_object(const Type& type, int levels) {
  if (type.members.empty() && !type.has_more_members) return "{}";
  if (levels == 0 || type.members.empty()) return "{…}";
  std::vector<std::string> members;
  members.reserve(type.members.size() + 1);
  for (const Type& member : type.members) {
    members.push_back(
        concat(bare_if_possible(member.key), member.values < type.objects ? "?: " : ": ", print(member, levels - 1)));
  }
  if (type.has_more_members) members.emplace_back("…");
  return concat("{ ", join(members, "; "), " }");
}

std::string JsonShape::print(const Type& type, int levels) {
  std::vector<std::string> alternatives;
  if (type.objects > 0) alternatives.push_back(print_object(type, levels));
  if (type.array && type.element.empty()) alternatives.emplace_back("[]");
  for (const Type& element : type.element) {
    const bool is_union = (element.objects > 0 ? 1U : 0U) + (element.array ? 1U : 0U) + element.primitives.size() > 1;
    alternatives.push_back(is_union ? concat('(', print(element, levels), ")[]") : print(element, levels) + "[]");
  }
  alternatives.insert(alternatives.end(), type.primitives.begin(), type.primitives.end());
  return alternatives.empty() ? "unknown" : join(alternatives, " | ");
}

std::string JsonShape::to_typescript(std::size_t max_bytes) const {
  std::string shown = abridged(print(root_, 1), max_bytes);
  for (int levels = 2; levels <= sampled_levels; ++levels) {
    std::string deeper = print(root_, levels);
    if (deeper.size() > max_bytes) break;
    shown = std::move(deeper);
  }
  return shown;
}

}  // namespace toolcell::cells
