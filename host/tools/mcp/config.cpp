// Servers as people write them down: in an `mcpServers` file, or as a tool of the Responses API.

#include <cstdlib>
#include <set>

#include <toolcell/catalog.hpp>
#include <toolcell/mcp.hpp>
#include <toolcell/trusted_files.hpp>

#include "base/concat.hpp"
#include "base/credential_names.hpp"
#include "base/file.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "catalog/entry.hpp"
#include "catalog/spelling.hpp"
#include "http_client/secrets.hpp"

namespace toolcell {
namespace {

using catalog::Entry;
using JsonType = Json::value_t;

constexpr std::size_t max_file_bytes = 16 * mebibyte;

/// An entry that is well-formed, but of no use here.
struct Unusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The first of several spellings of a field that the entry has, or else the first.
const char* spelling_in(const Entry& entry, std::initializer_list<const char*> spellings) {
  const auto* const found = std::ranges::find_if(spellings, [&](const char* name) { return entry.has(name); });
  return found == spellings.end() ? *spellings.begin() : *found;
}

// The next three never show a value in an error, since it may be a credential.

std::string as_text(const Json& value, const Entry& entry, std::string_view name) {
  if (value.is_structured() || value.is_null()) entry.fail(name, "must hold only strings");
  return value.is_string() ? value.get<std::string>() : JsonText(value).release();
}

std::vector<std::string> take_words(Entry& entry, std::string_view name) {
  const Json list = entry.take(name);
  if (!list.is_null() && !list.is_array()) entry.fail(name, "must be an array of strings");
  std::vector<std::string> words;
  for (const Json& word : list) words.push_back(as_text(word, entry, name));
  return words;
}

std::map<std::string, std::string> take_pairs(Entry& entry, std::string_view name) {
  const Json object = entry.take(name);
  if (!object.is_null() && !object.is_object()) entry.fail(name, "must be an object of strings");
  std::map<std::string, std::string> pairs;
  for (const auto& [key, value] : members_of(object)) {
    if (!value.is_null()) pairs[key] = as_text(value, entry, name);
  }
  return pairs;
}

/// A list of names, or `{tool_names?, read_only?}`. A tool must fit all that is given.
McpToolFilter take_filter(Entry& entry, std::string_view name) {
  Json given = entry.take(name);
  if (given.is_null()) return {};
  Entry filter(given.is_array() ? Json{{"tool_names", std::move(given)}} : std::move(given),
               concat(entry.label(), ": \"", name, '"'));
  const bool has_names = filter.has("tool_names");
  const std::vector<std::string> names = take_words(filter, "tool_names");
  const std::optional<bool> read_only = filter.take_flag("read_only");
  if (const Json rest = filter.take_rest(); !rest.is_null()) filter.fail(rest.begin().key(), "is not a field");
  return [has_names, listed = std::set(names.begin(), names.end()), read_only](const ToolSpec& spec) {
    const bool only_reads = field(field(spec.other_fields, "annotations"), "readOnlyHint") == true;
    return (!has_names || listed.contains(spec.name) || listed.contains("*")) &&
           read_only.value_or(only_reads) == only_reads;
  };
}

/// A file that serves several clients may have a filter in each one's spelling, and they all hold.
std::vector<McpToolFilter> take_filters(Entry& entry, std::initializer_list<const char*> spellings) {
  std::vector<McpToolFilter> filters;
  for (const char* name : spellings) {
    if (McpToolFilter filter = take_filter(entry, name)) filters.push_back(std::move(filter));
  }
  return filters;
}

McpToolFilter take_tools_to_offer(Entry& entry) {
  const auto allowed = take_filters(entry, {"allowed_tools", "allowedTools", "enabled_tools", "includeTools", "tools"});
  const auto excluded = take_filters(entry, {"disabled_tools", "disabledTools", "excludeTools"});
  if (allowed.empty() && excluded.empty()) return {};
  return [allowed, excluded](const ToolSpec& spec) {
    const auto fits = [&](const McpToolFilter& filter) { return filter(spec); };
    return std::ranges::all_of(allowed, fits) && std::ranges::none_of(excluded, fits);
  };
}

/// Where the filters leave any doubt, a tool asks.
McpToolFilter read_approval(Json given, const Entry& entry) {
  if (given == "never" || given == false) return {};
  if (given == "always" || given == true) given = Json::object();
  if (!given.is_object()) entry.fail("require_approval", R"(must be "always", "never" or an object of those two)");
  Entry filters(std::move(given), entry.label() + R"(: "require_approval")");
  const McpToolFilter always = take_filter(filters, "always");
  const McpToolFilter never = take_filter(filters, "never");
  if (const Json rest = filters.take_rest(); !rest.is_null()) filters.fail(rest.begin().key(), "is not a field");
  return [always, never](const ToolSpec& spec) { return !never || !never(spec) || (always && always(spec)); };
}

/// Reads the fields that both forms have. Passing over a misspelt one would drop a guard without a word.
void take_tool_rules(Entry& entry, McpServer& server, const char* default_approval) {
  const Json approval = entry.take("require_approval");
  server.require_approval = read_approval(approval.is_null() ? Json(default_approval) : approval, entry);
  server.allowed_tools = take_tools_to_offer(entry);
  server.defer_loading = entry.take_flag("defer_loading").value_or(false);
  // Its callers are written as a function's are.
  Json function = {{"name", server.name}, {"allowed_callers", entry.take("allowed_callers")}};
  server.callers = read_tool_list(std::move(function)).tools.front().spec.callers;

  constexpr auto guards =
      std::to_array<std::string_view>({"require_approval", "allowed_tools", "allowed_callers", "disabled_tools"});
  for (const Json rest = entry.take_rest(); const auto& [name, value] : members_of(rest)) {
    if (const auto meant = catalog::likely_meant(name, guards))
      entry.fail(name, concat("is not a field; did you mean \"", *meant, "\"?"));
  }
}

/// One entry of an `mcpServers` file.
class ServerReader {
 public:
  ServerReader(const std::string& name, Json fields)
      : entry_(std::move(fields), concat("server \"", name, '"')), server_{.name = name} {}

