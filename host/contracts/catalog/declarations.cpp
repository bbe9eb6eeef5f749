#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "catalog/globals.hpp"
#include "catalog/schema_types.hpp"
#include "catalog/script_tools.hpp"
#include "catalog/text.hpp"

namespace toolcell {
namespace {

using catalog::Type;

constexpr std::size_t max_schema_bytes = 16'000;

/// A tool as a method, in pieces.
struct Method {
  std::string aliases{};
  std::string name{};
  std::string parameter = "input";
  std::string argument_type = "string";
  std::string result_type{};
};

/// Moves the aliases that `type` names from `unused` to the end of `used`.
void claim_aliases(const Type& type, std::vector<Type>& unused, std::deque<Type>& used) {
  for (const Type& part : type.parts) claim_aliases(part, unused, used);
  if (type.kind != Type::Kind::name) return;
  if (const auto alias = std::ranges::find(unused, type.text, &Type::label); alias != unused.end()) {
    used.push_back(std::move(*alias));
    unused.erase(alias);
  }
}

/// The type and then the aliases that it needs, nearest first. Each may take half of the room that is left, or all
/// that the others do not need.
std::deque<Type> fitted(catalog::SchemaTypes types) {
  std::size_t others = 0;
  for (const Type& alias : types.aliases) others += size_of(alias);
  std::size_t room = max_schema_bytes;
  std::deque<Type> used;
  used.push_back(std::move(types.type));
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (i > 0) others -= size_of(used[i]);
    shrink(std::span(&used[i], 1), room - std::min(others, room / 2));
    room -= std::min(room, size_of(used[i]));
    claim_aliases(used[i], types.aliases, used);
  }
  return used;
}

/// Prints the type of `schema`, and adds the aliases that it needs to `aliases`.
std::string print_schema(const Json& schema, const ToolSpec& spec, std::string_view role, std::string& aliases) {
  std::deque<Type> types = fitted(catalog::types_of(schema, catalog::name_in_scripts(spec), role));
  for (Type& type : types) {
    // Generators often give a function's one doc comment to both the tool and its schema.
    if (type.notes == trimmed(spec.description)) type.notes.clear();
    if (type.label.empty()) continue;
    aliases += catalog::line_comments(std::exchange(type.notes, ""), "");
    aliases += concat("type ", type.label, " = ", print(type), ";\n");
  }
  return print(types.front());
}

Method method_of(const ToolSpec& spec) {
  Method method{.name = catalog::name_in_scripts(spec)};
  // Unquoted, this would declare a constructor.
  if (method.name == "new") method.name = R"("new")";
  if (spec.kind == ToolKind::function) {
    method.parameter = "args";
    method.argument_type = print_schema(spec.parameters, spec, "Args", method.aliases);
  }
  method.result_type = print_schema(spec.output_schema, spec, "Result", method.aliases);
  if (spec.returns_mcp_result)
    method.result_type =
        method.result_type == "unknown" ? "CallToolResult" : concat("CallToolResult<", method.result_type, '>');
  return method;
}

std::string print_method(const Method& method) {
  return concat(method.name, '(', method.parameter, ": ", method.argument_type, "): Promise<", method.result_type,
                ">;");
}

std::string grammar_note(const ToolSpec& spec) {
  if (!spec.grammar) return "";
  return concat("The input follows this ", spec.grammar->syntax, " grammar:\n",
                abridged(spec.grammar->definition, max_schema_bytes));
}

/// A call without an argument counts as one with `{}`.
bool needs_no_argument(const ToolSpec& spec) {
  const auto demands = [&](const char* keyword) { return !field(spec.parameters, keyword).empty(); };
  return spec.kind == ToolKind::function &&
         std::ranges::none_of(std::array{"required", "$ref", "anyOf", "oneOf", "allOf"}, demands);
}

}  // namespace

std::string tool_signature(const ToolSpec& spec) {
  const Method method = method_of(spec);
  return repair_utf8(concat(catalog::line_comments(grammar_note(spec), ""), method.aliases, "declare const tools: { ",
                            print_method(method), " };"));
}

std::string describe_tool(const ToolSpec& spec) {
  const std::string description = catalog::closed_markdown(spec.description);
  return concat(description, description.empty() ? "" : "\n\n", "exec tool declaration:\n```ts\n", tool_signature(spec),
                "\n```");
}

std::string declaration_file(std::span<const ToolSpec> specs, const PromptOptions& options) {
  std::string aliases;
  std::string methods;
  for (const ToolSpec* spec : catalog::script_tools_in_order(specs)) {
    Method method = method_of(*spec);
    if (needs_no_argument(*spec)) method.parameter += '?';
    aliases += method.aliases;
    methods += catalog::doc_comment(concat(spec->description, '\n', grammar_note(*spec)), "  ");
    methods += concat("  ", catalog::replaced(print_method(method), "\n", "\n  "), '\n');
  }
  return repair_utf8(
      concat("// What a toolcell script can use. Check scripts as ES modules, with \"lib\": [\"esnext\"].\n\n",
             catalog::mcp_types, catalog::script_globals, options.lenient ? catalog::lenient_globals : "", '\n',
             aliases, "declare const tools: {\n", methods, "};\n"));
}

}  // namespace toolcell
