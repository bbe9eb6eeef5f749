#include "codex/catalog.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/concat.hpp"
#include "codex/ids.hpp"
#include "codex/json_check.hpp"
#include "codex/rpc_error.hpp"

namespace toolcell::codex {
namespace {

wire::ToolDefinition decode_tool(const std::string& encoded) {
  wire::ToolDefinition tool;
  if (!tool.ParseFromString(encoded)) throw RpcError(Code::internal, "a tool definition cannot be decoded");
  check_id("a tool's name", tool.name());
  check_id("a tool's tool_name", tool.tool_name().name());
  if (tool.kind() != wire::FUNCTION && tool.kind() != wire::FREEFORM) {
    throw RpcError(Code::invalid_argument, concat("the kind of ", tool.name(), " must be function or freeform"));
  }
  if (tool.has_input_schema_json()) check_json("the input schema of " + tool.name(), tool.input_schema_json());
  if (tool.has_output_schema_json()) check_json("the output schema of " + tool.name(), tool.output_schema_json());
  return tool;
}

[[noreturn]] void refuse_revision(std::uint64_t revision, std::string_view why) {
  throw RpcError(Code::failed_precondition, concat("catalog revision ", revision, ' ', why));
}

}  // namespace

Catalog::Catalog(Encoded definitions) : encoded_(std::move(definitions)) {
  std::vector<ToolInfo> infos;
  for (const std::string& encoded : encoded_) {
    wire::ToolDefinition tool = decode_tool(encoded);
    ToolInfo& info = infos.emplace_back(ToolInfo{tool.name(), std::move(*tool.mutable_description())});
    if (tool.has_signature()) info.signature = std::move(*tool.mutable_signature());
    definitions_.insert_or_assign(info.name, std::move(tool));
  }
  directory_ = tool_directory(std::move(infos));
}

bool Catalog::was_made_from(const Encoded& definitions) const { return std::ranges::equal(encoded_, definitions); }

std::shared_ptr<const Catalog> CatalogHistory::resolve(wire::ExecuteRequest& request) {
  Catalog::Encoded& tools = *request.mutable_enabled_tools();
  if (!request.has_catalog_revision()) return decode(tools);

  const std::uint64_t revision = request.catalog_revision();
  if (revision == 0) refuse_revision(revision, "is not valid");
  if (revision == revision_) {
    if (!tools.empty() && !numbered_->was_made_from(tools)) refuse_revision(revision, "has other tools");
    return numbered_;
  }
  if (tools.empty()) refuse_revision(revision, "is unknown");
  if (revision < revision_) return decode(tools);
  numbered_ = decode(tools);
  revision_ = revision;
  return numbered_;
}

std::shared_ptr<const Catalog> CatalogHistory::decode(Catalog::Encoded& definitions) {
  if (!latest_ || !latest_->was_made_from(definitions)) latest_ = std::make_shared<Catalog>(std::move(definitions));
  return latest_;
}

}  // namespace toolcell::codex
