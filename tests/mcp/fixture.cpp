#include "fixture.hpp"

#include <cstdlib>

#include <boost/algorithm/string/replace.hpp>

#include "base/concat.hpp"

namespace toolcell::testing {
namespace {

std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += concat('\'', boost::replace_all_copy(word, "'", "'\\''"), "' ");
  return line;
}

std::string reporting(const std::string& call) {
  return concat("text(await tools.", call, ".then((r) => r.content[0].text, (e) => `${e.code}: ${e.message}`))");
}

}  // namespace

FakeServer::FakeServer(const FakeKind& kind, const std::string& name) : config{.name = name} {
  folder.write("heard", "");
  const std::vector<std::string> command{TOOLCELL_NODE,  TOOLCELL_FAKE_SERVER, kind.era,
                                         kind.transport, folder.path(),        kind.quirk};
  config.transport = McpProgram{.command = command};
  if (kind.transport == "stdio") return;

  std::string line = "exec " + shell_line(command);
  if (kind.transport == "https") {
    line = concat(shell_line({TOOLCELL_OPENSSL, "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=fake",
                              "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", folder.path() / "key.pem", "-out",
                              folder.path() / "cert.pem"}),
                  "2>/dev/null && ",
                  shell_line({"install", "-D", folder.path() / "cert.pem", folder.path() / "authorities/cert.pem"}),
                  "&& ", shell_line({TOOLCELL_OPENSSL, "rehash", folder.path() / "authorities"}), "&& ", line);
  }
  input_.reset(::popen(line.c_str(), "we"));  // NOLINT(bugprone-command-processor): every word is quoted.
  wait_until([&] { return std::filesystem::exists(folder.path() / "url"); });
  config.transport = McpEndpoint{.url = folder.read("url") + "/mcp"};
}

std::size_t FakeServer::heard(std::string_view text) const {
  const std::string all = folder.read("heard");
  std::size_t count = 0;
  for (auto found = all.find(text); found != std::string::npos; found = all.find(text, found + 1)) ++count;
  return count;
}

McpListing McpTest::connect(const McpServer& server) {
  McpListing listing = client->connect({server}).at(0);
  EXPECT_EQ(listing.error, "");
  return listing;
}

std::string McpTest::run(const std::string& source) {
  const Observation seen = session.exec(source, {.yield_time = forever});
  return seen.error.empty() ? seen.text() : seen.error;
}

std::string McpTest::outcome(const std::string& call) { return run(reporting(call)); }

std::string McpTest::begin(const std::string& call) {
  return session.exec("yield_control(); " + reporting(call), {.yield_time = forever}).cell_id;
}

std::string McpTest::outcome_of(const std::string& cell_id) {
  return session.wait(cell_id, {.yield_time = forever}).text();
}

std::vector<std::string> names_in(const McpListing& listing) {
  std::vector<std::string> names;
  names.reserve(listing.tools.size());
  for (const ToolSpec& spec : listing.tools) names.push_back(spec.name);
  return names;
}

}  // namespace toolcell::testing
