#include "lines/line_server.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <boost/asio/post.hpp>

#include <toolcell/error_codes.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "catalog/spelling.hpp"
#include "items/item_error.hpp"
#include "lines/background.hpp"
#include "lines/line_errors.hpp"

namespace toolcell::lines {
namespace {

namespace asio = boost::asio;

/// Release 0.1 spoke version 1, which had no `toolcell.hello`.
constexpr int protocol_version = 2;

/// Items and the client's answers get no reply, so a `request` on them means nothing.
bool is_request(std::string_view type) {
  return type == "toolcell.cancel" ||
         (type.starts_with("toolcell.") && type != "toolcell.result" && !ItemSession::handles(type));
}

/// A request with such a field would go to the default session, which lacks the restrictions of the one that was meant.
void refuse_misspelled_session(const Json& fields) {
  constexpr std::array<std::string_view, 1> known = {"session"};
  for (const auto& [name, value] : members_of(fields)) {
    if (lower_case(name).starts_with(known.front()) || catalog::likely_meant(name, known))
      throw std::invalid_argument(concat('`', abridged(name, 100), "` is not a field; did you mean `session`?"));
  }
}

/// The session whose lines this one waits behind. A held session's servers may be waiting for a token, so a response
/// to a server and the end of the input wait for none: they get a name that no session can have.
Json queue_name_of(const InputLine& line) {
  return line.is_end || ServerRequests::is_response(line.fields) ? Json(false) : field(line.fields, "session");
}

std::string code_of(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const ToolError*>(&error)) return refusal->code();
  if (const auto* bad_reply = dynamic_cast<const responses::ItemError*>(&error)) return bad_reply->code();
  return line_error::bad_line;
}

}  // namespace

LineServer::LineServer(const Host& host, LineOutput& output, LineServerOptions options)
    : host_(host),
      output_(&output),
      options_(std::move(options)),
      containers_(settings::sandbox_options(options_.defaults.session),
                  std::filesystem::absolute(options_.defaults.session.options.workspace), options_.skill_library),
      server_requests_(host.get_executor()) {
  // Such defaults are the program's mistake, and not that of some later line. This also has the first cells forked.
  host_.open_session(settings::session_options(options_.defaults.session, Approvals::ask));
}

void LineServer::receive(std::vector<InputLine> lines) {
  if (stopping_) return;
  for (InputLine& line : lines) {
    const Name name = queue_name_of(line);
    queue_.push(name, std::move(line));
  }
  if (!turn_is_due_) take_next();
}

void LineServer::take_next_soon() {
  if (!std::exchange(turn_is_due_, true)) asio::post(host_.get_executor(), [this] { take_next(); });
}

void LineServer::take_next() {
  turn_is_due_ = false;
  if (stopping_) return;
  if (!queue_.has_ready()) {
    if (input_ended_ && queue_.empty()) finish();
  } else if (output_->is_full()) {
    // Each line would add to what the client is not reading.
    turn_is_due_ = true;
    output_->when_written([this](bool) { asio::post(host_.get_executor(), [this] { take_next(); }); });
  } else {
    take(queue_.pop());
    // What this line has posted runs first, so a session's lines take effect in order.
    take_next_soon();
  }
}

void LineServer::take(InputLine line) {
  if (line.is_end) {
    input_ended_ = true;
    server_requests_.end();
    return;
  }
  const Name name = field(line.fields, "session");
  has_seen_open_ = has_seen_open_ || text_field(line.fields, "type") == "toolcell.open";
  if (waiting_for_containers_ && !ServerRequests::is_response(line.fields) && uses_containers(name, line.fields)) {
    waiting_for_containers_->push_back(name);
    queue_.put_back(name, std::move(line));
    return;
  }
  const Json request = is_request(text_field(line.fields, "type")) ? field(line.fields, "request") : Json();
  try {
    if (line.fault) throw ToolError(*line.fault);
    if (!name.is_null() && !name.is_string()) throw std::invalid_argument("`session` must be a string");
    if (!request.is_null() && !request.is_string() && !request.is_number_integer())
      throw std::invalid_argument("`request` must be a string or an integer");
    line.fields.erase("session");
    if (!request.is_null()) line.fields.erase("request");
    if (name.is_null() && is_request(text_field(line.fields, "type"))) refuse_misspelled_session(line.fields);
    route(name, request, line);
  } catch (const std::exception& error) {
    refuse(name, request, line, error);
  }
}

