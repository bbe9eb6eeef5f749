#include "mcp/connection.hpp"

#include <charconv>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "mcp/handshake.hpp"
#include "mcp_wire/headers.hpp"
#include "mcp_wire/messages.hpp"

namespace toolcell::mcp {
namespace {

constexpr std::size_t max_open_questions = 256;
constexpr std::size_t max_open_requests = 1U << 17U;
/// What looks like a damaged response may be a line of a log, which the real response follows.
constexpr std::chrono::milliseconds time_after_damage{500};

/// The number at the start of `text`.
std::optional<RequestId> leading_id(std::string_view text) {
  RequestId id = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), id).ec != std::errc()) return std::nullopt;
  return id;
}

/// Like the official client, we know our id 7 again as 7.0 or "7".
std::optional<RequestId> read_id(const Json& id) {
  if (id.is_number_integer()) return id.get<RequestId>();
  const std::string text = plain_text(id);
  const std::optional<RequestId> number = leading_id(text);
  return number && (text == concat(*number) || text == concat(*number, ".0")) ? number : std::nullopt;
}

/// The id in what looks like a response but is not JSON, as when Python has written NaN. The SDKs put the id right
/// after the `jsonrpc` member, or else first.
std::optional<RequestId> id_in_damaged(std::string_view text) {
  const std::size_t version = text.find("\"jsonrpc\"");
  if (version == std::string_view::npos) return std::nullopt;
  constexpr std::string_view key = "\"id\"";
  const std::size_t first = text.find(key);
  const bool is_first_member = first != std::string_view::npos && trimmed(text.substr(0, first)) == "{";
  const std::size_t place = is_first_member ? first : text.find(key, version);
  const bool is_response =
      text.find("\"result\"") != std::string_view::npos || text.find("\"error\"") != std::string_view::npos;
  if (place == std::string_view::npos || !is_response) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(": \"", place + key.size()), text.size()));
  return leading_id(text);
}

std::string text_of_error(const Json& error) {
  if (!error.is_object()) return plain_text(error);
  std::string text(text_field(error, "message"));
  const Json& data = field(error, "data");
  if (field(error, "code") == error_code::url_elicitation_required) {
    for (const Json& page : elements_of(field(data, "elicitations")))
      text += concat('\n', text_field(page, "message"), ' ', text_field(page, "url"));
  } else if (data.is_string() ? !text_of(data).empty() : !data.empty()) {
    text += concat(text.empty() ? "" : ": ", plain_text(data));
  }
  return text;
}

}  // namespace

Json result_of(Json response) {
  if (const Json& error = field(response, "error"); !error.is_null()) {
    const Json& code = field(error, "code");
    throw Failure(Failure::Kind::protocol_error, text_of_error(error),
                  code.is_number_integer() ? code.get<int>() : error_code::internal_error);
  }
  if (!field(response, "result").is_object()) throw bad_response("sent a result that is not an object");
  return std::move(response["result"]);
}

Json parse_result(std::string_view text) try { return parse_json(text); } catch (const std::invalid_argument& error) {
  throw bad_response(concat("sent a message that is not JSON: ", error.what()));
}

/// A request for as long as someone waits for it. If it is left unanswered, the server is told.
class Connection::Pending {
 public:
  Pending(Connection& connection, std::string_view method, OperationPtr work)
      : id(++connection.last_id_), operation(std::move(work)), connection_(connection), method_(method) {
    connection_.pending_.emplace(id, this);
  }
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;

  ~Pending() {
    connection_.pending_.erase(id);
    connection_.transport_->release(id, response.has_value());
    // Closing its stream has cancelled a modern HTTP request, and a legacy server expects nothing before `initialize`.
    const bool is_cancelled_by_message =
        !connection_.has_routing_headers() && method_ != "initialize" && method_ != "server/discover";
    const bool may_still_run = !response && (!failure || failure->kind() == Failure::Kind::limit);
    if (may_still_run && is_cancelled_by_message) connection_.notify("notifications/cancelled", {{"requestId", id}});
    for (const auto& question : connection_.questions_) {
      if (question->about.erase(id) > 0 && question->about.empty()) question->stop.request_stop();
    }
    if (connection_.has_session_ended_) connection_.end_session();
  }

  Time deadline() const { return std::min(operation->deadline.time(), damage_deadline); }
  bool is_settled() const { return response || failure; }
  bool is_call() const { return method_ == "tools/call"; }

