#include "mcp/failure.hpp"

#include <array>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "mcp/secrets.hpp"

namespace toolcell::mcp {
namespace {

constexpr std::size_t shown_bytes = 2000;

/// In the order of Failure::Kind.
constexpr std::array codes{"mcp_unavailable", "mcp_timeout", "mcp_bad_response", "mcp_protocol_error",
                           "mcp_http_error"};

}  // namespace

ToolError explain(const Failure& failure, const std::string& server, const std::string& log, const Secrets& secrets) {
  // Blanking comes before cutting, which could leave half a secret.
  const std::string text(utf8_head(secrets.blank_in_error(failure.what()), shown_bytes));
  std::string message;
  if (failure.kind() == Failure::Kind::protocol_error) {
    message = concat("MCP error ", failure.number(), " from server `", server, "`: ", text);
  } else if (failure.kind() == Failure::Kind::http_error) {
    message =
        concat("HTTP status ", failure.number(), " from MCP server `", server, '`', text.empty() ? "" : ": ", text);
  } else {
    message = concat("MCP server `", server, "` ", text);
    const std::string blanked(trimmed_end(secrets.blank_in_error(log)));
    if (!blanked.empty()) message += concat(". The end of its log:\n", utf8_tail(blanked, shown_bytes));
  }
  return ToolError(repair_utf8(std::move(message)), codes.at(static_cast<std::size_t>(failure.kind())),
                   failure.number());
}

}  // namespace toolcell::mcp
