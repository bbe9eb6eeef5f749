// Servers as people write them down: in an `mcpServers` file, or as a tool of the Responses API.

#include <set>

#include <toolcell/mcp.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "mcp/config/server_entry.hpp"
#include "mcp/config/spellings.hpp"
#include "mcp/config/tool_rules.hpp"
#include "mcp/config/variables.hpp"

namespace toolcell {
namespace mcp::config {
namespace {

/// The setting at a path such as `mcp.allowed`, or null. VS Code writes a whole path as one key. `*` stands for the
/// first member that has the rest.
const Json& setting_at(const Json& settings, std::string_view path) {
  const std::size_t dot = path.find('.');
  if (const Json& whole = field(settings, path); !whole.is_null() || dot == std::string_view::npos) return whole;
  if (path.starts_with("*.")) {
    for (const auto& member : members_of(settings)) {
      if (const Json& found = setting_at(member.second, path.substr(dot + 1)); is_set(found)) return found;
    }
  }
  return setting_at(field(settings, path.substr(0, dot)), path.substr(dot + 1));
}

bool looks_like_server(const Json& entry) {
  const auto has = [&](const std::string& name) { return entry.contains(name); };
  return has("command") || std::ranges::any_of(words_in(spelling::url), has);
}

/// A file's servers, and the settings that restrict them.
class ServerList {
 public:
  using Entries = std::vector<std::pair<std::string, Json>>;

  ServerList(const Json& file, const std::filesystem::path& workspace, Warnings& warnings) : warnings_(warnings) {
    const bool has_section = add_settings(file);
    const bool has_project = add_project(field(file, "projects"), workspace.empty() ? "." : workspace);
    if (has_section || has_project) {
      warn_of_servers_elsewhere();
      return;
    }
    if (!file.is_object() || !(file.empty() || std::ranges::any_of(file, looks_like_server)))
      throw std::invalid_argument(R"(expected {"mcpServers": {"NAME": {"command": …} or {"url": …}}})");
    entries_.assign(members_of(file).begin(), members_of(file).end());
  }

  const Entries& entries() const { return entries_; }
  const std::string& project() const { return project_; }
  bool allows(const std::string& name) const {
    return (!allowed_ || allowed_->contains(name)) && !excluded_.contains(name);
  }

 private:
  /// Returns whether the settings have a section of servers.
  bool add_settings(const Json& settings) {
    std::string used;
    for (const std::string& path : words_in(spelling::servers)) {
      const Json& section = setting_at(settings, path);
      if (section.is_object() && used.empty()) {
        used = path;
        add_entries(section);
      } else if (section.is_object() && std::ranges::any_of(section, looks_like_server)) {
        warnings_.push_back(
            concat("the servers in \"", path, "\" are left out, since the file also has \"", used, '"'));
      }
    }
    if (!used.empty() || settings.contains("projects")) add_restrictions(settings);
    return !used.empty();
  }

  void add_entries(const Json& section) {
    std::erase_if(entries_, [&](const auto& replaced) { return section.contains(replaced.first); });
    // Gemini CLI's `mcp` has lists of names, and no servers.
    for (const auto& entry : members_of(section)) {
      if (!entry.second.is_array() || !is_in(" allowed excluded ", entry.first)) entries_.emplace_back(entry);
    }
  }

  void add_restrictions(const Json& settings) {
    for (const std::string& path : words_in(spelling::only_these_servers)) {
      const Json& names = setting_at(settings, path);
      if (!names.is_array() || names.empty()) continue;
      if (!allowed_) allowed_.emplace();
      for (const Json& name : names) allowed_->emplace(text_of(name));
    }
    for (const std::string& path : words_in(spelling::not_these_servers)) {
      for (const Json& name : setting_at(settings, path)) excluded_.emplace(text_of(name));
    }
    for (const Unsupported& unsupported : unsupported_settings) {
      for (const std::string& path : words_in(unsupported.names)) {
        if (is_set(setting_at(settings, path)))
          warnings_.push_back(concat('"', path, "\" is ignored: ", unsupported.advice));
      }
    }
  }

