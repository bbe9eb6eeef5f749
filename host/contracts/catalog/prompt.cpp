// What a model reads about exec, wait and tool_search. Any change here invalidates providers' prompt caches.

#include "catalog/prompt.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "catalog/globals.hpp"
#include "catalog/tool_sections.hpp"

namespace toolcell {
namespace {

/// Claude Code cuts a tool's description here, so the rules, the way to search and the tools' names come before it.
constexpr std::size_t bytes_that_every_client_shows = 2048;

/// About 25,000 tokens.
constexpr std::size_t large_prompt_bytes = 100'000;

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

/// All that comes before the tools' declarations.
std::string instructions(catalog::SpecSpan tools, const PromptOptions& options) {
  constexpr std::string_view heading = "\nTools: ";
  std::string text = rules(options);
  const std::string overview =
      catalog::tool_overview(tools, bytes_that_every_client_shows - text.size() - heading.size());
  if (!overview.empty()) text += concat(heading, overview, '\n');
  text += globals(options);
  if (std::ranges::any_of(tools, &ToolSpec::returns_mcp_result))
    text += concat(
        "\nMCP tools report their own failures in `isError`, without throwing. Without a schema, their data is the "
        "text in `content`:\n```ts\n",
        catalog::mcp_types, "```\n");
  return text;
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

catalog::ExecPrompt catalog::exec_prompt(SpecList specs, const PromptOptions& options) {
  const SpecList tools = script_tools_in_order(std::move(specs));
  const std::string start = instructions(tools, options);
  std::optional<std::size_t> room = options.max_prompt_bytes;
  if (room) *room -= std::min(*room, start.size());
  ToolSections sections = tool_sections(tools, room);

  ToolSpec exec{.name = "exec", .description = repair_utf8(std::string(trimmed(start + sections.text)))};
  if (options.freeform_exec) {
    exec.kind = ToolKind::freeform;
    exec.grammar = Grammar{"lark", std::string(script_grammar)};
  } else {
    exec.parameters = closed_object({{"code", property("string", "The JavaScript source.")}}, "code");
  }
  return {std::move(exec), std::move(sections.over_budget)};
}

std::optional<std::string> catalog::prompt_size_warning(const ToolSpec& exec, const PromptOptions& options) {
  if (options.max_prompt_bytes || exec.description.size() <= large_prompt_bytes) return std::nullopt;
  return concat("the description of `exec` takes ", exec.description.size(),
                " bytes of every request to the model; set a budget with --max-prompt-bytes (max_prompt_bytes), or "
                "give some tools `defer_loading`");
}

ToolSpec exec_spec(std::span<const ToolSpec> specs, const PromptOptions& options) {
  return catalog::exec_prompt(catalog::pointers_to(specs), options).exec;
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
  if (!catalog::has_freeform_tools(format)) options.freeform_exec = false;
  return write_tool_list(std::array{exec_spec(specs, options), wait_spec(options)}, format);
}

ToolSpec tool_search_spec() {
  Json limit = property("integer", "The most tools to return.");
  limit["minimum"] = 1;
  limit["default"] = default_search_limit;
  return {.name = "tool_search",
          .description =
              "Finds tools by name or by what they do. The best matches come first, with their declarations; "
              "the rest get one line each. Search for a tool's exact name to see all of it.",
          .parameters = closed_object(
              {{"query", property("string", "A few keywords, or a tool's name.")}, {"limit", limit}}, "query"),
          .output_schema = parse_json(R"({"type": "object", "required": ["tools"], "properties": {"tools": {
            "type": "array", "items": {"type": "object", "required": ["name", "description", "signature"], "properties": {
              "name": {"type": "string"}, "description": {"type": "string"}, "signature": {"type": "string"}}}}}})")};
}

}  // namespace toolcell
