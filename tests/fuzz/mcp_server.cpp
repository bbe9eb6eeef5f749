#include <memory>
#include <string>
#include <vector>

#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "mcp_server/call.hpp"
#include "mcp_server/http_endpoint.hpp"
#include "mcp_server/results.hpp"
#include "mcp_wire/messages.hpp"

namespace toolcell::fuzz {
namespace {

using namespace toolcell::mcp_server;

/// Its one tool reports progress, asks a question if its arguments say so, and returns its `url` as an image.
class Tools final : public ToolProvider {
 public:
  const Json& declarations() const override { return declarations_; }

  void start(const std::shared_ptr<Call>& call) override {
    call->progress("started");
    const auto finish = [weak = std::weak_ptr(call)](const Json&) {
      const std::shared_ptr<Call> open = weak.lock();
      const OutputItem image{ItemKind::image, "data:" + std::string(text_field(open->arguments(), "url"))};
      open->finish(call_result({.observation = Observation{.items = {image}}}, open->version()));
    };
    if (call->arguments().contains("ask")) {
      call->ask({{"question", Json::object(), finish}});
    } else {
      finish(nullptr);
    }
  }

 private:
  Json declarations_ = parse_json(
      R"([{"name": "tool", "inputSchema": {"properties": {"zone": {"type": "string", "x-mcp-header": "Zone"}}}}])");
};

/// The handles that the server has given out, which no fuzzer could guess.
struct Handed {
  std::string ticket;
  std::string session;
};

class Exchange final : public HttpExchange {
 public:
  explicit Exchange(Handed& handed) : handed_(&handed) {}

  bool can_stream() const override { return true; }
  std::size_t backlog() const override { return 0; }
  void on_hang_up(std::function<void()>) override {}
  void stream(std::string_view message) override { take(message); }
  void finish(const HttpResponse& response) override {
    if (!response.body.empty()) take(response.body);
    require(!std::exchange(finished_, true), "a request has one response");
    if (const auto session = http::find_header(response.headers, "Mcp-Session-Id")) handed_->session = *session;
  }

 private:
  void take(std::string_view text) {
    const Json message = parse_json(text);
    require(!finished_, "nothing follows a response");
    require(mcp::kind_of(message) != mcp::MessageKind::invalid, "the server speaks JSON-RPC");
    const Json& ticket =
        message.contains("method") ? field(message, "id") : field(field(message, "result"), "requestState");
    if (ticket.is_string()) handed_->ticket = ticket;
  }

  Handed* handed_;
  bool finished_ = false;
};

void fill_in(Json& value, const Handed& handed) {
  if (value == "TICKET") value = handed.ticket;
  if (value == "SESSION") value = handed.session;
  if (!value.is_structured()) return;
  for (Json& part : value) fill_in(part, handed);
}

}  // namespace

/// The input is an array of `{method?, headers, body}`.
void mcp_serving(std::string_view input) {
  Handed handed;
  Tools tools;
  Server server{.tools = &tools};
  HttpEndpoint endpoint(server, {});
  const Json given = json_in(input);
  for (Json step : elements_of(given)) {
    fill_in(step, handed);
    HttpRequest request{step.contains("method") ? std::string(text_field(step, "method")) : "POST",
                        "/mcp",
                        {},
                        JsonText(field(step, "body")).release()};
    for (const auto& [name, value] : members_of(field(step, "headers")))
      request.headers.emplace_back(name, text_of(value));
    if (!request.header("Host")) request.headers.emplace_back("Host", "localhost");
    if (!request.header("Content-Type")) request.headers.emplace_back("Content-Type", "application/json");
    if (!endpoint.refusal_of(request)) endpoint.serve(request, std::make_shared<Exchange>(handed));
  }
  server.expire(Time::max());
}

}  // namespace toolcell::fuzz