  /// Other clients apply these lists to the servers of all their files.
  void warn_of_servers_elsewhere() {
    std::set<std::string> names = excluded_;
    if (allowed_) names.insert(allowed_->begin(), allowed_->end());
    for (const auto& entry : entries_) names.erase(entry.first);
    if (names.empty()) return;
    warnings_.push_back(concat("its lists of servers to use or skip do not apply to other files, and so not to ",
                               join(names, ", "), R"(; use a server's own "disabled")"));
  }

  /// Claude Code keeps the settings of each folder under its path. Returns whether any folder has servers.
  bool add_project(const Json& projects, const std::filesystem::path& folder) {
    bool others_have_servers = false;
    for (const auto& [path, settings] : members_of(projects)) {
      if (std::error_code missing; std::filesystem::equivalent(path, folder, missing)) {
        project_ = path;
        if (!add_settings(settings)) add_restrictions(settings);
        return true;
      }
      others_have_servers |= is_set(field(settings, "mcpServers"));
    }
    if (others_have_servers)
      warnings_.emplace_back(
          R"(the servers in "projects" are left out, since they are for other folders than the workspace)");
    return others_have_servers;
  }

  Warnings& warnings_;
  Entries entries_;
  std::string project_;
  std::optional<std::set<std::string>> allowed_;
  std::set<std::string> excluded_;
};

Json parse_file(const std::string& text, const std::filesystem::path& path) {
  if (path.extension() == ".toml") throw std::invalid_argument(R"(TOML is not read; write JSON with "mcpServers")");
  if (text.starts_with("```"))
    throw std::invalid_argument("the file starts with a Markdown fence; remove the ``` lines");
  try {
    return parse_json(text, hand_written);
  } catch (const std::invalid_argument& error) {
    // The parser goes on to quote the text, which may be a credential.
    const std::string message = error.what();
    throw std::invalid_argument(message.substr(0, message.find("; last read")));
  }
}

McpConfig read_servers(const Json& servers, Source source) {
  McpConfig config;
  const ServerList list(servers, source.workspace, config.warnings);
  source.project = list.project();
  std::size_t entries = 0;
  std::vector<std::string> mistakes;
  for (const auto& [name, fields] : list.entries()) {
    if ((!fields.is_object() && is_comment(name)) || !list.allows(name)) continue;
    ++entries;
    try {
      if (auto server = read_server_entry(name, fields, source, config.warnings))
        config.servers.push_back(std::move(*server));
    } catch (const std::invalid_argument& error) {
      mistakes.emplace_back(error.what());
      config.warnings.push_back(concat(error.what(), " (the server is left out)"));
    }
  }
  if (entries > 0 && mistakes.size() == entries) throw std::invalid_argument(join(mistakes, "\n"));
  return config;
}

}  // namespace
}  // namespace mcp::config

McpConfig read_mcp_servers(const Json& servers, const std::filesystem::path& workspace) {
  return mcp::config::read_servers(servers, {.workspace = workspace});
}

McpConfig read_mcp_config(const std::filesystem::path& path) { return read_mcp_config(path, {}); }

McpConfig read_mcp_config(const std::filesystem::path& path, const std::filesystem::path& workspace) {
  using namespace mcp::config;
  const std::string text = read_settings_file(path);
  try {
    McpConfig config = read_servers(parse_file(text, path), {path, workspace});
    for (std::string& warning : config.warnings) warning = concat(path.native(), ": ", warning);
    return config;
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(concat(path.native(), ": ", error.what()));
  }
}

McpServer read_mcp_declaration(const Json& declaration) {
  using namespace mcp::config;
  Entry entry(declaration, concat("the mcp tool ", catalog::shown(field(declaration, "server_label"))));
  McpServer server{.name = entry.take_required_text("server_label")};
  if (!entry.has("server_url")) entry.fail("server_url", "is missing; connectors and tunnels are not supported");
  McpEndpoint endpoint{entry.take_text("server_url"), take_pairs(entry, "headers")};
  if (entry.has("authorization")) endpoint.headers["Authorization"] = "Bearer " + take_any_text(entry, "authorization");
  server.transport = std::move(endpoint);
  server.description = entry.take_text("server_description");
  // The provider's declarations gain fields that mean nothing to us, so only a misspelt restriction matters here.
  Warnings ignored;
  take_tool_rules(entry, server, "always", ignored);
  take_other_fields(entry, ignored);
  return server;
}

}  // namespace toolcell
