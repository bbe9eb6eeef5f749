#include <algorithm>
#include <array>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include <toolcell/catalog.hpp>
#include <toolcell/trusted_files.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/json_fields.hpp"
#include "catalog/entry.hpp"
#include "catalog/names.hpp"
#include "catalog/script_tools.hpp"
#include "catalog/spelling.hpp"

namespace toolcell {
namespace {

using catalog::Entry;
using catalog::shown;
using JsonType = Json::value_t;

constexpr std::size_t max_file_bytes = std::size_t{256} << 20;
constexpr std::size_t max_namespace_bytes = 16384;

constexpr auto known_types =
    std::to_array<std::string_view>({"function", "custom", "namespace", "shell", "local_shell", "apply_patch",
                                     "tool_search", "programmatic_tool_calling", "mcp", "openapi"});

/// "tool 3", with its name if it has one.
std::string label_of(const Json& entry, std::string_view what, std::size_t number) {
  for (const Json* holder : {&entry, &field(entry, "function"), &field(entry, "custom")})
    if (const Json& name = field(*holder, "name"); name.is_string())
      return concat(what, number, " (", shown(name), ")");
  return concat(what, number);
}

bool is_function_or_namespace(const Json& entry) {
  const std::string_view type = text_field(entry, "type");
  return type.empty() || type == "function" || type == "custom" || type == "namespace";
}

/// Providers add types all the time, so an unknown one is accepted unless it is clearly a mistake.
void refuse_mistaken_type(const Json& fields, const std::string& label) {
  const Entry entry(fields, label);
  const std::string_view type = text_field(fields, "type");
  if (std::ranges::find(known_types, type) != known_types.end()) return;
  if (const auto meant = catalog::likely_meant(type, known_types))
    entry.fail("type", concat("is ", shown(type), "; did you mean \"", *meant, "\"?"));
  for (const char* sign : {"parameters", "input_schema", "inputSchema", "command", "function"})
    if (entry.has(sign))
      entry.fail("type", concat("is ", shown(type), R"(, but must be "function" with ")", sign, '"'));
}

Callers take_callers(Entry& entry) {
  const Json listed = entry.take("allowed_callers", JsonType::array);
  if (listed.is_null()) return {};
  Callers callers{.direct = false, .script = false, .program = false};
  for (const Json& caller : listed) {
    const std::string_view name = text_of(caller);
    if (name == "direct")
      callers.direct = true;
    else if (name == "programmatic" || name.starts_with("code_execution_"))
      callers.script = callers.program = true;
    else
      entry.fail("allowed_callers", concat(R"(may hold "direct" and "programmatic", not )", shown(caller)));
  }
  return callers;
}

bool take_approval(Entry& entry) {
  const Json value = entry.take("require_approval");
  if (value == true || value == "always") return true;
  if (value.is_null() || value == false || value == "never") return false;
  entry.fail("require_approval", concat(R"(must be true, false, "always" or "never", not )", shown(value)));
}

std::optional<ResultCheck> take_result_check(Entry& entry) {
  const Json value = entry.take("result_check");
  if (value.is_null()) return std::nullopt;
  if (value == "reject") return ResultCheck::reject;
  if (value == "note") return ResultCheck::note;
  if (value == "off") return ResultCheck::off;
  entry.fail("result_check", concat(R"(must be "reject", "note" or "off", not )", shown(value)));
}

std::size_t take_max_running_calls(Entry& entry) {
  const Json value = entry.take("max_running_calls");
  if (value.is_null()) return 0;
  if (!value.is_number_integer() || value < 0)
    entry.fail("max_running_calls", concat("must be a whole number that is not negative, not ", shown(value)));
  return value.get<std::size_t>();
}

std::optional<Grammar> take_grammar(Entry& entry) {
  const Json format = entry.take("format", JsonType::object);
  const std::string_view type = text_field(format, "type");
  if (format.is_null() || type == "text") return std::nullopt;
  if (type != "grammar") entry.fail("format.type", R"(must be "text" or "grammar")");
  const Json& holder = format.contains("grammar") ? format["grammar"] : format;
  Grammar grammar{std::string(text_field(holder, "syntax")), std::string(text_field(holder, "definition"))};
  if (grammar.syntax != "lark" && grammar.syntax != "regex")
    entry.fail("format.syntax", R"(must be "lark" or "regex")");
  if (grammar.definition.empty()) entry.fail("format.definition", "must be the text of the grammar");
  return grammar;
}

/// Takes a schema under whichever of its names the entry uses.
Json take_schema(Entry& entry, std::initializer_list<std::string_view> names) {
  Json schema;
  for (const std::string_view name : names) {
    if (!entry.has(name)) continue;
    if (!schema.is_null()) entry.fail(name, "repeats a schema that the tool already has under another name");
    schema = entry.take(name, JsonType::object);
  }
  return schema;
}

std::optional<ToolCommand> take_command(Entry& entry, const std::filesystem::path& folder) {
  const Json words = entry.take("command");
  if (words.is_null()) return std::nullopt;
  const auto is_word = [](const Json& word) {
    return word.is_string() && text_of(word).find('\0') == std::string_view::npos;
  };
  if (!words.is_array() || words.empty() || !std::ranges::all_of(words, is_word) || text_of(words[0]).empty())
    entry.fail("command", concat(R"(must be an array of strings such as ["program", "argument"], not )", shown(words)));
  return ToolCommand{words.get<std::vector<std::string>>(), folder};
}

/// Chat Completions nests the declaration under its type. People put fields on either level.
Entry flatten_chat_entry(Entry outer, std::string_view type) {
  Json fields = outer.take(type, JsonType::object);
  for (const char* name :
       {"command", "require_approval", "allowed_callers", "defer_loading", "output_schema", "strict", "outputSchema",
        "name", "description", "parameters", "format", "result_check", "max_running_calls"}) {
    if (!outer.has(name)) continue;
    Json value = outer.take(name);
    if (fields.contains(name) && fields[name] != value)
      outer.fail(name, concat("disagrees with the one inside \"", type, '"'));
    fields[name] = std::move(value);
  }
  fields["type"] = type;
  Entry inner(std::move(fields), outer.label());
  inner.refuse_misspelt_fields();
  return inner;
}

DeclaredTool read_tool(Entry entry, const std::filesystem::path& folder) {
  DeclaredTool tool;
  ToolSpec& spec = tool.spec;
  if (entry.has("input_schema")) spec.declared_in = ToolFormat::anthropic;
  if (entry.has("inputSchema")) spec.declared_in = ToolFormat::mcp;
  if (entry.has("function") || entry.has("custom")) {
    spec.declared_in = ToolFormat::chat;
    const std::string_view type = entry.has("function") ? "function" : "custom";
    entry = flatten_chat_entry(std::move(entry), type);
  }
  if (entry.has("tools")) entry.fail("type", R"(must be "namespace" with "tools")");

  // To Anthropic, a custom tool is any function that is not built in.
  if (entry.take_text("type") == "custom" && spec.declared_in != ToolFormat::anthropic) spec.kind = ToolKind::freeform;
  spec.name = entry.take_required_text("name");
  spec.description = entry.take_text("description");
  spec.parameters = take_schema(entry, {"parameters", "input_schema", "inputSchema"});
  spec.output_schema = take_schema(entry, {"output_schema", "outputSchema"});
  if (spec.kind == ToolKind::freeform) {
    if (!spec.parameters.is_null()) entry.fail("parameters", R"(needs the type "function"; a custom tool takes text)");
    spec.grammar = take_grammar(entry);
  }
  spec.strict = entry.take_flag("strict");
  spec.defer_loading = entry.take_flag("defer_loading").value_or(false);
  spec.callers = take_callers(entry);
  spec.require_approval = take_approval(entry);
  spec.result_check = take_result_check(entry);
  spec.max_running_calls = take_max_running_calls(entry);
  tool.command = take_command(entry, folder);
  spec.returns_mcp_result = spec.declared_in == ToolFormat::mcp && !tool.command;
  spec.other_fields = entry.take_rest();
  return tool;
}

class ListReader {
 public:
  explicit ListReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  ToolList read(Json entries) && {
    std::size_t number = 0;
    for (Json& fields : entries) {
      std::string label = label_of(fields, "tool ", ++number);
      if (text_field(fields, "type") == "namespace") {
        add_namespace(Entry(std::move(fields), std::move(label)));
      } else if (is_function_or_namespace(fields)) {
        add_tool(Entry(std::move(fields), std::move(label)));
      } else {
        refuse_mistaken_type(fields, label);
        list_.other_entries.push_back(std::move(fields));
      }
    }
    return std::move(list_);
  }

 private:
  void add_namespace(Entry group) {
    group.refuse_misspelt_fields();
    const std::string name = group.take_required_text("name");
    const std::string description = group.take_text("description");
    // Each member gets a copy of both.
    if (name.size() > max_namespace_bytes) group.fail("name", concat("is over ", max_namespace_bytes, " bytes"));
    if (description.size() > max_namespace_bytes)
      group.fail("description", concat("is over ", max_namespace_bytes, " bytes"));
    for (const char* of_members :
         {"allowed_callers", "defer_loading", "require_approval", "command", "result_check", "max_running_calls"})
      if (group.has(of_members)) group.fail(of_members, "belongs on the members of a namespace");
    if (!group.has("tools")) group.fail("tools", "is missing");

    std::size_t number = 0;
    for (Json& fields : group.take("tools", JsonType::array)) {
      const bool allowed = is_function_or_namespace(fields) && text_field(fields, "type") != "namespace";
      std::string label = label_of(fields, concat(group.label(), ", member "), ++number);
      Entry member(std::move(fields), std::move(label));
      if (!allowed) member.fail("type", R"(must be "function" or "custom" in a namespace)");
      add_tool(std::move(member), name, description);
    }
  }

  void add_tool(Entry entry, std::string_view name_space = {}, std::string_view name_space_description = {}) {
    entry.refuse_misspelt_fields();
    const std::string label = entry.label();
    ToolSpec& spec = list_.tools.emplace_back(read_tool(std::move(entry), folder_)).spec;
    spec.name_space = name_space;
    spec.name_space_description = name_space_description;

    assign_key(spec, label);
  }

  void assign_key(ToolSpec& spec, const std::string& label) {
    const std::string spelling = catalog::name_in_scripts(spec);
    const std::string unique = catalog::unique_name(spec.name_space, spec.name);
    try {
      const auto [key, renamed] = names_.add(spec, {});
      if (key != spelling) spec.script_name = key;
      if (renamed) list_.tools[listed_.at(*renamed).position].spec.script_name = *renamed;
      listed_.emplace(unique, Listed{list_.tools.size() - 1, label});
    } catch (const std::invalid_argument&) {
      const Listed& rival = listed_.at(listed_.contains(unique) ? unique : *names_.find_key(spelling));
      throw std::invalid_argument(
          concat(label, ": \"name\" collides with ", rival.label, ", as scripts would call both tools.", spelling));
    }
  }

  struct Listed {
    std::size_t position;
    std::string label;
  };

  std::filesystem::path folder_;
  ToolList list_;
  catalog::NameTable names_;
  /// By unique name.
  std::unordered_map<std::string, Listed> listed_;
};

Json entries_of(Json list) {
  if (list.is_array()) return list;
  if (text_field(list, "type") == "namespace") return Json::array({std::move(list)});
  if (field(list, "tools").is_array()) return std::move(list["tools"]);
  if (field(field(list, "result"), "tools").is_array()) return std::move(list["result"]["tools"]);
  if (!list.contains("tools") && (list.contains("type") || list.contains("name")))
    return Json::array({std::move(list)});
  throw std::invalid_argument(concat("expected an array of tools, alone or under \"tools\", not ", shown(list)));
}

}  // namespace

std::vector<ToolSpec> ToolList::specs() const {
  std::vector<ToolSpec> all;
  all.reserve(tools.size());
  for (const DeclaredTool& tool : tools) all.push_back(tool.spec);
  return all;
}

ToolList read_tool_list(Json list, const std::filesystem::path& folder) {
  return ListReader(folder).read(entries_of(std::move(list)));
}

ToolList read_tool_file(const std::filesystem::path& path) {
  trust_file(path);
  const std::string text = read_file(path, max_file_bytes);
  try {
    // JSON starts with ASCII, which UTF-16 pads with a zero byte. The parser would only see a stray character.
    if (std::string_view(text).substr(0, 4).find('\0') != std::string_view::npos)
      throw std::invalid_argument("the file is in UTF-16; save it as UTF-8");
    return read_tool_list(parse_json(text, hand_written), std::filesystem::absolute(path).parent_path());
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(concat(path.native(), ": ", error.what()));
  }
}

}  // namespace toolcell
