#pragma once

#include <functional>
#include <map>
#include <string>

#include <toolcell/mcp.hpp>

namespace toolcell::cli {

/// The questions of MCP servers that have been put to the client of `toolcell items`.
class Elicitations {
 public:
  /// Returns the `toolcell.request` line.
  Json open(const McpElicitation& question, std::function<void(McpAnswer)> reply);
  /// Returns whether a `toolcell.response` line was to one of them. Throws std::invalid_argument if it is malformed.
  bool take(const Json& response);
  void cancel_all();

 private:
  std::map<std::string, std::function<void(McpAnswer)>> replies_;
};

}  // namespace toolcell::cli