  std::optional<McpServer> read() && {
    if (entry_.take_flag("disabled") == true || entry_.take_flag("enabled") == false) return std::nullopt;
    if (is_remote()) {
      server_.transport = read_endpoint();
    } else {
      server_.transport = read_program();
    }
    server_.description = entry_.take_text("description");
    take_seconds("startup_timeout_sec", server_.start_timeout);
    take_seconds("tool_timeout_sec", server_.call_timeout);
    server_.max_call_time = std::max(server_.max_call_time, server_.call_timeout);
    take_tool_rules(entry_, server_, "never");
    return std::move(server_);
  }

 private:
  const char* url_field() const { return spelling_in(entry_, {"url", "httpUrl", "serverUrl"}); }

  bool is_remote() {
    const std::string type = lower_case(entry_.take_text("type"));
    if (type == "stdio" || type == "local") return false;
    if (type.ends_with("http") || type == "remote") return true;
    if (!type.empty())
      throw Unusable(concat("its type is \"", type, R"(", and only "stdio" and "http" are supported)"));
    if (entry_.has("command") == entry_.has(url_field())) entry_.fail("command", R"(or "url" is needed, and not both)");
    return !entry_.has("command");
  }

  McpProgram read_program() {
    McpProgram program{.variables = take_pairs(entry_, "env")};
    program.variables.merge(take_pairs(entry_, "environment"));
    const Json command = entry_.take("command");
    if (command.empty() || (command.is_string() && text_of(command).empty()))
      entry_.fail("command", "is missing or empty");
    for (const Json& word : command.is_array() ? command : Json::array({command}))
      program.command.push_back(expand(as_text(word, entry_, "command")));
    for (const std::string& word : take_words(entry_, "args")) program.command.push_back(expand(word));
    for (auto& [name, value] : program.variables) value = expand(value);
    if (const std::string folder = expand(entry_.take_text("cwd")); !folder.empty()) program.folder = folder;
    return program;
  }

  McpEndpoint read_endpoint() {
    McpEndpoint endpoint{expand(entry_.take_required_text(url_field())), take_pairs(entry_, "headers")};
    for (auto& [name, value] : endpoint.headers) value = expand(value);
    return endpoint;
  }

  void take_seconds(const char* name, std::chrono::milliseconds& target) {
    const Json given = entry_.take(name);
    if (given.is_null()) return;
    if (!given.is_number() || given <= 0 || given > 1e9)
      entry_.fail(name, concat("must be a positive number of seconds, not ", catalog::shown(given)));
    target = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(given.get<double>()));
  }

