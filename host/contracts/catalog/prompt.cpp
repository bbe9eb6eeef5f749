// What a model reads about exec, wait and tool_search. Any change here invalidates providers' prompt caches.

#include <algorithm>
#include <array>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "base/script_name.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "catalog/globals.hpp"
#include "catalog/script_tools.hpp"
#include "catalog/text.hpp"

namespace toolcell {
namespace {

using Tools = std::span<const ToolSpec* const>;

constexpr std::size_t max_namespace_line_bytes = 300;

constexpr std::string_view script_grammar = R"(start: PRAGMA? SCRIPT
PRAGMA: /[ \t]*\/\/ @exec:[^\r\n]*\r?\n/
SCRIPT: /[\s\S]+/
)";

std::string rules(const PromptOptions& options) {
  return concat(
      "Runs JavaScript that calls tools. One script can chain calls, run them in parallel with `Promise.all`, and "
      "filter their results. You see only what it prints with `text(value)`.\n\n",
      options.freeform_exec ? "- Send raw source, without JSON, quotes or a Markdown fence.\n"
                            : "- Put the source in `code`, without a Markdown fence.\n",
      "- It runs as an ES module with top-level `await`, in a new V8 isolate. It has no "
      "Node.js, imports, files",
      options.lenient ? " or network.\n" : ", network or `console`.\n",
      "- Call a tool as `await tools.name(argument)`, with the object or string that its declaration shows. A failed "
      "call throws an `Error`. A result declared `unknown` has no schema, and is often a string even when it is JSON: "
      "then `JSON.parse` it.\n",
      "- Await every call and timer that you need: pending ones are dropped when ",
      options.lenient ? "a script that uses top-level `await` ends.\n" : "the script ends.\n",
      "- If the script is still running after ", options.exec_yield_time.count(),
      " ms, you get `Script running with cell ID …`; call `wait` with that ID. Output over ", options.max_output_tokens,
      " tokens is truncated in the middle. To change either limit, start with a line like "
      R"(`// @exec: {"yield_time_ms": 60000, "max_output_tokens": 2000}`.)"
      "\n- You can also call tools that are not declared below. Read their declarations first: ",
      options.tool_search ? "`text(await tools.tool_search({ query: \"what you need\" }))`.\n"
                          : "filter `ALL_TOOLS` by name or description, and print the entries that you need.\n");
}

std::string globals(const PromptOptions& options) {
  return concat(R"(
Globals:
- `text(value)` prints a value; objects become JSON.
- `image(value, detail?)` and `audio(value)` output a `data:` URL, or an MCP block of that kind. `generatedImage(result)` outputs `{ image_url, output_hint? }`.
- `store(key, value)` saves a JSON value for later scripts, and `load(key)` returns it, or `undefined`. Variables are not kept between scripts.
- `notify(value)` sends you a progress message immediately.
- `yield_control()` returns the output so far, while the script keeps running.
- `exit()` ends the script successfully.
- `setTimeout(callback, ms)` and `clearTimeout(id)`.
- `ALL_TOOLS` is an array of `{ name, description }` for every tool, including any added later.
)",
                options.lenient
                    ? "- `console`, `atob`, `btoa`, `TextEncoder`, `TextDecoder`, `URL`, `URLSearchParams`, "
                      "`structuredClone`, `queueMicrotask`, `crypto.randomUUID` and `performance.now`. A top-level "
                      "`return` prints its value.\n"
                    : "");
}

std::string on_one_line(std::string_view text) { return join(catalog::lines_of(text), " "); }

std::string list_item(std::string_view name, std::string_view about) {
  return concat("- `", name, about.empty() ? "`" : "`: ", about, '\n');
}

/// The part of the description that is about tools.
class ToolSections {
 public:
  /// Takes the tools of one namespace, or those of none.
  void add(Tools group) {
    const std::string& name_space = group.front()->name_space;
    // Should the members disagree, this picks the same description in any order.
    const std::string_view about =
        name_space.empty() ? std::string_view()
                           : std::ranges::max(group, {}, &ToolSpec::name_space_description)->name_space_description;
    if (!name_space.empty() && std::ranges::all_of(group, &ToolSpec::defer_loading)) {
      deferred_ += list_item(script_name(qualified_name(name_space, "")) + '*',
                             abridged(on_one_line(about), max_namespace_line_bytes));
      return;
    }
    if (!name_space.empty()) declared_ += concat("\n## ", on_one_line(name_space), '\n');
    if (!about.empty()) declared_ += catalog::closed_markdown(about) + '\n';
    for (const ToolSpec* spec : group) {
      const std::string name = catalog::name_in_scripts(*spec);
      if (spec->defer_loading)
        deferred_ += list_item(name, on_one_line(spec->description));
      else
        declared_ += concat("\n### `", name, "`\n", describe_tool(*spec), '\n');
    }
  }