  const RequestId id;
  const OperationPtr operation;
  std::optional<Received> response;
  std::optional<Failure> failure;
  /// Why the request fails at `damage_deadline`, unless its response comes after all.
  std::string damage;
  Time damage_deadline = never;

 private:
  Connection& connection_;
  std::string_view method_;
};

Connection::Connection(std::shared_ptr<Transport> transport, std::shared_ptr<const ServerContext> context, bool is_http,
                       std::function<void()> on_tools_changed)
    : transport_(std::move(transport)),
      context_(std::move(context)),
      is_http_(is_http),
      on_tools_changed_(std::move(on_tools_changed)) {}

Awaitable<> Connection::open(Time deadline, std::stop_token stop) {
  return transport_->open(*this, deadline, std::move(stop));
}

void Connection::fail_all(const Failure& failure) {
  if (failure_) return;
  failure_ = failure;
  failed_.request_stop();
  for (const auto& [id, pending] : pending_) fail(id, failure);
  for (const auto& question : questions_) question->stop.request_stop();
  start_task(context_->client().executor, close(shared_from_this()));
}

void Connection::end_session() {
  has_session_ended_ = true;
  if (pending_.empty()) fail_all(session_ended(""));
}

Awaitable<> Connection::close(std::shared_ptr<Connection> self) { co_await self->transport_->close(); }

void Connection::fail(RequestId id, const Failure& failure) {
  Pending* pending = find(id);
  if (pending == nullptr) return;
  if (failure.kind() == Failure::Kind::unavailable && !failure.lacks_token) may_be_hung_ = true;
  pending->failure = failure;
  pending->operation->changed.notify();
}

Connection::Pending* Connection::find(const Json& id) const {
  const std::optional<RequestId> number = read_id(id);
  const auto entry = number ? pending_.find(*number) : pending_.end();
  return entry == pending_.end() || entry->second->is_settled() ? nullptr : entry->second;
}

Awaitable<Json> Connection::request(std::string method, Json params, OperationPtr operation) {
  Received response = co_await request(std::move(method), params, std::move(operation), Headers());
  if (!response.result.empty()) response.message["result"] = parse_result(response.result);
  co_return std::move(response.message);
}

Awaitable<Received> Connection::request(std::string method, Json& params, OperationPtr operation, Headers headers) {
  throw_if_stopped(operation->context.stop);
  if (failure_) throw Failure(*failure_);
  if (has_session_ended_) throw session_ended("");
  if (pending_.size() >= max_open_requests)
    throw unavailable(concat("has its limit of ", max_open_requests, " open requests"));
  Pending pending(*this, method, operation);
  if (pending.is_call()) params["_meta"][meta_key::progress_token] = pending.id;
  if (is_modern()) describe_client(params["_meta"], context_->capabilities());
  Json message = request_message(pending.id, method, std::move(params));
  send(message, std::move(headers));
  params = std::move(message["params"]);

  while (!pending.is_settled()) {
    const Time deadline = pending.deadline();
    if (Clock::now() >= pending.damage_deadline)
      throw bad_response("sent a message that is not JSON: " + pending.damage);
    if (Clock::now() >= deadline) {
      may_be_hung_ = true;
      throw Failure(Failure::Kind::timeout, concat("did not answer ", method, " in time"));
    }
    const auto has_news = [&] { return pending.is_settled() || pending.deadline() < deadline; };
    co_await operation->changed.wait(has_news, deadline, operation->context.stop);
  }
  if (pending.response) co_return std::move(*pending.response);
  throw pending.failure.value_or(unavailable("gave no response"));
}

void Connection::notify(std::string_view method, Json params) { send(notification_message(method, std::move(params))); }

void Connection::send(const Json& message, Headers headers) {
  if (failure_) return;
  if (is_http_ && !version_.empty()) headers.emplace_back(header_name::protocol_version, version_);
  if (has_routing_headers()) {
    const std::string_view method = text_field(message, "method");
    if (!method.empty()) headers.emplace_back(header_name::method, method);
    if (method == "tools/call")
      headers.emplace_back(header_name::name, encode_header_value(text_field(message["params"], "name")));
  }
  transport_->send(message, std::move(headers));
}

void Connection::receive(Json message, std::optional<RequestId> stream) { take_message({std::move(message)}, stream); }

bool Connection::receive_text(const std::string& text, std::optional<RequestId> stream) {
  Received received;
  try {
    received = parse_around_result(text);
  } catch (const std::invalid_argument& error) {
    note_damage(text, error.what());
    return false;
  }
  return take_message(std::move(received), stream);
}

