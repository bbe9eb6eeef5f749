#include "mcp/failure.hpp"

#include <array>

#include <toolcell/mcp.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace toolcell::mcp {
namespace {

constexpr std::size_t shown_bytes = 2000;

/// In the order of Failure::Kind.
constexpr std::array codes{mcp_error::unavailable,    mcp_error::timeout,    mcp_error::bad_response,
                           mcp_error::protocol_error, mcp_error::http_error, call_error::limit};

}  // namespace

ToolError explain(const Failure& failure, const std::string& server, const std::string& log,
                  const http::Secrets& secrets) {
  // Redacting comes before cutting, which could leave half a secret.
  const std::string text(utf8_head(secrets.redact_error(failure.what()), shown_bytes));
  std::string message;
  if (failure.kind() == Failure::Kind::protocol_error) {
    message = concat("MCP error ", failure.number(), " from server `", server, "`: ", text);
  } else if (failure.kind() == Failure::Kind::http_error) {
    message =
        concat("HTTP status ", failure.number(), " from MCP server `", server, '`', text.empty() ? "" : ": ", text);
  } else {
    message = concat("MCP server `", server, "` ", text);
    const std::string redacted(trimmed_end(secrets.redact_error(log)));
    if (!redacted.empty()) message += concat(". The end of its log:\n", utf8_tail(redacted, shown_bytes));
  }
  return ToolError(repair_utf8(std::move(message)), codes.at(static_cast<std::size_t>(failure.kind())),
                   failure.number());
}

}  // namespace toolcell::mcp
