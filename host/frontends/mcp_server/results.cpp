#include "mcp_server/results.hpp"

#include <string>

#include "base/concat.hpp"

namespace toolcell::mcp_server {
namespace {

constexpr std::string_view first_version_with_audio = "2025-03-26";

}  // namespace

Json text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

Json error_result(std::string_view text) { return {{"content", Json::array({text_block(text)})}, {"isError", true}}; }

Json call_result(const Answer& answer, std::string_view version) {
  Json result = answer.to_model_output(ToolFormat::mcp);
  for (Json& block : result["content"]) {
    if (block["type"] == "audio" && version < first_version_with_audio)
      block = text_block(concat("[toolcell] The audio here was left out: MCP ", version, " cannot carry it."));
  }
  if (const std::optional<Observation>& seen = answer.observation)
    result["_meta"] = {{"toolcell/status", to_string(seen->status)}, {"toolcell/cellId", seen->cell_id}};
  return result;
}

}  // namespace toolcell::mcp_server