void Connection::reserve(RequestId id, std::size_t bytes) {
  const Pending* pending = find(id);
  if (pending == nullptr) return;
  try {
    pending->operation->reserve_result(bytes);
  } catch (const Failure& failure) {
    fail(id, failure);
  }
}

void Connection::note_damage(std::string_view text, const char* cause) {
  const std::optional<RequestId> id = id_in_damaged(text);
  Pending* pending = id ? find(*id) : nullptr;
  if (pending == nullptr) return;
  pending->damage = cause;
  pending->damage_deadline = std::min(pending->damage_deadline, Clock::now() + time_after_damage);
  pending->operation->changed.notify();
}

bool Connection::take_message(Received received, std::optional<RequestId> stream) {
  if (failure_) return true;
  Json& message = received.message;
  // Until 2025-06-18, messages could come in batches.
  if (message.is_array()) {
    bool has_message = false;
    for (Json& element : message) has_message |= take_message({std::move(element)}, stream);
    return has_message;
  }
  const MessageKind kind = kind_of(message);
  if (kind == MessageKind::request) take_request(message, stream);
  if (kind == MessageKind::notification) take_notification(text_field(message, "method"), field(message, "params"));
  if (message.contains("method")) return kind != MessageKind::invalid;
  // A line of a log in JSON may have an id too. Whether a response is valid is for result_of() to judge.
  if (!message.contains("jsonrpc") && !(stream && (message.contains("result") || message.contains("error"))))
    return false;
  // A server that could not read a request does not know its id.
  const bool is_about_stream = stream && kind == MessageKind::response && field(message, "id").is_null();
  Pending* pending = find(is_about_stream ? Json(*stream) : field(message, "id"));
  if (pending == nullptr) return !field(message, "id").is_null();
  may_be_hung_ = false;
  reserve(pending->id, received.result.size());
  if (!pending->failure) pending->response = std::move(received);
  pending->operation->changed.notify();
  return true;
}

void Connection::take_notification(std::string_view method, const Json& params) {
  if (method == "notifications/progress") {
    const Pending* pending = find(field(params, meta_key::progress_token));
    if (pending == nullptr || !pending->is_call()) return;
    pending->operation->deadline.renew();
    context_->report_progress(pending->operation->context, params);
  } else if (method == "notifications/cancelled") {
    for (const auto& question : questions_) {
      if (question->id != field(params, "requestId")) continue;
      // The server wants no response to it.
      question->id = nullptr;
      question->stop.request_stop();
    }
  } else if (method == "notifications/tools/list_changed" || method == "notifications/subscriptions/acknowledged") {
    // A change from before a subscription took effect has not been announced.
    on_tools_changed_();
  }
}

void Connection::take_request(const Json& message, std::optional<RequestId> stream) {
  const Json& id = message["id"];
  const std::string_view method = text_field(message, "method");
  if (method == "ping") {
    send(result_message(id, Json::object()));
  } else if (method != "elicitation/create" || !context_->can_ask_user()) {
    send(error_message(id, error_code::method_not_found, "Method not found", nullptr));
  } else {
    start_task(context_->client().executor, answer(shared_from_this(), id, field(message, "params"), stream));
  }
}

Awaitable<> Connection::answer(std::shared_ptr<Connection> self, Json id, Json params,
                               std::optional<RequestId> stream) {
  if (self->failure_) co_return;
  const auto question = std::make_shared<Question>(Question{.id = id});
  std::vector<OperationPtr> calls;
  for (const auto& [request_id, pending] : self->pending_) {
    if (!pending->is_call() || stream.value_or(request_id) != request_id) continue;
    question->about.insert(request_id);
    calls.push_back(pending->operation);
  }

  Json reply;
  self->questions_.insert(question);
  try {
    if (self->questions_.size() > max_open_questions) throw bad_response("has too many questions open");
    Json result = co_await self->context_->ask(std::move(params), std::move(calls), question->stop.get_token());
    reply = result_message(id, std::move(result));
  } catch (const Failure& failure) {
    reply = error_message(id, error_code::invalid_params, concat("The server ", failure.what()), nullptr);
  } catch (const boost::system::system_error&) {
    reply = result_message(id, {{"action", "cancel"}});
  }
  self->questions_.erase(question);
  if (!question->id.is_null()) self->send(reply);
}

}  // namespace toolcell::mcp
