#include <optional>

#include <toolcell/catalog.hpp>

#include "base/utf8.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "mcp_wire/mirroring.hpp"
#include "schema/schema.hpp"
#include "schema/strict.hpp"

namespace toolcell::fuzz {
namespace {

void try_schema(const Json& source, Json value) {
  require(is_valid_utf8(tool_signature({.name = "tool", .parameters = source, .output_schema = source})),
          "any schema has a declaration");
  accepts([&] { mcp::mirror(mcp::mirrored_arguments(source), value); });
  accepts([&] {
    const schema::Schema compiled(source);
    require(is_valid_utf8(schema::describe(compiled.check(value))), "a failure is told in UTF-8");
    compiled.drop_added_nulls(value);
  });
  Json strict;
  if (!accepts([&] { strict = schema::strict_schema(source); })) return;
  require(accepts([&] { const schema::Schema compiled(strict); }), "a strict schema is a valid one");
}

void try_tool_list(const Json& list) {
  std::vector<ToolSpec> specs;
  if (!accepts([&] { specs = read_tool_list(list).specs(); })) return;
  declaration_file(specs);
  ToolIndex(specs).search("list orders");
  for (const ToolFormat format : {ToolFormat::responses, ToolFormat::chat, ToolFormat::anthropic, ToolFormat::mcp})
    write_tool_list(specs, format);
}

}  // namespace

/// The input is `{schema, value}`, or `{tools}`.
void schemas(std::string_view input) {
  const Json given = json_in(input);
  if (given.contains("schema")) try_schema(given["schema"], field(given, "value"));
  if (given.contains("tools")) try_tool_list(given);
}

}  // namespace toolcell::fuzz
