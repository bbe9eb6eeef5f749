#include "mcp_server/client.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/utf8.hpp"
#include "mcp_server/call.hpp"
#include "mcp_wire/messages.hpp"
#include "mcp_wire/protocol.hpp"

namespace toolcell::mcp_server {
namespace {

namespace code = mcp::error_code;
namespace meta_key = mcp::meta_key;

constexpr std::size_t most_open_calls = 1024;
constexpr std::size_t quoted_bytes = 128;

/// Becomes the error response to the request that is being served.
struct Refusal : std::runtime_error {
  Refusal(int number, const std::string& text) : std::runtime_error(text), code(number) {}
  int code;
};

const Json& meta_of(const Json& message) { return field(field(message, "params"), "_meta"); }

/// An empty `elicitation` means forms.
bool shows_forms(const Json& capabilities) {
  const Json& modes = field(capabilities, "elicitation");
  return modes.is_object() && (modes.contains("form") || !modes.contains("url"));
}

Json arguments_in(const Json& params) {
  const Json& arguments = field(params, "arguments");
  if (arguments.is_null()) return Json::object();
  if (!arguments.is_object()) throw Refusal(code::invalid_params, "`arguments` must be an object");
  return arguments;
}

/// The lists are the same for everyone, but a server that is started again may have other tools.
Json cacheable(Json result) {
  result["ttlMs"] = 0;
  result["cacheScope"] = "private";
  return result;
}

}  // namespace

const Json* ToolProvider::find(std::string_view name) const {
  const Json::array_t& all = elements_of(declarations());
  const auto found = std::ranges::find(all, name, [](const Json& tool) { return text_field(tool, "name"); });
  return found == all.end() ? nullptr : &*found;
}

void Server::expire(Time time) {
  for (const std::shared_ptr<Call>& call : waiting.take_idle_since(time)) call->time_out();
}

Json refusal_of_shape(const Json& message) {
  const Json& id = field(message, "id");
  return mcp::error_message(
      id.is_string() || id.is_number_integer() ? id : Json(), code::invalid_request,
      message.is_array() ? "batches are not supported: send one message at a time" : "this is not JSON-RPC 2.0", {});
}

Json refusal_of_meta(const Json& request) {
  const Json& id = field(request, "id");
  const Json& version = field(meta_of(request), meta_key::protocol_version);
  const auto lacks = [&](const char* key) {
    return mcp::error_message(id, code::invalid_params,
                              concat("without `initialize` first, a request needs `", key, "` in `params._meta`"), {});
  };
  if (!version.is_string()) return lacks(meta_key::protocol_version);
  if (version.get_ref<const std::string&>() != mcp::modern_version) {
    return mcp::error_message(id, code::unsupported_version, "unsupported protocol version",
                              {{"supported", Json::array({mcp::modern_version})}, {"requested", version}});
  }
  if (!field(meta_of(request), meta_key::client_capabilities).is_object()) return lacks(meta_key::client_capabilities);
  return nullptr;
}

void Client::receive_line(std::string_view line, const std::shared_ptr<Reply>& reply) {
  if (line.size() > server_->message_bytes) {
    const std::string text = concat("the message is over the limit of ", server_->message_bytes, " bytes");
    reply->finish(mcp::error_message(nullptr, code::invalid_request, text, {}));
    return;
  }
  Json message;
  try {
    message = mcp::parse_message(std::string(line));
  } catch (const std::invalid_argument& error) {
    reply->finish(mcp::error_message(nullptr, code::parse_error, error.what(), {}));
    return;
  }
  receive(message, reply);
}

void Client::receive(const Json& message, const std::shared_ptr<Reply>& reply) {
  switch (mcp::kind_of(message)) {
    case mcp::MessageKind::request:
      serve(message, reply);
      return;
    case mcp::MessageKind::invalid:
      reply->finish(refusal_of_shape(message));
      return;
    case mcp::MessageKind::notification:
      if (text_field(message, "method") == "notifications/cancelled") {
        const auto open = calls_.find(JsonText(field(field(message, "params"), "requestId")).text());
        if (open != calls_.end()) open->second->cancel();
      }
      break;
    case mcp::MessageKind::response:
      const std::shared_ptr<Call> call = server_->waiting.use(std::string(text_field(message, "id")));
      if (call && !call->is_parked()) call->answer(field(message, "result"));
      break;
  }
  reply->drop();
}

void Client::close() {
  for (const auto& [id, call] : std::exchange(calls_, {})) call->cancel();
}

void Client::serve(const Json& message, const std::shared_ptr<Reply>& reply) {
  const std::string_view method = text_field(message, "method");
  const Json& params = field(message, "params");
  const bool may_be_legacy = is_initialized() || method == "initialize" || method == "ping";
  const bool modern = !may_be_legacy || meta_of(message).contains(meta_key::protocol_version);
  if (const Json refusal = modern ? refusal_of_meta(message) : Json(); !refusal.is_null()) {
    reply->finish(refusal);
    return;
  }

  const Json& token = field(meta_of(message), meta_key::progress_token);
  const Request request{
      .id = field(message, "id"),
      .version = modern ? std::string(mcp::modern_version) : version_,
      .progress_token = token.is_string() || token.is_number() ? token : Json(),
      .elicits = modern ? shows_forms(field(meta_of(message), meta_key::client_capabilities)) : elicits_,
      .reply = reply};
  try {
    if (method == "tools/call") {
      call_tool(request, params);
    } else {
      request.respond(result_of(method, params, modern));
    }
  } catch (const Refusal& refusal) {
    reply->finish(mcp::error_message(request.id, refusal.code, refusal.what(), {}));
  }
}

Json Client::result_of(std::string_view method, const Json& params, bool modern) {
  if (method == "tools/list") {
    if (!field(params, "cursor").is_null()) throw Refusal(code::invalid_params, "there is no such cursor");
    const Json result{{"tools", server_->tools->declarations()}};
    return modern ? cacheable(result) : result;
  }
  if (modern && method == "server/discover")
    return cacheable(describe_server({{"supportedVersions", Json::array({mcp::modern_version})}}));
  if (!modern && method == "initialize") return initialize(params);
  if (!modern && method == "ping") return Json::object();
  throw Refusal(code::method_not_found, concat("there is no method `", utf8_head(method, quoted_bytes), '`'));
}

Json Client::initialize(const Json& params) {
  const std::string_view asked = text_field(params, "protocolVersion");
  if (asked.empty()) throw Refusal(code::invalid_params, "`initialize` needs a `protocolVersion`");
  version_ = mcp::is_legacy_version(asked) ? asked : mcp::legacy_versions.front();
  elicits_ = shows_forms(field(params, "capabilities"));
  return describe_server({{"protocolVersion", version_}, {"serverInfo", mcp::implementation()}});
}

Json Client::describe_server(Json result) const {
  result["capabilities"]["tools"] = Json::object();
  if (!server_->instructions.empty()) result["instructions"] = server_->instructions;
  return result;
}

void Client::call_tool(Request request, const Json& params) {
  const std::string id = JsonText(request.id).release();
  if (calls_.contains(id)) throw Refusal(code::invalid_request, "a request with this id is still open");
  if (calls_.size() >= most_open_calls)
    throw Refusal(code::internal_error, concat("this client has ", most_open_calls, " calls open already"));

  const bool repeats = request.is_modern() && !field(params, "requestState").is_null();
  const std::shared_ptr<Call> call = repeats ? parked_call(params) : new_call(request.id, params);
  calls_.emplace(id, call);
  request.on_end = [self = shared_from_this(), id] { self->calls_.erase(id); };
  const Json answers = request.is_modern() ? field(params, "inputResponses") : Json();
  call->attach(std::move(request), answers);
  if (!repeats) server_->tools->start(call);
}

std::shared_ptr<Call> Client::new_call(const Json& id, const Json& params) const {
  const std::string_view name = text_field(params, "name");
  if (server_->tools->find(name) == nullptr)
    throw Refusal(code::invalid_params, concat("there is no tool `", utf8_head(name, quoted_bytes), '`'));
  ModelCall call = read_model_call({{"method", "tools/call"}, {"id", id}, {"params", params}});
  call.arguments = arguments_in(params);
  return std::make_shared<Call>(server_->waiting, std::move(call));
}

std::shared_ptr<Call> Client::parked_call(const Json& params) const {
  const std::string state(text_field(params, "requestState"));
  if (const std::optional<std::string> misrouting = misrouting_of(state, server_->instance))
    throw Refusal(code::invalid_params, "this `requestState` " + *misrouting);
  const std::shared_ptr<Call> call = server_->waiting.use(state);
  if (!call || !call->is_parked())
    throw Refusal(code::invalid_params, "this `requestState` is unknown, has been used or has expired");
  if (call->name() != text_field(params, "name") || call->arguments() != arguments_in(params))
    throw Refusal(code::invalid_params, "this `requestState` belongs to a call with another name or other arguments");
  return call->shared_from_this();
}

}  // namespace toolcell::mcp_server
