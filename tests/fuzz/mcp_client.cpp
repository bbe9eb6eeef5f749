#include <chrono>
#include <memory>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "http_client/event_stream.hpp"
#include "mcp/handshake.hpp"
#include "mcp/requests.hpp"
#include "mcp_wire/messages.hpp"

namespace toolcell::fuzz {
namespace {

namespace asio = boost::asio;

constexpr std::string_view secret = "hunter2hunter2";

/// Checks what is sent. The messages of the server are handed to the connection directly.
class Outlet final : public mcp::Transport {
 public:
  Awaitable<> open(mcp::Receiver&, Time, std::stop_token) override { co_return; }
  void release(mcp::RequestId, bool) override {}
  Awaitable<> close() override { co_return; }
  std::string log() const override { return ""; }

  void send(const Json&, mcp::Headers headers) override {
    for (const auto& [name, value] : headers) {
      require(http::is_token(name) && value.find_first_of("\r\n") == std::string::npos, "a header stays one line");
    }
  }
};

Awaitable<> use_every_tool(mcp::Connection& connection, McpServer server, std::stop_token stop) {
  const auto operation =
      std::make_shared<mcp::Operation>(mcp::Operation{mcp::RequestDeadline(forever), {.stop = std::move(stop)}});
  if (const auto info = co_await mcp::discover(connection, operation); !info)
    co_await mcp::initialize(connection, operation);
  mcp::ListedTools listed = co_await mcp::list_tools(connection, operation);

  std::vector<mcp::RemoteTool> tools;
  const auto add = [&](const ToolSpec&, mcp::RemoteTool tool) {
    tools.push_back(std::move(tool));
    return std::vector<std::string>();
  };
  mcp::RegisteredTools({add, {}}).update(server, {std::move(listed.entries), "", connection.has_routing_headers()});
  const Json arguments = {{"zone", " west\r\n"}};
  for (const mcp::RemoteTool& tool : tools) {
    Json params = mcp::call_params(tool, arguments);
    const Json result = parse_json(co_await mcp::call_tool(connection, tool, params, operation));
    require(field(result, "content").is_array(), "a result has content");
    require(JsonText(result).text().find(secret) == std::string::npos, "a credential does not reach a script");
  }
}

void try_conversation(const Json& messages) {
  asio::io_context context(1);
  const auto accept = [](const McpElicitation&, const auto& reply) { reply({McpAnswer::Action::accept}); };
  const auto harness = std::make_shared<mcp::ClientContext>(
      mcp::ClientContext{{.on_elicitation = accept, .on_progress = [](const McpProgress&) {}},
                         context.get_executor(),
                         [&](std::function<void()> work) { asio::post(context, std::move(work)); },
                         [](const std::string&, bool) {}});
  const McpServer server{"server", McpEndpoint{"http://localhost/", {{"Authorization", concat("Bearer ", secret)}}}};
  const auto connection = std::make_shared<mcp::Connection>(
      std::make_shared<Outlet>(), std::make_shared<mcp::ServerContext>(harness, server), /*is_http=*/true, [] {});

  std::stop_source stop;
  asio::co_spawn(context, use_every_tool(*connection, server, stop.get_token()), [&](const std::exception_ptr& thrown) {
    if (thrown && !stop.stop_requested()) accepts<mcp::Failure>([&] { std::rethrow_exception(thrown); });
  });
  for (const Json& message : messages) {
    context.poll();
    context.restart();
    connection->receive_text(JsonText(message).text(), std::nullopt);
  }
  context.poll();
  context.restart();
  stop.request_stop();
  connection->fail_all(mcp::unavailable("has ended"));
  context.run();
}

void try_events(std::string_view bytes) {
  http::EventStream by_bytes;
  std::vector<http::ServerSentEvent> events;
  for (const char& byte : bytes) std::ranges::move(by_bytes.read({&byte, 1}), std::back_inserter(events));
  require(http::EventStream().read(bytes) == events, "it does not matter how the bytes arrive");
}

}  // namespace

/// The input is an array of a server's messages, or a stream of events.
void mcp_calling(std::string_view input) {
  try_events(input);
  require(mcp::decode_header_value(mcp::encode_header_value(input)) == input, "a header carries any text");
  mcp::decode_header_value(input);
  Json messages;
  accepts([&] { messages = mcp::parse_message(input); });
  if (messages.is_array()) try_conversation(messages);
}

}  // namespace toolcell::fuzz
