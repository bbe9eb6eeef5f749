#include "lines/session_table.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include <boost/asio/post.hpp>

#include <toolcell/error_codes.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/json_size.hpp"
#include "lines/line_errors.hpp"

namespace toolcell::lines {
namespace {

/// Whether the entry of a tool list has a document or skills to read, or a container to make.
bool needs_files(const Json& entry) { return text_field(entry, "type") == "openapi" || entry.contains("environment"); }

/// The rules of the defaults come first, and may be meant for other sessions' tools.
Policy without_defaults(Policy policy, const Policy& defaults) {
  policy.rules.erase(policy.rules.begin(), policy.rules.begin() + std::ssize(defaults.rules));
  return policy;
}

}  // namespace

struct SessionTable::Opening {
  SessionName name;
  Json request;
  Done done;
  bool is_slow = false;

  Pointer session{};
  std::vector<McpServer> servers{};
  bool client_supplies_tokens = false;
  Policy own_policy{};
  std::vector<std::string> warnings{};
  std::optional<LineText> greeting{};
};

SessionTable::SessionTable(Host host, LineOutput& output, const LineServerOptions& options, ContainerLines& containers,
                           ServerRequests& server_requests, std::function<void()> on_gone)
    : host_(std::move(host)),
      output_(&output),
      options_(&options),
      containers_(&containers),
      server_requests_(&server_requests),
      on_gone_(std::move(on_gone)) {}

SessionTable::Pointer SessionTable::find(const SessionName& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

SessionTable::Pointer SessionTable::find_by_id(const std::string& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

void SessionTable::check_room() const {
  if (by_id_.size() + being_built_ >= options_->max_sessions)
    throw ToolError(concat("there are ", options_->max_sessions, " sessions already (--sessions)"), call_error::limit);
}

void SessionTable::add(const Pointer& session) {
  by_name_.emplace(session->name(), session);
  by_id_.emplace(session->id(), session);
}

SessionTable::Pointer SessionTable::open_default() {
  check_room();
  Pointer session = make_session(nullptr, options_->defaults);
  add(session);
  session->list_servers(options_->shared_listings);
  return session;
}

void SessionTable::open(const SessionName& name, const Json& request, InputLine line, Done done) {
  try {
    if (by_name_.contains(name)) throw ToolError("the session is open already", line_error::session_exists);
    check_room();
  } catch (const ToolError& refusal) {
    done(&refusal);
    return;
  }
  const auto opening = std::make_shared<Opening>(name, request, std::move(done), is_slow_to_open(line));
  const auto go_on = [this, opening](const std::exception* error) {
    --being_built_;
    if (opening->session) add(opening->session);
    if (closed_) {
      close(opening->name);
    } else if (error != nullptr) {
      opening->done(error);
    } else {
      start_servers(opening);
    }
  };
  ++being_built_;
  run_step(
      *opening,
      [this, &built = *opening, taken = std::make_shared<InputLine>(std::move(line))] { build(built, *taken); }, go_on);
}

bool SessionTable::is_slow_to_open(const InputLine& line) const {
  if (!line.value.empty() || tree_bytes(line.fields, quick_declaration_bytes) > quick_declaration_bytes) return true;
  const Json& tools = field(line.fields, "tools");
  return tools.is_object() || std::ranges::any_of(elements_of(tools), needs_files) ||
         std::ranges::any_of(options_->shared_entries, needs_files);
}

void SessionTable::build(Opening& opening, InputLine& line) {
  OpenRequest asked = options_->defaults;
  opening.warnings = read_open_request(line.fields, asked);
  if (!line.value.empty()) asked.store = std::move(line.value);
  for (const Json& entry : asked.declared.api_entries) {
    if (auto api = apis_.use(entry, opening.warnings)) asked.apis.push_back(std::move(api));
  }
  opening.servers = std::exchange(asked.declared.servers, {});
  opening.client_supplies_tokens = asked.mcp_tokens;
  opening.own_policy = without_defaults(asked.session.options.policy, options_->defaults.session.options.policy);
  opening.session = make_session(opening.name, std::move(asked));
}

SessionTable::Pointer SessionTable::make_session(const SessionName& name, OpenRequest request) const {
  std::ranges::copy(options_->shared_entries, std::back_inserter(request.declared.other_entries));
  return std::make_shared<LineSession>(host_, *containers_, *output_, name, std::move(request));
}

void SessionTable::start_servers(const OpeningPointer& opening) {
  if (opening->servers.empty()) {
    greet(opening);
    return;
  }
  // A server decides how many tools the greeting lists.
  opening->is_slow = true;
  if (opening->client_supplies_tokens) server_requests_->supply_tokens(opening->servers, opening->session->output());
  const auto relay = [this](const McpElicitation& question, const std::function<void(McpAnswer)>& reply) {
    boost::asio::post(host_.get_executor(), [this, question, reply] { ask(question, reply); });
  };
  try {
    opening->session->start_servers(std::move(opening->servers), {.on_elicitation = relay},
                                    [this, opening] { greet(opening); });
  } catch (const std::exception& no_thread) {
    close(opening->name);
    opening->done(&no_thread);
  }
}

void SessionTable::greet(const OpeningPointer& opening) {
  opening->session->list_servers(options_->shared_listings);
  const auto compose = [&open = *opening] {
    std::ranges::move(open.session->warnings(open.own_policy), std::back_inserter(open.warnings));
    open.greeting = open.session->greeting();
  };
  run_step(*opening, compose, [this, opening](const std::exception* error) {
    if (closed_) return;
    const Json& request = opening->request;
    if (request.is_null()) std::ranges::for_each(opening->warnings, options_->on_warning);
    if (opening->greeting) {
      opening->session->output().reply(request, std::move(*opening->greeting), opening->warnings);
    } else if (!request.is_null()) {
      // The tools cannot be declared to a model. A client of release 0.1, which has no ids, may still use the session.
      close(opening->name);
    }
    opening->done(error);
  });
}

void SessionTable::run_step(const Opening& opening, std::function<void()> work, Done then) {
  if (!opening.is_slow) {
    run_here(work, then);
    return;
  }
  ++background_steps_;
  run_in_background(host_.get_executor(), std::move(work), [this, then = std::move(then)](const std::exception* error) {
    --background_steps_;
    then(error);
    on_gone_();
  });
}

void SessionTable::close(const SessionName& name, std::function<void()> on_closed) {
  const auto entry = by_name_.extract(name);
  if (entry.empty()) return;
  entry.mapped()->close(std::move(on_closed), [this, id = entry.mapped()->id()] {
    by_id_.erase(id);
    on_gone_();
  });
}

void SessionTable::close_when_idle() {
  for (const auto& [name, session] : by_name_) session->end_input([this, name = name] { close(name); });
}

void SessionTable::close_all() {
  closed_ = true;
  while (!by_name_.empty()) close(SessionName(by_name_.begin()->first));
}

void SessionTable::ask(const McpElicitation& question, std::function<void(McpAnswer)> reply) {
  const Pointer asker = find_by_id(question.session_id());
  // A question that may be another session's is shown to none.
  if (!asker) {
    reply({});
    return;
  }
  server_requests_->ask(asker->output(), asker->line_about("toolcell.request", question.calls.front()), question,
                        std::move(reply));
}

}  // namespace toolcell::lines
