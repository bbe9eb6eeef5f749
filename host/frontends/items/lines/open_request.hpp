#pragma once

#include <string>
#include <vector>

#include "lines/observation_json.hpp"
#include "lines/shared_apis.hpp"
#include "settings/declared_tools.hpp"
#include "settings/session_settings.hpp"

namespace toolcell::lines {

/// Which `toolcell.event` lines a session gets.
struct EventChoice {
  bool enabled = false;
  EventContent content{};
};

/// All that a `toolcell.open` line can say. The flags fill in one of these as the defaults.
struct OpenRequest {
  settings::SessionSettings session{};
  ModelToolOptions model_tools{};
  /// Whether `toolcell.opened` has the model's tools.
  bool lists_model_tools = true;
  EventChoice events{};
  bool run_programs = false;
  /// Whether the client supplies the tokens of the session's own MCP servers.
  bool mcp_tokens = false;
  /// The session's own, with the servers of `mcp_servers` among them.
  settings::DeclaredTools declared{};
  /// Those of the `openapi` entries among them.
  std::vector<std::shared_ptr<SessionApi>> apis{};
  JsonText store{};
};

/// The rows that `toolcell items` has as flags, and the other commands lack.
settings::OptionTable items_option_table(OpenRequest& request);
/// `format`, `mixed` and `functions_only`.
settings::OptionTable model_tools_option_table(ModelToolOptions& options);

/// Changes `request` as the fields of a `toolcell.open` line say, and returns the warnings. Throws
/// std::invalid_argument as settings::read_fields does.
std::vector<std::string> read_open_request(const Json& fields, OpenRequest& request);

}  // namespace toolcell::lines