void LineServer::route(const Name& name, const Json& request, InputLine& line) {
  const std::string_view type = text_field(line.fields, "type");
  const SessionOutput output(*output_, name);
  if (type == "toolcell.hello") {
    output.reply(request, Json{{"type", type}, {"version", TOOLCELL_VERSION}, {"protocol", protocol_version}});
  } else if (type == "toolcell.open") {
    open_as_asked(name, request, line);
  } else if (type == "toolcell.close") {
    session(name);
    close_session(name, [output, request] { output.reply(request, Json{{"type", "toolcell.closed"}}); });
  } else if (type.starts_with("toolcell.container.")) {
    take_container_request(name, request, line);
  } else if (type.empty() && !line.fields.contains("role")) {
    throw std::invalid_argument("an item needs `type`, a string");
  } else if (is_request(type)) {
    const bool is_about_store = type == "toolcell.store.export" || type == "toolcell.store.import";
    if (!is_about_store && !LineSession::takes_request(type))
      throw std::invalid_argument(concat("there is no request of the type ", type));
    // Items and toolcell.interrupt still open the default session, as they did in release 0.1.
    if (has_seen_open_ && name.is_null() && !sessions_.contains(name) && type != "toolcell.interrupt")
      throw ToolError("the request has no `session`, and the default session is not open", line_error::unknown_session);
    if (is_about_store) {
      take_store_request(name, request, line);
    } else {
      session(name)->take_request(request, line.fields);
    }
  } else if (ServerRequests::is_response(line.fields)) {
    server_requests_.take(line.fields);
  } else {
    const SessionPointer receiver = session(name);
    const std::string_view call_id = text_field(line.fields, "call_id");
    // An empty checkpoint makes the session refuse the program.
    if (type == "program" && lost_checkpoints_.take(call_id))
      receiver->send_item({{"type", "toolcell_checkpoint"}, {"call_id", call_id}});
    receiver->take_item(line);
  }
}

bool LineServer::uses_containers(const Name& name, const Json& fields) const {
  const auto found = sessions_.find(name);
  return text_field(fields, "type").starts_with("toolcell.container.") || fields.contains("environment") ||
         (found != sessions_.end() && found->second->has_container());
}

void LineServer::take_container_request(const Name& name, const Json& request, InputLine& line) {
  waiting_for_containers_.emplace();
  const auto release_the_others = [this] {
    for (const Name& other : std::exchange(waiting_for_containers_, {}).value_or(std::vector<Name>()))
      queue_.release(other);
  };
  reply_in_background(
      name, request, line, [this](const InputLine& taken) { return containers_.carry_out(taken.fields); },
      release_the_others);
}

void LineServer::take_store_request(const Name& name, const Json& request, InputLine& line) {
  const SessionPointer owner = session(name);
  const auto work = [&target = *owner](const InputLine& taken) -> LineText {
    if (text_field(taken.fields, "type") == "toolcell.store.export") {
      LineText reply = Json{{"type", "toolcell.store.exported"}};
      reply.add("store", target.export_store());
      return reply;
    }
    const Json& store = field(taken.fields, "store");
    if (!store.is_object()) throw std::invalid_argument("`store` must be an object");
    const JsonText printed = taken.value.empty() ? JsonText(store) : JsonText();
    target.import_store(taken.value.empty() ? printed : taken.value);
    return Json{{"type", "toolcell.store.imported"}};
  };
  reply_in_background(name, request, line, work, [kept_until_then = owner] {});
}

void LineServer::reply_in_background(const Name& name, const Json& request, InputLine& line,
                                     std::function<LineText(InputLine&)> work, std::function<void()> on_done) {
  queue_.hold(name);
  const auto reply = std::make_shared<std::optional<LineText>>();
  auto then = [this, name, request, number = line.number, reply,
               on_done = std::move(on_done)](const std::exception* error) {
    if (error != nullptr) refuse(name, request, {.number = number}, *error);
    if (*reply) SessionOutput(*output_, name).reply(request, std::move(**reply));
    on_done();
    release_held_lines(name);
  };
  in_background(
      [reply, work = std::move(work), taken = std::make_shared<InputLine>(std::move(line))] { *reply = work(*taken); },
      std::move(then));
}

