#pragma once

#include <map>
#include <optional>
#include <set>

#include "mcp/http_channel.hpp"
#include "mcp/transport.hpp"

namespace toolcell::mcp {

/// What both HTTP transports do: each message is a POST, and these travel side by side.
class HttpTransport : public Transport, public std::enable_shared_from_this<HttpTransport> {
 public:
  void send(const Json& message, Headers headers) final;
  void release(RequestId id, bool answered) final;
  Awaitable<> close() final;
  std::string log() const final { return {}; }

 protected:
  /// A message and what comes back for it, or the stream of what a server says unasked.
  struct Exchange {
    /// Set for a request.
    std::optional<RequestId> id{};
    std::string method{};
    http::Request request{};
    StreamReader reader{};
    bool ended = false;
    Time deadline = never;
    Condition changed{};
    std::stop_source stop{};

    void end_by(Time time);
  };
  using ExchangePtr = std::shared_ptr<Exchange>;

  /// For a stream to end after its response, so that its connection can be used again, and for the last messages.
  static constexpr std::chrono::seconds time_to_finish{1};

  /// Throws Failure.
  HttpTransport(const boost::asio::any_io_executor& executor, const McpEndpoint& endpoint,
                std::shared_ptr<TokenSource> tokens);

  /// Runs `work` until it ends or the exchange's deadline passes. What it throws fails the exchange's request.
  void begin(const ExchangePtr& exchange, Awaitable<> work);
  bool is_awaited(const Exchange& exchange) const;
  void deliver(const Exchange& exchange, const std::string& text);
  /// Throws why a POST was refused, unless that is an error of the protocol, which it delivers.
  void take_refusal(const Exchange& exchange, const HttpReply& reply, bool has_session);
  /// Whether the reply says that the session has ended. If so, the receiver is told.
  bool notice_lost_session(const HttpReply& reply);

  HttpChannel channel;
  /// Null unless the transport is open.
  Receiver* receiver = nullptr;

 private:
  /// Sends the exchange's POST, and deals with what comes back. Throws Failure or http::Error.
  virtual Awaitable<> post(Exchange& exchange) = 0;
  /// The handshake of the legacy era is over.
  virtual void on_initialized() {}
  /// All exchanges have ended. This may begin a last one.
  virtual void on_closing() {}

  static Awaitable<> run(std::shared_ptr<HttpTransport> self, ExchangePtr exchange, Awaitable<> work);
  static Awaitable<> stop_at_deadline(ExchangePtr exchange);
  Awaitable<> post_in_turn(Exchange& exchange);
  void fail(const Exchange& exchange, const Failure& failure);

  boost::asio::any_io_executor executor_;
  std::set<ExchangePtr> exchanges_;
  /// Those whose response someone waits for.
  std::map<RequestId, ExchangePtr> requests_;
  bool is_initializing_ = false;
  Condition changed_;
};

}  // namespace toolcell::mcp
