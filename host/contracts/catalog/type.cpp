#include "catalog/type.hpp"

#include <algorithm>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "catalog/text.hpp"

namespace toolcell::catalog {
namespace {

using Kind = Type::Kind;

/// The compiler obeys `@ts-ignore` and similar directives even in a comment.
std::string without_directives(std::string_view text) { return replaced(text, "@ts-", "\\@ts-"); }

std::vector<std::string> comment_lines(std::string_view text) { return lines_of(without_directives(text)); }

/// As lines_of, but each keeps what it is indented by beyond the least indented.
std::vector<std::string> indented_lines(std::string_view text) {
  std::vector<std::string> lines = lines_of(text);
  std::size_t margin = text.size();
  for (std::string& line : lines) {
    const std::string_view gap = text.substr(0, text.find(line));
    const std::string_view indent = gap.substr(gap.find_last_not_of(" \t") + 1);
    text.remove_prefix(gap.size() + line.size());
    margin = std::min(margin, indent.size());
    line.insert(0, indent);
  }
  for (std::string& line : lines) line.erase(0, margin);
  return lines;
}

std::string block_comment_text(const std::vector<std::string>& lines, std::string_view line_break) {
  return replaced(join(lines, line_break), "*/", "*\\/");
}

std::string print_without_notes(const Type& type);

std::string print_parts(const Type& type, std::string_view separator) {
  std::vector<std::string> parts;
  parts.reserve(type.parts.size());
  for (const Type& part : type.parts) {
    const bool binds_loosely = type.kind == Kind::all_of && part.kind == Kind::any_of;
    parts.push_back(binds_loosely ? concat('(', print(part), ')') : part.label + print(part));
  }
  return join(parts, separator);
}

/// TypeScript holds named properties to the index signature too, and JSON Schema does not. So beside them, the type of
/// the other keys can only be a comment.
bool must_be_comment(const Type& member, const Type& object) {
  return member.label == index_label && object.parts.size() > 1 && !member.is_unknown();
}

/// Members are indented by two spaces at every depth: models know this layout, and it costs the fewest tokens.
std::string print_object(const Type& object) {
  if (object.parts.empty()) return "{}";
  const bool commented = std::ranges::any_of(
      object.parts, [&](const Type& member) { return !member.notes.empty() || must_be_comment(member, object); });
  const std::string_view gap = commented ? "\n" : " ";
  std::string text = concat('{', gap);
  for (const Type& member : object.parts) {
    std::string type = print_without_notes(member);
    text += line_comments(member.notes, "  ");
    if (must_be_comment(member, object)) text += line_comments("Other keys: " + std::exchange(type, "unknown"), "  ");
    text += concat(commented ? "  " : "", member.label, type, ';', gap);
  }
  return text + '}';
}

/// TypeScript refuses a recursive tuple whose rest is spelt `...Array<T>`, though not one with `...T[]`.
std::string print_array(const Type& array) {
  const Type& element = array.parts.front();
  if (array.label != rest_label) return concat("Array<", print(element), '>');
  return element.parts.empty() ? print(element) + "[]" : concat('(', print(element), ")[]");
}

std::string print_without_notes(const Type& type) {
  switch (type.kind) {
    case Kind::any_of:
      return print_parts(type, " | ");
    case Kind::all_of:
      return print_parts(type, " & ");
    case Kind::array:
      return print_array(type);
    case Kind::tuple:
      return concat('[', print_parts(type, ", "), ']');
    case Kind::object:
      return print_object(type);
    default:
      return type.text;
  }
}

}  // namespace

void Type::add_note(std::string_view note) {
  note = trimmed(note);
  if (!note.empty() && note != notes) notes.append(notes.empty() ? "" : "\n").append(note);
}

std::string print(const Type& type) {
  if (type.notes.empty()) return print_without_notes(type);
  return concat("/* ", block_comment_text(comment_lines(type.notes), " "), " */ ", print_without_notes(type));
}

std::string line_comments(std::string_view text, std::string_view indent) {
  std::string comments;
  for (const std::string& line : comment_lines(text)) comments += concat(indent, "// ", line, '\n');
  return comments;
}

std::string doc_comment(std::string_view text, std::string_view indent) {
  const std::string body = block_comment_text(indented_lines(without_directives(text)), concat('\n', indent, " * "));
  return body.empty() ? "" : concat(indent, "/** ", body, " */\n");
}

}  // namespace toolcell::catalog
