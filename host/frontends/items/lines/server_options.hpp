#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <toolcell/mcp.hpp>

#include "lines/open_request.hpp"

namespace toolcell::lines {

struct LineServerOptions {
  /// What a session gets unless its `toolcell.open` says otherwise.
  OpenRequest defaults{};
  /// Of the tools that the host has for all sessions: the entries that are not functions, and the MCP servers.
  std::vector<Json> shared_entries{};
  std::vector<McpListing> shared_listings{};
  std::filesystem::path skill_library{};
  /// Those that are open or closing.
  std::size_t max_sessions = 16'384;
  /// Takes the warnings about a `toolcell.open` without an id, whose client may not look for them in the reply.
  std::function<void(const std::string& warning)> on_warning = [](const std::string&) {};
  /// The default session is opening by itself, so the host's tools are all that it will have.
  std::function<void()> on_default_session = [] {};
  /// The input has ended or close() was called, and every session has closed.
  std::function<void()> on_done = [] {};
};

}  // namespace toolcell::lines
