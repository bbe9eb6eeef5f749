#include <toolcell/mcp.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "http_client/secrets.hpp"
#include "mcp/config/variables.hpp"

namespace toolcell::fuzz {
namespace {

void try_env_file(std::string_view input) {
  std::vector<std::size_t> bad_lines;
  for (const auto& variable : mcp::config::parse_env_file(input, bad_lines)) {
    const std::string& name = variable.first;
    require(!name.empty() && name.find_first_of("=\n ") == std::string::npos, "a variable's name is one word");
  }
  require(std::ranges::is_sorted(bad_lines), "lines are counted upwards");
}

/// `text` is every setting in which credentials are looked for, and what a server says around one.
void try_secrets(const std::string& text) {
  const std::string password = "Zq7-not-a-word";
  http::Secrets secrets;
  secrets.add_from_url(concat("db://ann:", password, "@host/", text));
  secrets.add_from_header("Cookie", text);
  secrets.add_from_variable("API_TOKEN", text);
  secrets.add_from_command({text, text});

  const std::string said = concat(text, password, text);
  require(secrets.redact_error(said).find(password) == std::string::npos, "no error has a password");
  Json result = {{said, Json::array({said})}};
  secrets.redact(result);
  const auto member = result.begin();
  require(concat(member.key(), ' ', text_of(member->front())).find(password) == std::string::npos,
          "no key or string of a result has a password");
}

}  // namespace

/// The input is an `mcpServers` file, a file of variables, or one setting of a server.
void mcp_config(std::string_view input) {
  try_secrets(std::string(input));
  try_env_file(input);
  const Json file = json_in(input);
  // Such an entry would have us read any file of this machine.
  if (lower_case(JsonText(file).release()).find("file") != std::string::npos) return;
  McpConfig config;
  accepts([&] { config = read_mcp_servers(file); });
  for (const McpServer& server : config.servers) {
    if (const auto* endpoint = std::get_if<McpEndpoint>(&server.transport))
      require(!endpoint->url.empty(), "an endpoint has a URL");
    for (const McpToolFilter& filter : {server.allowed_tools, server.require_approval}) {
      if (filter) filter({.name = "send"});
    }
  }
}

}  // namespace toolcell::fuzz
