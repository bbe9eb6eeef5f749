#include "lines/line_server.hpp"

#include <array>
#include <stdexcept>

#include <boost/asio/post.hpp>

#include <toolcell/error_codes.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "catalog/spelling.hpp"
#include "items/item_error.hpp"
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
      server_requests_(host.get_executor()),
      sessions_(host, output, options_, containers_, server_requests_, [this] { report_if_done(); }) {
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
    take_open(name, request, line);
  } else if (type == "toolcell.close") {
    session(name);
    sessions_.close(name, [output, request] { output.reply(request, Json{{"type", "toolcell.closed"}}); });
  } else if (type.starts_with("toolcell.container.")) {
    take_container_request(name, request, line);
  } else if (type.empty() && !line.fields.contains("role")) {
    throw std::invalid_argument("an item needs `type`, a string");
  } else if (is_request(type)) {
    take_session_request(name, request, line);
  } else if (ServerRequests::is_response(line.fields)) {
    server_requests_.take(line.fields);
  } else {
    const SessionTable::Pointer receiver = session(name);
    const std::string_view call_id = text_field(line.fields, "call_id");
    // An empty checkpoint makes the session refuse the program.
    if (type == "program" && lost_checkpoints_.take(call_id))
      receiver->send_item({{"type", "toolcell_checkpoint"}, {"call_id", call_id}});
    receiver->take_item(line);
  }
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

  const SessionTable::Pointer addressee = sessions_.find(name);
  if (line.is_checkpoint) lost_checkpoints_.add(call_id);
  if (!addressee) {
    if (type == "toolcell.open" && name.is_null()) default_session_refused_ = true;
  } else if (type == "toolcell.result" && line.fault) {
    // The client takes the call to be answered, so its script would wait for ever.
    addressee->fail_call(
        call_id, ToolError(concat("the tool's result was refused: ", error.what()), call_error::invalid_result));
  }
}

SessionTable::Pointer LineServer::session(const Name& name) {
  if (SessionTable::Pointer found = sessions_.find(name)) return found;
  if (!name.is_null())
    throw ToolError(concat("no session ", name.dump(), " is open; send toolcell.open first"),
                    line_error::unknown_session);
  if (default_session_refused_)
    throw ToolError("the default session is not open, because its toolcell.open failed", line_error::unknown_session);
  options_.on_default_session();
  return sessions_.open_default();
}

void LineServer::take_open(const Name& name, const Json& request, InputLine& line) {
  const auto done = [this, name, request, number = line.number](const std::exception* error) {
    if (error != nullptr) {
      refuse(name, request, {.number = number, .fields = {{"type", "toolcell.open"}}}, *error);
    } else if (name.is_null()) {
      default_session_refused_ = false;
    }
    release_held_lines(name);
  };
  queue_.hold(name);
  sessions_.open(name, request, std::move(line), done);
}

void LineServer::take_session_request(const Name& name, const Json& request, InputLine& line) {
  const std::string_view type = text_field(line.fields, "type");
  if (!LineSession::takes_request(type)) throw std::invalid_argument(concat("there is no request of the type ", type));
  // Items and toolcell.interrupt still open the default session, as they did in release 0.1.
  if (has_seen_open_ && name.is_null() && !sessions_.find(name) && type != "toolcell.interrupt")
    throw ToolError("the request has no `session`, and the default session is not open", line_error::unknown_session);
  const SessionTable::Pointer receiver = session(name);
  if (LineSession::is_slow_request(line)) {
    take_in_background(name, request, line,
                       std::bind_front(&LineSession::prepare_slow_request, receiver.get(), request),
                       [kept_until_then = receiver] {});
  } else {
    receiver->take_request(request, line.fields);
  }
}

bool LineServer::uses_containers(const Name& name, const Json& fields) const {
  const SessionTable::Pointer found = sessions_.find(name);
  return text_field(fields, "type").starts_with("toolcell.container.") || fields.contains("environment") ||
         (found && found->uses_container());
}

void LineServer::take_container_request(const Name& name, const Json& request, InputLine& line) {
  const auto work = [this, output = SessionOutput(*output_, name), request](const InputLine& taken) {
    return [output, request, reply = LineText(containers_.carry_out(taken.fields))]() mutable {
      output.reply(request, std::move(reply));
    };
  };
  const auto release_the_others = [this] {
    for (const Name& other : std::exchange(waiting_for_containers_, {}).value_or(std::vector<Name>()))
      queue_.release(other);
  };
  waiting_for_containers_.emplace();
  take_in_background(name, request, line, work, release_the_others);
}

void LineServer::take_in_background(const Name& name, const Json& request, InputLine& line, SlowWork work,
                                    std::function<void()> on_done) {
  const auto rest = std::make_shared<std::function<void()>>();
  const auto refuse_if_failed = [this, name, request, number = line.number](const std::exception* error) {
    if (error != nullptr) refuse(name, request, {.number = number}, *error);
  };
  auto then = [this, name, rest, refuse_if_failed, on_done = std::move(on_done)](const std::exception* error) {
    --background_jobs_;
    if (stopping_) {
      report_if_done();
      return;
    }
    refuse_if_failed(error);
    if (*rest) run_here(*rest, refuse_if_failed);
    on_done();
    release_held_lines(name);
  };
  queue_.hold(name);
  ++background_jobs_;
  run_in_background(
      host_.get_executor(),
      [rest, work = std::move(work), taken = std::make_shared<InputLine>(std::move(line))] { *rest = work(*taken); },
      std::move(then));
}

void LineServer::release_held_lines(const Name& name) {
  queue_.release(name);
  take_next_soon();
}

Json LineServer::name_of(const std::string& session_id) const {
  const SessionTable::Pointer found = sessions_.find_by_id(session_id);
  return found ? found->name() : Json();
}

void LineServer::finish() {
  stopping_ = true;
  // A client that has died leaves both streams closed, and its scripts must not run on.
  output_->when_closed([this] { asio::post(host_.get_executor(), [this] { close(); }); });
  sessions_.close_when_idle();
  report_if_done();
}

void LineServer::close() {
  stopping_ = true;
  queue_.clear();
  server_requests_.end();
  sessions_.close_all();
  report_if_done();
}

void LineServer::report_if_done() {
  if (stopping_ && sessions_.empty() && background_jobs_ == 0) std::exchange(options_.on_done, [] {})();
}

}  // namespace toolcell::lines
