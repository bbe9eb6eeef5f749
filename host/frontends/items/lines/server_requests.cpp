#include "lines/server_requests.hpp"

#include <stdexcept>

#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/random.hpp"

namespace toolcell::lines {
namespace {

constexpr std::string_view server_request_prefix = "eli_";
/// A server is told that further questions were cancelled, and gets no token.
constexpr std::size_t most_server_requests = 4096;

McpAnswer read_elicitation_answer(const Json& response) {
  if (response.is_null()) return {};
  const Json& approve = field(response, "approve");
  if (!approve.is_boolean()) throw std::invalid_argument("the reply needs `approve`, true or false, or `error`");
  return {approve == true ? McpAnswer::Action::accept : McpAnswer::Action::decline, field(response, "content")};
}

std::string read_token(const Json& response) {
  const Json& token = field(response, "token");
  if (!token.is_null() && !token.is_string()) throw std::invalid_argument("`token` must be a string or null");
  return std::string(text_of(token));
}

}  // namespace

void ServerRequests::ask(const SessionOutput& output, Json line, const McpElicitation& question,
                         std::function<void(McpAnswer)> reply) {
  Json details = {{"kind", "elicitation"}, {"server_label", question.server}, {"message", question.message}};
  if (question.url.empty()) {
    details["form"] = question.form;
  } else {
    details["url"] = question.url;
  }
  send(output, std::move(line), details, question.stop,
       [reply = std::move(reply)](const Json& response) { reply(read_elicitation_answer(response)); });
}

void ServerRequests::supply_tokens(std::vector<McpServer>& servers, const SessionOutput& output) {
  for (McpServer& server : servers) {
    auto* const endpoint = std::get_if<McpEndpoint>(&server.transport);
    if (endpoint == nullptr || endpoint->oauth) continue;
    endpoint->get_token = [this, output](const McpTokenRequest& request,
                                         const std::function<void(std::string)>& reply) {
      boost::asio::post(executor_, [this, output, request, reply] { ask_for_token(output, request, reply); });
    };
  }
}

void ServerRequests::ask_for_token(const SessionOutput& output, const McpTokenRequest& request,
                                   std::function<void(std::string)> reply) {
  Json details = {{"kind", "token"}, {"server_label", request.server}};
  if (!request.rejected_token.empty()) details["rejected_token"] = request.rejected_token;
  if (!request.scope.empty()) details["scope"] = request.scope;
  send(output, {{"type", "toolcell.request"}}, details, request.stop,
       [reply = std::move(reply)](const Json& response) { reply(read_token(response)); });
}

void ServerRequests::send(const SessionOutput& output, Json line, const Json& details, const std::stop_token& stop,
                          Handler on_response) {
  if (has_ended_ || stop.stop_requested() || open_->size() >= most_server_requests) {
    on_response(Json());
    return;
  }
  const std::string id = concat(server_request_prefix, random_hex(20));
  line["id"] = id;
  Json cancelled = line;
  cancelled["type"] = "toolcell.cancelled";
  const auto withdraw = [weak = std::weak_ptr(open_), output, id, cancelled] {
    if (const auto table = weak.lock(); table && table->erase(id) > 0) output.write(cancelled);
  };
  // The stop comes on the MCP client's thread.
  const auto on_stop = [executor = executor_, withdraw] { boost::asio::post(executor, withdraw); };
  open_->emplace(
      id, Waiting{std::move(on_response), std::make_unique<std::stop_callback<std::function<void()>>>(stop, on_stop)});
  line.update(details);
  output.write(line);
}

bool ServerRequests::is_response(const Json& line) {
  return text_field(line, "type") == "toolcell.response" && text_field(line, "id").starts_with(server_request_prefix);
}

void ServerRequests::take(const Json& response) {
  const auto entry = open_->find(std::string(text_field(response, "id")));
  if (entry == open_->end()) return;
  entry->second.on_response(field(response, "error").is_null() ? response : Json());
  open_->erase(entry);
}

void ServerRequests::end() {
  has_ended_ = true;
  for (const auto& [id, waiting] : std::exchange(*open_, {})) waiting.on_response(Json());
}

}  // namespace toolcell::lines