  /// Replaces `${NAME}`, `${env:NAME}` and `${NAME:-default}`. What they bring in is not looked at again.
  std::string expand(std::string_view text) {
    std::string expanded;
    for (auto start = text.find("${"); text.find('}', start) != std::string_view::npos; start = text.find("${")) {
      const auto end = text.find('}', start);
      expanded.append(text.substr(0, start)).append(value_of(text.substr(start + 2, end - start - 2)));
      text.remove_prefix(end + 1);
    }
    return expanded.append(text);
  }

  std::string value_of(std::string_view reference) {
    if (reference == "workspaceFolder") return std::filesystem::current_path();
    if (reference.starts_with("env:") && !reference.starts_with("env:-")) reference.remove_prefix(4);
    const auto dash = reference.find(":-");
    const std::string name(reference.substr(0, dash));
    const char* value = std::getenv(name.c_str());
    if (dash != std::string_view::npos && (value == nullptr || *value == '\0'))
      return std::string(reference.substr(dash + 2));
    if (value == nullptr) throw Unusable(concat("the variable ", name, " is not set"));
    if (looks_like_credential(name))
      (http::is_ordinary_word(value) ? server_.passwords : server_.secrets).emplace_back(value);
    return value;
  }

  Entry entry_;
  McpServer server_;
};

Json servers_in(const Json& file) {
  const Json& settings = field(file, "mcp");
  for (const Json* servers : {&field(file, "mcpServers"), &field(file, "servers"), &field(file, "mcp_servers"),
                              &field(settings, "servers"), &settings}) {
    if (servers->is_object()) return *servers;
  }
  const auto is_server = [](const Json& entry) { return entry.contains("command") || entry.contains("url"); };
  if (file.is_object() && std::ranges::all_of(file, is_server)) return file;
  throw std::invalid_argument(R"(expected {"mcpServers": {"NAME": {"command": …} or {"url": …}}})");
}

Json parse_file(const std::string& text, const std::filesystem::path& path) {
  if (path.extension() == ".toml") throw std::invalid_argument(R"(TOML is not read; write JSON with "mcpServers")");
  if (text.starts_with("```"))
    throw std::invalid_argument("the file starts with a Markdown fence; remove the ``` lines");
  // JSON starts with ASCII, which UTF-16 pads with a zero byte. The parser would only see a stray character.
  if (std::string_view(text).substr(0, 4).find('\0') != std::string_view::npos)
    throw std::invalid_argument("the file is in UTF-16; save it as UTF-8");
  try {
    return parse_json(text, hand_written);
  } catch (const std::invalid_argument& error) {
    // The parser goes on to quote the text, which may be a credential.
    const std::string message = error.what();
    throw std::invalid_argument(message.substr(0, message.find("; last read")));
  }
}

}  // namespace

McpConfig read_mcp_servers(const Json& servers) {
  McpConfig config;
  for (const Json entries = servers_in(servers); const auto& [name, fields] : members_of(entries)) {
    // People without comments in their JSON write them as members.
    if (fields.is_string() && (name.starts_with('_') || name.starts_with('$') || name.starts_with("//"))) continue;
    try {
      if (auto server = ServerReader(name, fields).read()) config.servers.push_back(std::move(*server));
    } catch (const Unusable& reason) {
      config.warnings.push_back(concat("MCP server `", name, "` is left out: ", reason.what()));
    }
  }
  return config;
}

McpConfig read_mcp_config(const std::filesystem::path& path) {
  trust_file(path);
  const std::string text = read_file(path, max_file_bytes);
  try {
    McpConfig config = read_mcp_servers(parse_file(text, path));
    for (std::string& warning : config.warnings) warning = concat(path.native(), ": ", warning);
    return config;
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(concat(path.native(), ": ", error.what()));
  }
}

McpServer read_mcp_declaration(const Json& declaration) {
  Entry entry(declaration, concat("the mcp tool ", catalog::shown(field(declaration, "server_label"))));
  McpServer server{.name = entry.take_required_text("server_label")};
  if (!entry.has("server_url")) entry.fail("server_url", "is missing; connectors and tunnels are not supported");
  McpEndpoint endpoint{entry.take_text("server_url"), take_pairs(entry, "headers")};
  if (entry.has("authorization"))
    endpoint.headers["Authorization"] = "Bearer " + as_text(entry.take("authorization"), entry, "authorization");
  server.transport = std::move(endpoint);
  server.description = entry.take_text("server_description");
  take_tool_rules(entry, server, "always");
  return server;
}

}  // namespace toolcell
