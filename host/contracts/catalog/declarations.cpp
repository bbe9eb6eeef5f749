#include "catalog/declarations.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <iterator>
#include <set>
#include <utility>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/script_name.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "catalog/combine.hpp"
#include "catalog/globals.hpp"
#include "catalog/names.hpp"
#include "catalog/schema_types.hpp"
#include "catalog/script_tools.hpp"
#include "catalog/text.hpp"

namespace toolcell::catalog {
namespace {

/// With less room than this, a shared type is only named.
constexpr std::size_t least_shared_type_bytes = 200;
/// A prompt or ALL_TOOLS has many tools, and an API's results each reach much of the API.
constexpr TypeBudget budget_among_many{.result = 3000, .result_comments = false};

void remove_notes(Type& type) {
  type.notes.clear();
  std::ranges::for_each(type.parts, remove_notes);
}

/// Fits a schema's type, and the aliases that it needs, into a budget. The nearest come first and get the most room.
class TypeFitter {
 public:
  /// The shared types in `declared` are left out, and those that are shown are added to it. If it is null, all shared
  /// types are left out.
  TypeFitter(SchemaTypes types, const ToolSpec& spec, DeclaredTypes* declared, bool is_argument = false)
      : types_(std::move(types)), spec_(&spec), declared_(declared), is_argument_(is_argument) {
    for (const Type& alias : types_.aliases) waiting_bytes_ += size_of(alias);
    used_.push_back(std::move(types_.type));
  }

  /// The type, followed by its aliases. Each may take half of the room that is left, or all that the others do not
  /// need.
  std::vector<Type> fit(std::size_t room, bool with_notes) && {
    for (std::size_t i = 0; i < used_.size(); ++i) {
      Type& type = used_[i];
      if (i > 0) waiting_bytes_ -= std::min(waiting_bytes_, size_of(type));
      fit_one(type, room - std::min(waiting_bytes_, room / 2), with_notes);
      room -= std::min(room, size_of(type));
      use_aliases_of(type);
    }
    for (const std::string& name : shown_) (*declared_)[name] = is_argument_ || (with_notes && !has_cut_);
    std::vector<Type> fitted(std::make_move_iterator(used_.begin()), std::make_move_iterator(used_.end()));
    break_bare_cycles(fitted);
    return fitted;
  }

 private:
  void fit_one(Type& type, std::size_t room, bool with_notes) {
    const auto shared = shared_to_convert_.extract(type.label);
    if (shared && room < least_shared_type_bytes) {
      has_cut_ = true;
      return;
    }
    if (shared) {
      SchemaTypes converted = types_of(*shared.mapped(), *spec_, type.label, "");
      types_.shared.merge(converted.shared);
      std::ranges::move(converted.aliases, std::back_inserter(types_.aliases));
      type = labelled(shared.key(), std::move(converted.type));
      shown_.push_back(type.label);
    }
    if (!with_notes) remove_notes(type);
    has_cut_ = has_cut_ || size_of(type) > room;
    shrink(std::span(&type, 1), room);
  }

  void use_aliases_of(const Type& type) {
    for (const Type& part : type.parts) use_aliases_of(part);
    if (type.kind != Type::Kind::name || !named_.insert(type.text).second) return;
    if (const auto alias = std::ranges::find(types_.aliases, type.text, &Type::label); alias != types_.aliases.end()) {
      used_.push_back(std::move(*alias));
      types_.aliases.erase(alias);
    } else if (needs_declaring(type.text)) {
      shared_to_convert_.emplace(type.text, types_.shared.at(type.text));
      used_.push_back(labelled(type.text, {}));
    }
  }

  bool needs_declaring(const std::string& shared) const {
    if (declared_ == nullptr) return false;
    const auto earlier = declared_->find(shared);
    return earlier == declared_->end() || (is_argument_ && !earlier->second);
  }

  SchemaTypes types_;
  const ToolSpec* spec_;
  DeclaredTypes* declared_;
  bool is_argument_;
  bool has_cut_ = false;
  /// The shared types among `used_` that there was room for.
  std::vector<std::string> shown_;
  std::deque<Type> used_;
  std::set<std::string> named_;
  std::map<std::string, const Json*> shared_to_convert_;
  /// The size of the aliases that have not been fitted yet.
  std::size_t waiting_bytes_ = 0;
};

std::string print_alias(Type alias) {
  const std::string comments = line_comments(std::exchange(alias.notes, ""), "");
  return concat(comments, "type ", alias.label, " = ", print(alias), ";\n");
}

/// A tool as a method, in pieces.
struct Method {
  std::string aliases{};
  std::string name{};
  std::string parameter = "input";
  std::string argument_type = "string";
  std::string result_type{};
  /// The shared definitions that its own schemas name.
  std::map<std::string, const Json*> shared{};

