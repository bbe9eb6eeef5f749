#include "mcp/http_channel.hpp"

#include "base/concat.hpp"
#include "base/text.hpp"
#include "http_client/transfer.hpp"
#include "http_client/url.hpp"
#include "mcp/transport.hpp"

namespace toolcell::mcp {
namespace {

constexpr int max_redirects = 3;

/// Many servers move /mcp to /mcp/, or from HTTP to HTTPS. The headers never go to another host.
bool can_follow(const HttpReply& reply, const http::Request& request) {
  const bool keeps_method = reply.status == 301 || reply.status == 307 || reply.status == 308;
  if (reply.redirect_url.empty() || !request.repeatable || (!keeps_method && request.method != "GET")) return false;
  const std::optional<http::Url> from = http::Url::parse(request.url);
  const std::optional<http::Url> to = http::Url::parse(reply.redirect_url);
  if (!from || !to) return false;
  return to->origin == from->origin ||
         (from->origin == "http://" + from->host && to->origin == "https://" + from->host);
}

/// Nothing, unless the reply refuses a request for its token.
std::optional<oauth::Challenge> challenge_in(const HttpReply& reply) {
  if (reply.status != 401 && reply.status != 403) return std::nullopt;
  oauth::Challenge challenge = oauth::read_challenge(http::find_header(reply.headers, "WWW-Authenticate").value_or(""));
  if (reply.status == 403 && !challenge.asks_for_more_scope()) return std::nullopt;
  return challenge;
}

/// What the server says of a refusal, in its headers and its body.
std::string words_of(const HttpReply& reply, const oauth::Challenge& challenge) {
  if (!reply.redirect_url.empty()) {
    // The query may have a credential in it.
    const http::Url target = http::Url::parse(reply.redirect_url).value_or(http::Url());
    return concat("it redirects to ", target.origin, target.path, "; if that is the server, use it as the URL");
  }
  const std::string_view body = trimmed(reply.body);
  const std::string& summary = challenge.error_description.empty() ? challenge.error : challenge.error_description;
  if (body.find(summary) != std::string_view::npos) return std::string(body);
  return concat(summary, body.empty() ? "" : ": ", body);
}

}  // namespace

Failure failure_of(const http::Error& error) {
  if (error.kind() == http::Error::Kind::too_large) return oversized_message();
  return unavailable(concat("cannot be reached: ", error.what()));
}

HttpChannel::HttpChannel(const boost::asio::any_io_executor& executor, const McpEndpoint& endpoint,
                         std::shared_ptr<TokenSource> tokens) try
    : headers_(endpoint.headers.begin(), endpoint.headers.end()), tokens_(std::move(tokens)), client_(executor) {
  http::check_request(endpoint.url, headers_);
} catch (const http::Error& error) {
  throw mcp::failure_of(error);
}

Awaitable<HttpReply> HttpChannel::send(http::Request& request, StreamReader& reader, std::stop_token stop) {
  std::string token;
  if (tokens_) token = co_await tokens_->token(stop);
  HttpReply reply = co_await follow_redirects(request, token, reader, stop);
  const std::optional<oauth::Challenge> challenge = challenge_in(reply);
  if (!tokens_ || !challenge) co_return reply;
  token = co_await tokens_->replace(token, *challenge, stop);
  if (token.empty()) co_return reply;
  co_return co_await follow_redirects(request, token, reader, stop);
}

Awaitable<HttpReply> HttpChannel::follow_redirects(http::Request& request, const std::string& token,
                                                   StreamReader& reader, std::stop_token stop) {
  for (int count = 0;; ++count) {
    HttpReply reply = co_await transfer(request, token, reader, stop);
    if (count == max_redirects || !can_follow(reply, request)) co_return reply;
    request.url = reply.redirect_url;
  }
}

Awaitable<HttpReply> HttpChannel::transfer(http::Request request, const std::string& token, StreamReader& reader,
                                           std::stop_token stop) {
  if (!token.empty()) request.headers.emplace_back("Authorization", "Bearer " + token);
  for (const auto& header : headers_) {
    if (!http::find_header(request.headers, header.first)) request.headers.push_back(header);
  }
  http::Transfer transfer(client_, std::move(request));
  std::optional<std::string> bytes = co_await transfer.read(never, stop);
  const http::Response head = transfer.head();
  const bool is_stream = head.is_success() && http::media_type(head.headers) == "text/event-stream";
  if (head.is_success() && reader.on_head) reader.on_head(head);

  std::string body;
  reader.events.restart();
  while (bytes) {
    if (is_stream) {
      for (const http::ServerSentEvent& event : reader.events.read(*bytes)) reader.on_event(event);
    } else {
      body += *bytes;
    }
    const std::size_t held = body.size() + reader.events.unfinished_bytes();
    if (held > max_message_bytes) throw oversized_message();
    if (reader.on_held) reader.on_held(held);
    bytes = co_await transfer.read(never, stop);
  }
  const std::optional<http::Error>& error = transfer.error();
  if (error && error->kind() == http::Error::Kind::too_large) throw oversized_message();
  HttpReply reply{transfer.head(), is_stream, error ? error->what() : ""};
  reply.body = std::move(body);
  co_return reply;
}

Failure HttpChannel::failure_of(const HttpReply& reply) const {
  if (reply.status == 0) return unavailable("gave no response: " + reply.error);
  const std::optional<oauth::Challenge> challenge = challenge_in(reply);
  const std::optional<std::chrono::seconds> retry_after = http::retry_after(reply.headers);
  // The advice comes first, since a long text is cut.
  std::string advice;
  if (challenge && tokens_) {
    advice = tokens_->advice(*challenge);
  } else if (challenge && !http::find_header(headers_, "Authorization")) {
    advice = R"(it needs a token: give it an Authorization header, or "oauth" for a login)";
  } else if (retry_after) {
    advice = concat("try again in ", retry_after->count(), " s");
  }
  const std::string words = words_of(reply, challenge.value_or(oauth::Challenge()));
  const bool has_both = !advice.empty() && !words.empty();
  Failure failure(Failure::Kind::http_error,
                  has_both ? concat(advice, " (the server said: ", words, ')') : advice + words, reply.status);
  failure.challenge = challenge;
  failure.retry_after = retry_after;
  return failure;
}

}  // namespace toolcell::mcp
