// toolcell-codex-host: stands in for Codex's codex-code-mode-host.

#include <csignal>
#include <iostream>
#include <optional>

#include <CLI/CLI.hpp>
#include <boost/asio/io_context.hpp>

#include "async/event_thread.hpp"
#include "base/concat.hpp"
#include "codex/service.hpp"
#include "codex/transport.hpp"
#include "flags/cell_flags.hpp"
#include "net/listener.hpp"

namespace toolcell::codex {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

constexpr int bad_usage = 2;

/// The address in `--listen`, or none for standard input and output.
std::optional<tcp::endpoint> address_of(const std::string& url, bool allow_remote) {
  if (url == "grpc+stdio://" || url == "stdio://" || url == "stdio") return std::nullopt;
  constexpr std::string_view scheme = "grpc://";
  const std::string_view place = std::string_view(url).substr(url.starts_with(scheme) ? scheme.size() : url.size());
  const std::optional<tcp::endpoint> address = net::read_endpoint(place);
  // As in Codex's own host, the address is neither a name nor left out.
  if (!address || place.find_first_of(".[") == std::string_view::npos)
    throw CLI::ValidationError("--listen", concat('"', url, "\" is neither grpc+stdio:// nor grpc://IP:PORT"));
  if (!address->address().is_loopback() && !allow_remote) {
    throw CLI::ValidationError(
        "--listen", concat(address->address().to_string(), " is not a loopback address, and anyone who can reach it ",
                           "could run scripts. If that is meant, add --allow-unauthenticated-remote"));
  }
  return address;
}

void serve(const std::optional<tcp::endpoint>& address, RuntimeOptions options, const CellSettings& settings) {
  net::raise_descriptor_limit();
  std::signal(SIGPIPE, SIG_IGN);

  Load load;
  asio::io_context context(1);
  options.executor = context.get_executor();
  // The worker starts while the client connects.
  std::optional<std::string> start_failure;
  options.on_start_failure = [&](const std::string& why) {
    start_failure = why;
    context.stop();
  };
  Runtime runtime(options);
  const asio::any_io_executor strand = runtime.get_executor();
  RequestHandler service = code_mode_service(std::move(runtime), settings);
  if (address) {
    const tcp::endpoint bound = serve_tcp(strand, *address, load, std::move(service));
    std::cout << "http://" << bound << '\n' << std::flush;
  } else {
    // The connection owns the runtime, so when it ends the workers go and the loop runs out of work.
    serve_stdio(strand, load, std::move(service));
  }
  run_reporting_exceptions(context, WhenIdle::sleep, print_diagnostic);
  if (start_failure) throw std::runtime_error(*start_failure);
}

int run(int argc, char** argv) {
  RuntimeOptions options;
  CellSettings settings{.limits = {.live_cells = options.max_live_cells}};
  std::string url = "grpc+stdio://";
  bool allow_remote = false;

  CLI::App app("Runs Codex's code-mode scripts, each in a confined process of its own.", "toolcell-codex-host");
  app.set_version_flag("--version", "toolcell-codex-host " TOOLCELL_VERSION);
  app.add_option("--listen", url, "grpc+stdio:// or grpc://IP:PORT")->type_name("URL")->capture_default_str();
  app.add_flag("--allow-unauthenticated-remote", allow_remote, "Let --listen name an address other than loopback");
  app.add_option("--otel-trace-listen", "Accepted and ignored")->type_name("URL");
  app.add_option("--otel-trace-exporter", "Accepted and ignored")->type_name("URL");
  add_cell_flags(app, settings);
  add_memory_budget_flag(app, options.memory_budget_bytes);

  std::optional<tcp::endpoint> address;
  try {
    app.parse(argc, argv);
    address = address_of(url, allow_remote);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  serve(address, options, settings);
  return 0;
}

}  // namespace
}  // namespace toolcell::codex

int main(int argc, char** argv) {
  try {
    return toolcell::codex::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "toolcell-codex-host: " << error.what() << '\n';
    return 1;
  }
}
