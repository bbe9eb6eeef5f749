#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <toolcell/mcp.hpp>

#include "mcp_wire/mirroring.hpp"

namespace toolcell::mcp {

/// What it takes to call one of a server's tools.
struct RemoteTool {
  std::string name{};
  std::vector<MirroredArgument> mirrored{};
};

/// Where tools are registered, as by Host::add and Host::remove.
struct Registry {
  std::function<std::vector<std::string>(ToolSpec spec, RemoteTool remote)> add{};
  std::function<void(const std::string& name)> remove{};
};

/// What a server has said of its tools.
struct ToolListing {
  /// The entries of `tools/list`, unchecked.
  std::vector<Json> entries{};
  std::string instructions{};
  bool has_routing_headers = false;
};

/// Keeps the registered tools of one server in step with what it offers.
class RegisteredTools {
 public:
  explicit RegisteredTools(Registry registry) : registry_(std::move(registry)) {}

  /// Leaves the tools that have not changed as they are. Returns whether any has.
  bool update(const McpServer& server, const ToolListing& offered);
  void clear();

  /// Without a server's name or an error.
  const McpListing& listing() const { return listing_; }

 private:
  struct Registered {
    std::string definition;
    std::vector<std::string> warnings;
  };

  Registry registry_;
  /// By their unique names, since a host may rename a tool whose key is taken.
  std::map<std::string, Registered> registered_;
  McpListing listing_;
};

}  // namespace toolcell::mcp