  std::string text() const { return concat(declared_, deferred_.empty() ? "" : "\n## Not declared here\n", deferred_); }

 private:
  std::string declared_;
  std::string deferred_;
};

std::string about_tools(Tools tools) {
  const std::string shared_types = std::ranges::any_of(tools, &ToolSpec::returns_mcp_result)
                                       ? concat(
                                             "\nMCP tools report their own failures in `isError`, without throwing. "
                                             "Without a schema, their data is the text in `content`:\n```ts\n",
                                             catalog::mcp_types, "```\n")
                                       : "";
  ToolSections sections;
  for (auto first = tools.begin(); first != tools.end();) {
    const auto end = std::find_if(first, tools.end(),
                                  [&](const ToolSpec* spec) { return spec->name_space != (*first)->name_space; });
    sections.add({first, end});
    first = end;
  }
  return shared_types + sections.text();
}

Json property(std::string_view type, const std::string& description) {
  return {{"type", type}, {"description", description}};
}

Json closed_object(Json properties, std::string_view required) {
  return {{"type", "object"},
          {"properties", std::move(properties)},
          {"required", Json::array({required})},
          {"additionalProperties", false}};
}

}  // namespace

ToolSpec exec_spec(std::span<const ToolSpec> specs, const PromptOptions& options) {
  const std::string description =
      rules(options) + globals(options) + about_tools(catalog::script_tools_in_order(specs));
  ToolSpec exec{.name = "exec", .description = repair_utf8(std::string(trimmed(description)))};
  if (options.freeform_exec) {
    exec.kind = ToolKind::freeform;
    exec.grammar = Grammar{"lark", std::string(script_grammar)};
  } else {
    exec.parameters = closed_object({{"code", property("string", "The JavaScript source.")}}, "code");
  }
  return exec;
}

ToolSpec wait_spec(const PromptOptions& options) {
  const Json properties{{"cell_id", property("string", "The cell ID that `exec` returned.")},
                        {"yield_time_ms", property("integer", concat("The longest time to wait. The default is ",
                                                                     options.wait_yield_time.count(), '.'))},
                        {"max_tokens", property("integer", concat("The most output tokens to return. The default is ",
                                                                  options.max_output_tokens, '.'))},
                        {"terminate", property("boolean", "Stops the script instead of waiting for it.")}};
  return {.name = "wait",
          .description =
              "Waits for a script after `exec` returned `Script running with cell ID …`. Returns the script's new "
              "output, and whether it has ended. It returns as soon as the script ends, so prefer one long wait to "
              "many short ones.",
          .parameters = closed_object(properties, "cell_id"),
          .strict = false};
}

Json exec_and_wait(std::span<const ToolSpec> specs, PromptOptions options, ToolFormat format) {
  if (format == ToolFormat::anthropic || format == ToolFormat::mcp) options.freeform_exec = false;
  return write_tool_list(std::array{exec_spec(specs, options), wait_spec(options)}, format);
}

ToolSpec tool_search_spec() {
  Json limit = property("integer", "The most tools to return.");
  limit["minimum"] = 1;
  limit["default"] = default_search_limit;
  return {.name = "tool_search",
          .description = "Finds tools by name or by what they do, best first, with their declarations.",
          .parameters = closed_object(
              {{"query", property("string", "A few keywords, or a tool's name.")}, {"limit", limit}}, "query"),
          .output_schema = parse_json(R"({"type": "object", "required": ["tools"], "properties": {"tools": {
            "type": "array", "items": {"type": "object", "required": ["name", "description", "signature"], "properties": {
              "name": {"type": "string"}, "description": {"type": "string"}, "signature": {"type": "string"}}}}}})")};
}

}  // namespace toolcell
