#include "mcp/config/server_entry.hpp"

#include <set>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "http/headers.hpp"
#include "mcp/config/spellings.hpp"
#include "mcp/config/tool_rules.hpp"
#include "mcp/config/variables.hpp"
#include "mcp/shell_quoted.hpp"

namespace toolcell::mcp::config {
namespace {

/// Zed once wrote a program as `"command": {path, args, env}`.
Json with_plain_command(Json fields) {
  if (!field(fields, "command").is_object()) return fields;
  Json command = std::move(fields["command"]);
  fields["command"] = field(command, "path");
  command.erase("path");
  fields.update(command);
  return fields;
}

/// One entry of an `mcpServers` file.
class ServerReader {
 public:
  ServerReader(const std::string& name, Json fields, const Source& source, Warnings& warnings)
      : entry_(with_plain_command(std::move(fields)), concat("server \"", name, '"')),
        source_(source),
        warnings_(warnings),
        server_{.name = name} {}

  std::optional<McpServer> read() && {
    if (entry_.take_flag("disabled") == true) return std::nullopt;
    for (const std::string& name : words_in(spelling::enabled)) {
      if (entry_.take_flag(name) == false) return std::nullopt;
    }
    const std::string type = lower_case(entry_.take_text("type"));
    if (type == "local" || type == "remote") expander_.expect_braces();
    if (is_remote(type)) {
      server_.transport = read_endpoint(type == "sse");
    } else {
      server_.transport = read_program();
    }
    server_.description = entry_.take_text("description");
    take_time(entry_, std::chrono::milliseconds(1), "startup_timeout_ms", server_.start_timeout);
    take_time(entry_, std::chrono::seconds(1), "startup_timeout_sec", server_.start_timeout);
    take_time(entry_, std::chrono::seconds(1), "tool_timeout_sec", server_.call_timeout);
    server_.max_call_time = std::max(server_.max_call_time, server_.call_timeout);
    take_tool_rules(entry_, server_, "never", warnings_);
    take_other_fields(entry_, warnings_);
    return std::move(server_);
  }