void LineServer::in_background(std::function<void()> work, std::function<void(const std::exception*)> then) {
  ++background_jobs_;
  run_in_background(host_.get_executor(), std::move(work),
                    [this, then = std::move(then)](const std::exception_ptr& thrown) {
                      --background_jobs_;
                      if (stopping_) {
                        report_if_done();
                      } else if (!thrown) {
                        then(nullptr);
                      } else {
                        try {
                          std::rethrow_exception(thrown);
                        } catch (const std::exception& error) {
                          then(&error);
                        }
                      }
                    });
}

void LineServer::refuse(const Name& name, const Json& request, const InputLine& line, const std::exception& error) {
  const std::string code = code_of(error);
  const std::string_view type = text_field(line.fields, "type");
  const std::string call_id(text_field(line.fields, "call_id"));
  Json answer = {{"type", "toolcell.error"},
                 {"code", code},
                 {"message", concat("line ", line.number, ": ", error.what())},
                 {"line", line.number}};
  if (!call_id.empty()) answer["call_id"] = call_id;
  // The reply to that id belongs to the request that has it already.
  const bool is_repeat = code == line_error::repeated_request;
  if (is_repeat) answer["request"] = request;
  SessionOutput(*output_, name).reply(is_repeat ? Json() : request, answer);

  const auto addressee = sessions_.find(name);
  if (line.is_checkpoint) lost_checkpoints_.add(call_id);
  if (addressee == sessions_.end()) {
    if (type == "toolcell.open" && name.is_null()) default_session_refused_ = true;
  } else if (type == "toolcell.result" && line.fault) {
    // The client takes the call to be answered, so its script would wait for ever.
    addressee->second->fail_call(
        call_id, ToolError(concat("the tool's result was refused: ", error.what()), call_error::invalid_result));
  }
}

LineServer::SessionPointer LineServer::session(const Name& name) {
  if (const auto found = sessions_.find(name); found != sessions_.end()) return found->second;
  if (!name.is_null())
    throw ToolError(concat("no session ", name.dump(), " is open; send toolcell.open first"),
                    line_error::unknown_session);
  if (default_session_refused_)
    throw ToolError("the default session is not open, because its toolcell.open failed", line_error::unknown_session);
  options_.on_default_session();
  return open(name, options_.defaults, [](LineSession&) {});
}

void LineServer::open_as_asked(const Name& name, const Json& request, InputLine& line) {
  if (sessions_.contains(name)) throw ToolError("the session is open already", line_error::session_exists);
  OpenRequest asked = options_.defaults;
  std::vector<std::string> warnings = read_open_request(line.fields, asked);
  if (!line.value.empty()) asked.store = std::move(line.value);
  for (const Json& entry : asked.declared.api_entries) {
    if (auto api = apis_.use(entry, warnings)) asked.apis.push_back(std::move(api));
  }
  // The rules of the defaults come first, and may be meant for other sessions' tools.
  Policy own_policy = asked.session.options.policy;
  const auto shared_rules = std::ssize(options_.defaults.session.options.policy.rules);
  own_policy.rules.erase(own_policy.rules.begin(), own_policy.rules.begin() + shared_rules);

  const auto refuse_to_open = [this, name, request, number = line.number](const std::exception& error) {
    refuse(name, request, {.number = number, .fields = {{"type", "toolcell.open"}}}, error);
  };
  const auto greet = [this, name, request, refuse_to_open, warnings, own_policy](LineSession& opened) {
    std::vector<std::string> all = warnings;
    std::ranges::move(opened.warnings(own_policy), std::back_inserter(all));
    if (request.is_null()) std::ranges::for_each(all, options_.on_warning);
    try {
      opened.output().reply(request, opened.greeting(), all);
      if (name.is_null()) default_session_refused_ = false;
    } catch (const std::invalid_argument& error) {
      // The tools cannot be declared to a model. A client of release 0.1, which has no ids, may still use the session.
      if (!request.is_null()) close_session(name);
      refuse_to_open(error);
    }
  };
  open(name, std::move(asked), greet, refuse_to_open);
}

