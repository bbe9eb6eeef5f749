// `toolcell login` and `toolcell logout`.

#include <unistd.h>

#include <iostream>
#include <mutex>

#include <toolcell/mcp.hpp>

#include "async/event_thread.hpp"
#include "base/concat.hpp"
#include "base/quiet_thread.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"
#include "cli/setup.hpp"
#include "http_client/url.hpp"
#include "http_server/server.hpp"
#include "shell/shell.hpp"

namespace toolcell::cli {
namespace {

constexpr std::size_t max_pasted_bytes = std::size_t{64} * 1024;

std::string state_in(const std::string& url) {
  return http::find_header(http::query_fields(url), "state").value_or("");
}

/// Takes the address to which the browser is redirected, from the browser itself or pasted in by the user.
class RedirectReceiver final : public http_server::Handler, public std::enable_shared_from_this<RedirectReceiver> {
 public:
  void begin(const McpLogin& login, std::function<void(std::string)> reply) {
    std::cerr << "To log in to `" << printable(login.server) << "`, open this address in a browser:\n";
    const std::scoped_lock lock(mutex_);
    state_ = state_in(login.url);
    reply_ = std::move(reply);
    std::cout << printable(login.url) << '\n' << std::flush;
    std::cerr << "If the browser is on another machine, it ends at a page that does not load. Paste that page's "
                 "address here.\n";
    // Nothing can interrupt a read of a terminal, so the thread ends with the program.
    if (!std::exchange(reads_input_, true)) quiet_thread([self = shared_from_this()] { self->read_input(); }).detach();
  }

  std::optional<http_server::Response> refusal_of(const http_server::Request&) const override { return std::nullopt; }

  void serve(const http_server::Request& request, const std::shared_ptr<http_server::Exchange>& exchange) override {
    const bool is_awaited = take(request.target);
    exchange->finish(is_awaited ? error_response(200, "toolcell has the answer. You can close this page.")
                                : error_response(400, "This is not the answer that toolcell is waiting for."));
  }

  http_server::Response error_response(unsigned status, std::string_view reason) const override {
    return {status, {{"Content-Type", "text/plain; charset=utf-8"}}, concat(reason, '\n')};
  }

 private:
  /// Any page or program can send a request to our port, and must not be able to end the login with it.
  bool take(const std::string& url) {
    const std::scoped_lock lock(mutex_);
    if (!reply_ || state_in(url) != state_) return false;
    std::exchange(reply_, nullptr)(url);
    return true;
  }

  void read_input() {
    std::string line;
    for (char byte = 0; ::read(STDIN_FILENO, &byte, 1) == 1;) {
      if (byte != '\n' && line.size() < max_pasted_bytes) line += byte;
      if (byte == '\n') take_pasted(std::exchange(line, {}));
    }
    take_pasted(line);
  }

  void take_pasted(std::string_view line) {
    if (!trimmed(line).empty() && !take(std::string(trimmed(line))))
      std::cerr << "That is not this login's answer. Paste the whole address, with its `code` and `state`.\n";
  }

  std::mutex mutex_;
  std::string state_;
  std::function<void(std::string)> reply_;
  bool reads_input_ = false;
};

/// Serves a redirect URI that is on this machine, until it is destroyed.
class RedirectListener {
 public:
  /// An empty `redirect_uri` becomes that of a free port.
  RedirectListener(std::shared_ptr<RedirectReceiver> receiver, std::string& redirect_uri) {
    const http::Url url =
        http::Url::parse(redirect_uri.empty() ? "http://127.0.0.1:0" : redirect_uri).value_or(http::Url());
    const std::optional<net::tcp::endpoint> address = net::read_endpoint(url.origin.substr(url.origin.rfind('/') + 1));
    if (!url.origin.starts_with("http:") || !url.is_loopback() || !address) return;
    try {
      const auto bound = http_server::serve(thread_.get_executor(), *address, std::move(receiver), {.connections = 16});
      if (redirect_uri.empty()) redirect_uri = concat("http://127.0.0.1:", bound.port(), "/callback");
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error(concat("cannot listen at ", url.origin, ": ", error.code().message()));
    }
  }
  RedirectListener(const RedirectListener&) = delete;
  RedirectListener& operator=(const RedirectListener&) = delete;
  ~RedirectListener() { thread_.context()->stop(); }

 private:
  EventThread thread_{print_diagnostic};
};

McpServer named_server(const SharedFlags& shared, const LoginFlags& flags) {
  if (shared.mcp_configs.empty())
    throw std::invalid_argument(concat("name the file that has the server `", flags.server, "` with --mcp-config"));
  std::vector<std::string> names;
  std::vector<std::string> warnings;
  for (const std::filesystem::path& file : shared.mcp_configs) {
    McpConfig config = read_mcp_config(file, shared.session.options.workspace);
    for (McpServer& server : config.servers) {
      if (server.name == flags.server) return std::move(server);
      names.push_back(server.name);
    }
    std::ranges::move(config.warnings, std::back_inserter(warnings));
  }
  throw std::invalid_argument(concat("there is no server `", flags.server, '`', names.empty() ? "" : ", only ",
                                     join(names, ", "), warnings.empty() ? "" : "\n", join(warnings, "\n")));
}

}  // namespace

int log_in(const SharedFlags& shared, const LoginFlags& flags) {
  McpServer server = named_server(shared, flags);
  auto* const endpoint = std::get_if<McpEndpoint>(&server.transport);
  if (endpoint == nullptr || !endpoint->oauth)
    throw std::invalid_argument(concat('`', server.name, "` takes no login: it is a program, or has OAuth turned off"));
  McpOAuth& oauth = *endpoint->oauth;
  oauth.scopes.insert(oauth.scopes.end(), flags.scopes.begin(), flags.scopes.end());

  const auto receiver = std::make_shared<RedirectReceiver>();
  const RedirectListener listener(receiver, oauth.redirect_uri);
  const Host host({.spares = 0});
  McpClient client(host, {.on_login = std::bind_front(&RedirectReceiver::begin, receiver)});
  const McpListing listing = client.log_in(std::move(server));
  if (!listing.error.empty()) {
    std::cerr << "toolcell: " << printable(listing.error) << '\n';
    return exit_script_failed;
  }
  std::cerr << "Logged in. `" << printable(listing.server) << "` has " << listing.tools.size() << " tools.\n";
  if (const shell::SandboxReport report = check_sandbox(host, shared); !report.hides_state_folder)
    print_warning("the sandbox here cannot hide the tokens: " + report.text);
  return exit_completed;
}

int log_out(const SharedFlags& shared, const LoginFlags& flags) {
  McpServer server{flags.server, McpEndpoint()};
  try {
    server = named_server(shared, flags);
  } catch (const std::invalid_argument& error) {
    // A login outlasts its entry, and must be removable once that is disabled or gone.
    if (!shared.mcp_configs.empty()) print_warning(concat(error.what(), "; every login of that name is forgotten"));
  }
  const bool had_login = forget_mcp_login(server);
  std::cerr << (had_login ? "Logged out of `" : "There was no login for `") << printable(flags.server) << "`.\n";
  return exit_completed;
}

}  // namespace toolcell::cli