 private:
  bool is_remote(const std::string& type) {
    if (type == "stdio" || type == "local") return false;
    if (type.ends_with("http") || type == "remote" || type == "sse") return true;
    if (!type.empty())
      throw Unusable(concat("its type is \"", type, R"(", and only "stdio", "http" and "sse" are supported)"));
    const bool has_url = entry_.has(spelling_in(entry_, spelling::url));
    if (!has_url && !entry_.has("command") && (entry_.has("settings") || entry_.has("source")))
      throw Unusable(R"(it is an extension of Zed, without a "command" or "url")");
    if (entry_.has("command") == has_url) entry_.fail("command", R"(or "url" is needed, and not both)");
    return has_url;
  }

  McpProgram read_program() {
    const Json command = entry_.take("command");
    if (command.is_null()) entry_.fail("command", "is missing");
    if (!is_set(command)) throw Unusable(R"(its "command" is empty)");
    McpProgram program;
    for (const Json& word : command.is_array() ? command : Json::array({command}))
      program.command.push_back(as_text(word, entry_, "command"));
    std::ranges::move(take_words(entry_, "args"), std::back_inserter(program.command));
    const std::vector<std::string> words = program.command;
    for (std::size_t at = 0; at < words.size(); ++at) {
      // A shell expands `$NAME` by itself.
      const bool is_script = at >= 2 && is_in(" -c -lc ", words[at - 1]) && words[at - 2].ends_with("sh");
      program.command[at] = is_script ? expander_.expand(words[at]) : expander_.expand_value(words[at]);
    }

    program.variables = take_pairs(entry_, spelling::variables);
    for (auto& [name, value] : program.variables) value = expander_.expand_value(value);
    add_variables_file(program);
    add_inherited_variables(program);
    if (const std::string folder = expander_.expand(entry_.take_text("cwd")); !folder.empty()) program.folder = folder;
    return program;
  }

  void add_variables_file(McpProgram& program) {
    const std::filesystem::path path = expander_.expand_path(take_any_text(entry_, spelling::variables_file));
    if (path.empty()) return;
    try {
      std::vector<std::size_t> bad_lines;
      program.variables.merge(parse_env_file(read_settings_file(path), bad_lines));
      if (!bad_lines.empty())
        warnings_.push_back(concat(path.native(), ": line ", bad_lines.front(), " is not NAME=value, and is ignored"));
    } catch (const std::system_error& error) {
      warnings_.push_back(concat(R"("envFile" is ignored: )", error.what()));
    } catch (const std::invalid_argument& error) {
      throw Unusable(error.what());
    }
  }

  /// Each is a name, or `{name, source}`.
  void add_inherited_variables(McpProgram& program) {
    const std::string list = spelling_in(entry_, spelling::inherited_variables);
    for (const Json& given : entry_.take(list, Json::value_t::array)) {
      const std::string name = as_text(given.is_object() ? field(given, "name") : given, entry_, list);
      if (const auto value = expander_.variable_or_warning(name)) program.variables.emplace(name, *value);
    }
  }

  McpEndpoint read_endpoint(bool sse) {
    const std::string url_name = spelling_in(entry_, spelling::url);
    if (!entry_.has(url_name)) entry_.fail(url_name, "is missing");
    McpEndpoint endpoint{.url = expander_.expand_value(trimmed(entry_.take_text(url_name))),
                         .headers = take_pairs(entry_, spelling::headers),
                         .sse = sse};
    if (endpoint.url.empty()) throw Unusable(concat("its \"", url_name, "\" is empty"));
    for (auto& [name, value] : endpoint.headers) value = expander_.expand_value(value);
    const auto set_header = [&](const std::string& name, const std::string& value) {
      std::erase_if(endpoint.headers, [&](const auto& each) { return http::equal_ignoring_case(each.first, name); });
      endpoint.headers[name] = value;
    };
    for (const auto& [name, variable] : take_pairs(entry_, spelling::headers_from_variables)) {
      if (const auto value = expander_.variable_or_warning(variable)) set_header(name, *value);
    }
    std::string token = take_setting(entry_, spelling::token);
    if (const std::string variable = take_any_text(entry_, spelling::token_from_variable); !variable.empty())
      token = expander_.variable_or_warning(variable).value_or(token);
    if (!token.empty()) set_header("Authorization", "Bearer " + token);
    endpoint.oauth = read_oauth();
    return endpoint;
  }

  std::optional<McpOAuth> read_oauth() {
    const std::string name = spelling_in(entry_, spelling::oauth);
    Json given = entry_.take(name);
    if (given == false || field(given, "enabled") == false || (given.is_null() && source_.file.empty()))
      return std::nullopt;
    if (given.is_string() && given != "oauth")
      warnings_.push_back(concat('"', name, R"(" is ignored: use "oauth", or "headers" with a token)"));
    Entry fields(given.is_object() ? std::move(given) : Json::object(), concat(entry_.label(), ": \"", name, '"'));
    fields.take("enabled");
    McpOAuth oauth{.client_id = take_setting(fields, spelling::client_id),
                   .client_secret = take_setting(fields, spelling::client_secret),
                   .private_key = take_setting(fields, "private_key"),
                   .issuer = take_setting(fields, "issuer"),
                   .client_metadata_url = take_setting(fields, spelling::client_metadata_url),
                   .client_credentials = takes_client_credentials(fields),
                   .redirect_uri = take_setting(fields, spelling::redirect_uri),
                   .stores_login = true,
                   .login_command = login_command()};
    oauth.scopes = take_scopes(entry_, spelling::entry_scopes);
    std::ranges::move(take_scopes(fields, spelling::scopes), std::back_inserter(oauth.scopes));
    oauth.resource = take_setting(entry_, spelling::entry_resource);
    if (std::string resource = take_setting(fields, spelling::resource); !resource.empty()) oauth.resource = resource;
    if (const std::string port = take_setting(fields, spelling::callback_port);
        !port.empty() && oauth.redirect_uri.empty())
      oauth.redirect_uri = concat("http://localhost:", port, "/callback");
    take_other_fields(fields, warnings_);
    return oauth;
  }

  static bool takes_client_credentials(Entry& oauth) {
    const std::string grant = oauth.take_text("grant_type");
    if (!grant.empty() && !is_in(" authorization_code client_credentials ", grant))
      oauth.fail("grant_type", R"(must be "authorization_code" or "client_credentials")");
    return grant == "client_credentials";
  }

  /// A list, or one string with spaces.
  static std::vector<std::string> take_scopes(Entry& fields, std::string_view spellings) {
    const std::string name = spelling_in(fields, spellings);
    const Json given = fields.take(name);
    std::vector<std::string> scopes;
    for (const Json& text : given) std::ranges::move(words_in(as_text(text, fields, name)), std::back_inserter(scopes));
    return scopes;
  }

  std::string login_command() const {
    const std::string file =
        source_.file.empty() ? "FILE" : std::filesystem::absolute(source_.file).lexically_normal().string();
    return concat("toolcell login ", shell_quoted(server_.name), " --mcp-config ", shell_quoted(file),
                  source_.project.empty() ? "" : " --workspace " + shell_quoted(source_.project));
  }

  std::string take_setting(Entry& fields, std::string_view spellings) {
    return expander_.expand_with_braces(take_any_text(fields, spellings));
  }

  Entry entry_;
  const Source& source_;
  Warnings& warnings_;
  McpServer server_;
  Expander expander_{source_, server_, warnings_};
};

}  // namespace

std::optional<McpServer> read_server_entry(const std::string& name, Json fields, const Source& source,
                                           Warnings& warnings) {
  try {
    Warnings about_server;
    std::optional<McpServer> server = ServerReader(name, std::move(fields), source, about_server).read();
    for (std::set<std::string> seen; const std::string& warning : about_server) {
      if (seen.insert(warning).second) warnings.push_back(concat("MCP server `", name, "`: ", warning));
    }
    return server;
  } catch (const Unusable& reason) {
    warnings.push_back(concat("MCP server `", name, "` is left out: ", reason.what()));
    return std::nullopt;
  }
}

}  // namespace toolcell::mcp::config