  std::string print() const {
    return concat(name, '(', parameter, ": ", argument_type, "): Promise<", result_type, ">;");
  }
};

/// `declared` is as for TypeFitter.
Method method_of(const ToolSpec& spec, TypeBudget budget, DeclaredTypes* declared) {
  Method method{.name = name_in_scripts(spec)};
  std::set<std::string> printed;
  const auto print_schema = [&](const Json& schema, std::string_view role, std::size_t room, bool with_notes) {
    SchemaTypes converted = types_of(schema, spec, method.name, role);
    method.shared.insert(converted.shared.begin(), converted.shared.end());
    std::vector<Type> types = TypeFitter(std::move(converted), spec, declared, role == "Args").fit(room, with_notes);
    for (Type& type : types) {
      // Generators often give a function's one doc comment to both the tool and its schema.
      if (type.notes == trimmed(spec.description)) type.notes.clear();
      if (!type.label.empty() && printed.insert(type.label).second) method.aliases += print_alias(std::move(type));
    }
    return print(types.front());
  };
  if (spec.kind == ToolKind::function) {
    method.parameter = "args";
    method.argument_type = print_schema(spec.parameters, "Args", budget.arguments, true);
  }
  std::string& result = method.result_type;
  result = print_schema(spec.output_schema, "Result", budget.result, budget.result_comments);
  if (spec.returns_mcp_result) result = result == "unknown" ? "CallToolResult" : concat("CallToolResult<", result, '>');
  // Unquoted, this would declare a constructor.
  if (method.name == "new") method.name = R"("new")";
  return method;
}

/// What a model must know that the types cannot say.
std::string remarks_on(const ToolSpec& spec) {
  std::string remarks;
  if (const std::string declared = qualified_name(spec.name_space, spec.name);
      !spec.script_name.empty() || !is_ascii(declared))
    remarks = concat("This is the tool ", JsonText(Json(declared)).text(), ".\n");
  if (!spec.grammar) return remarks;
  return concat(remarks, "The input follows this ", spec.grammar->syntax, " grammar:\n",
                abridged(spec.grammar->definition, max_schema_bytes));
}

/// A call without an argument counts as one with `{}`.
bool needs_no_argument(const ToolSpec& spec) {
  const auto demands = [&](const char* keyword) { return !field(spec.parameters, keyword).empty(); };
  return spec.kind == ToolKind::function &&
         std::ranges::none_of(std::array{"required", "$ref", "anyOf", "oneOf", "allOf"}, demands);
}

/// The shared types of a declaration file, where each has a budget of its own.
class SharedAliases {
 public:
  /// Adds these definitions of `spec`, and all that they need.
  void add(std::map<std::string, const Json*> wanted, const ToolSpec& spec) {
    while (!wanted.empty()) {
      const auto next = wanted.extract(wanted.begin());
      if (!names_.insert(next.key()).second) continue;
      SchemaTypes converted = types_of(*next.mapped(), spec, next.key(), "");
      wanted.merge(converted.shared);
      converted.type.label = next.key();
      std::ranges::move(TypeFitter(std::move(converted), spec, nullptr).fit(max_schema_bytes, true),
                        std::back_inserter(aliases_));
    }
  }

  std::string print() && {
    break_bare_cycles(aliases_);
    std::string text;
    for (Type& alias : aliases_) text += print_alias(std::move(alias));
    return text;
  }

 private:
  std::set<std::string> names_;
  std::vector<Type> aliases_;
};

}  // namespace

std::string SignatureWriter::signature(const ToolSpec& spec, TypeBudget budget) {
  const Method method = method_of(spec, budget, &declared_);
  return repair_utf8(
      concat(line_comments(remarks_on(spec), ""), method.aliases, "declare const tools: { ", method.print(), " };"));
}

std::string SignatureWriter::describe(const ToolSpec& spec) {
  const std::string description = closed_markdown(spec.description);
  return concat(description, description.empty() ? "" : "\n\n", "exec tool declaration:\n```ts\n",
                signature(spec, spec.definitions ? budget_among_many : TypeBudget()), "\n```");
}

std::string call_outline(const ToolSpec& spec) {
  if (spec.kind == ToolKind::freeform) return name_in_scripts(spec) + "(input)";
  std::vector<std::string_view> names;
  for (const Json& name : elements_of(field(spec.parameters, "required"))) names.push_back(text_of(name));
  const std::size_t properties = field(spec.parameters, "properties").size();
  if (properties > names.size() || properties == 0) names.emplace_back("…");
  return concat(name_in_scripts(spec), "({ ", abridged(join(names, ", "), 100), " })");
}

}  // namespace toolcell::catalog

namespace toolcell {

std::string tool_signature(const ToolSpec& spec) { return catalog::SignatureWriter().signature(spec); }

std::string describe_tool(const ToolSpec& spec) { return catalog::SignatureWriter().describe(spec); }

std::string declaration_file(std::span<const ToolSpec> specs, const PromptOptions& options) {
  catalog::SharedAliases shared;
  std::string aliases;
  std::string methods;
  for (const ToolSpec* spec : catalog::script_tools_in_order(catalog::pointers_to(specs))) {
    catalog::Method method = catalog::method_of(*spec, {}, nullptr);
    if (catalog::needs_no_argument(*spec)) method.parameter += '?';
    shared.add(std::move(method.shared), *spec);
    aliases += method.aliases;
    methods += catalog::doc_comment(concat(spec->description, '\n', catalog::remarks_on(*spec)), "  ");
    methods += concat("  ", catalog::replaced(method.print(), "\n", "\n  "), '\n');
  }
  return repair_utf8(
      concat("// What a toolcell script can use. Check scripts as ES modules, with \"lib\": [\"esnext\"].\n\n",
             catalog::mcp_types, catalog::script_globals, options.lenient ? catalog::lenient_globals : "", '\n',
             std::move(shared).print(), aliases, "declare const tools: {\n", methods, "};\n"));
}

}  // namespace toolcell
