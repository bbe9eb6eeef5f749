// HTTP+SSE, the transport of revision 2024-11-05: one stream carries all that the server says. Its first event gives
// the URL to which messages are posted.

#include "base/concat.hpp"
#include "base/text.hpp"
#include "http_client/url.hpp"
#include "mcp/http_transport.hpp"

namespace toolcell::mcp {
namespace {

class SseTransport final : public HttpTransport {
 public:
  SseTransport(const boost::asio::any_io_executor& executor, const McpEndpoint& endpoint,
               std::shared_ptr<TokenSource> tokens)
      : HttpTransport(executor, endpoint, std::move(tokens)), stream_url_(endpoint.url) {}

  Awaitable<> open(Receiver& new_receiver, Time deadline, std::stop_token stop) override {
    receiver = &new_receiver;
    const auto stream = std::make_shared<Exchange>();
    begin(stream, listen(*stream));
    co_await opened_.wait([this] { return !post_url_.empty() || failure_; }, deadline, stop);
    if (failure_) throw Failure(*failure_);
    if (post_url_.empty()) throw Failure(Failure::Kind::timeout, "did not send its `endpoint` event in time");
  }

 private:
  Awaitable<> listen(Exchange& stream) {
    stream.request = {.url = stream_url_, .headers = {{"Accept", "text/event-stream"}}};
    stream.reader.on_event = [this, &stream](const http::ServerSentEvent& event) {
      if (event.type == "message") deliver(stream, event.data);
      if (event.type == "endpoint") take_endpoint(event.data, stream.request.url);
    };
    try {
      const HttpReply reply = co_await channel.send(stream.request, stream.reader, stream.stop.get_token());
      failure_ = why_stream_ended(reply);
    } catch (const Failure& failure) {
      failure_ = failure;
    } catch (const http::Error& error) {
      failure_ = failure_of(error);
    }
    opened_.notify();
    // The session ends with its stream, and nothing can bring the responses that were still to come.
    if (receiver != nullptr) receiver->fail_all(*failure_);
  }

  Failure why_stream_ended(const HttpReply& reply) const {
    if (!reply.is_success()) return channel.failure_of(reply);
    if (!reply.is_stream) return bad_response(concat("sent no stream of events, but this: ", trimmed(reply.body)));
    return unavailable(concat("closed its stream of events", reply.error.empty() ? "" : ": ", reply.error));
  }

  void take_endpoint(const std::string& data, const std::string& base) {
    const http::Url url = http::Url::parse(std::string(trimmed(data)), base).value_or(http::Url());
    if (!http::same_origin(url.text(), base))
      throw bad_response(concat("wants its messages sent to another origin, ", url.origin));
    post_url_ = url.text();
    opened_.notify();
  }

  Awaitable<> post(Exchange& exchange) override {
    const std::string first_url = exchange.request.url = post_url_;
    exchange.reader.on_event = [](const http::ServerSentEvent&) {};
    const HttpReply reply = co_await channel.send(exchange.request, exchange.reader, exchange.stop.get_token());
    if (exchange.request.url != first_url) post_url_ = exchange.request.url;
    if (!reply.is_success()) take_refusal(exchange, reply, exchange.method != "initialize");
  }

  std::string stream_url_;
  std::string post_url_;
  std::optional<Failure> failure_;
  Condition opened_;
};

}  // namespace

std::shared_ptr<Transport> sse_transport(const boost::asio::any_io_executor& executor, const McpEndpoint& endpoint,
                                         std::shared_ptr<TokenSource> tokens) {
  return std::make_shared<SseTransport>(executor, endpoint, std::move(tokens));
}

}  // namespace toolcell::mcp