LineServer::SessionPointer LineServer::open(const Name& name, OpenRequest request,
                                            std::function<void(LineSession&)> on_ready,
                                            std::function<void(const std::exception&)> on_refusal) {
  if (by_id_.size() >= options_.max_sessions)
    throw ToolError(concat("there are ", options_.max_sessions, " sessions already (--sessions)"), call_error::limit);
  std::vector<McpServer> servers = std::exchange(request.declared.servers, {});
  const bool supplies_tokens = request.mcp_tokens;
  std::ranges::copy(options_.shared_entries, std::back_inserter(request.declared.other_entries));
  JsonText store = std::exchange(request.store, {});
  auto opened = std::make_shared<LineSession>(host_, containers_, *output_, name, std::move(request));
  sessions_.emplace(name, opened);
  by_id_.emplace(opened->id(), opened);

  auto announce = [this, on_ready = std::move(on_ready)](LineSession& session) {
    session.list_servers(options_.shared_listings);
    on_ready(session);
  };
  if (servers.empty() && store.empty()) {
    announce(*opened);
    return opened;
  }
  queue_.hold(name);
  if (supplies_tokens) ask_client_for_tokens(servers, opened->output());
  const auto relay = [this](const McpElicitation& question, const std::function<void(McpAnswer)>& reply) {
    asio::post(host_.get_executor(), [this, question, reply] { ask(question, reply); });
  };
  const auto finish_opening = [this, name, announce](LineSession& session) {
    announce(session);
    release_held_lines(name);
  };
  auto go_on = [=, this, servers = std::move(servers),
                on_refusal = std::move(on_refusal)](const std::exception* error) {
    if (error != nullptr) {
      close_session(name);
      on_refusal(*error);
      release_held_lines(name);
    } else if (servers.empty()) {
      finish_opening(*opened);
    } else {
      opened->start_servers(servers, {.on_elicitation = relay}, finish_opening);
    }
  };
  if (store.empty()) {
    go_on(nullptr);
  } else {
    in_background([&target = *opened, store = std::move(store)] { target.import_store(store); }, std::move(go_on));
  }
  return opened;
}

void LineServer::ask_client_for_tokens(std::vector<McpServer>& servers, const SessionOutput& output) {
  for (McpServer& server : servers) {
    auto* const endpoint = std::get_if<McpEndpoint>(&server.transport);
    if (endpoint == nullptr || endpoint->oauth) continue;
    endpoint->get_token = [this, output](const McpTokenRequest& request,
                                         const std::function<void(std::string)>& reply) {
      asio::post(host_.get_executor(),
                 [this, output, request, reply] { server_requests_.ask_for_token(output, request, reply); });
    };
  }
}

void LineServer::release_held_lines(const Name& name) {
  queue_.release(name);
  take_next_soon();
}

void LineServer::ask(const McpElicitation& question, std::function<void(McpAnswer)> reply) {
  const auto asker = by_id_.find(question.session_id());
  // A question that may be another session's is shown to none.
  if (asker == by_id_.end() || stopping_) {
    reply({});
    return;
  }
  const LineSession& session = *asker->second;
  server_requests_.ask(session.output(), session.line_about("toolcell.request", question.calls.front()), question,
                       std::move(reply));
}

Json LineServer::name_of(const std::string& session_id) const {
  const auto found = by_id_.find(session_id);
  return found == by_id_.end() ? Json() : found->second->name();
}

void LineServer::close_session(const Name& name, std::function<void()> on_closed) {
  const auto entry = sessions_.extract(name);
  if (entry.empty()) return;
  entry.mapped()->close(std::move(on_closed), [this, id = entry.mapped()->id()] {
    by_id_.erase(id);
    report_if_done();
  });
}

void LineServer::finish() {
  stopping_ = true;
  // A client that has died leaves both streams closed, and its scripts must not run on.
  output_->when_closed([this] { asio::post(host_.get_executor(), [this] { close(); }); });
  for (const auto& [name, session] : sessions_) session->end_input([this, name = name] { close_session(name); });
  report_if_done();
}

void LineServer::close() {
  stopping_ = true;
  queue_.clear();
  server_requests_.end();
  while (!sessions_.empty()) close_session(Name(sessions_.begin()->first));
  report_if_done();
}

void LineServer::report_if_done() {
  if (stopping_ && by_id_.empty() && background_jobs_ == 0) std::exchange(options_.on_done, [] {})();
}

}  // namespace toolcell::lines
