#include <deque>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <toolcell/catalog.hpp>
#include <toolcell/items.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "cli/console.hpp"
#include "cli/container_lines.hpp"
#include "cli/elicitations.hpp"
#include "cli/line_reader.hpp"
#include "cli/setup.hpp"
#include "cli/signals.hpp"

namespace toolcell::cli {
namespace {

namespace asio = boost::asio;

/// A value may double in size when it is written into a string.
std::size_t max_line_bytes(const Limits& limits) { return 2 * limits.value_bytes + 128 * mebibyte; }

/// The built-in tools that a `shell` or `apply_patch` declaration opens to programs.
std::vector<std::string> programmatic_built_ins(const std::vector<Json>& entries) {
  std::vector<std::string> names;
  for (const Json& entry : entries) {
    const std::string_view type = text_field(entry, "type");
    const bool listed = std::ranges::count(elements_of(field(entry, "allowed_callers")), "programmatic") > 0;
    if (listed && (type == "shell" || type == "apply_patch")) names.emplace_back(type);
  }
  return names;
}

/// The `environment` of the first `shell` declaration, or null.
Json shell_environment(const Declarations& declared) {
  const auto shell =
      std::ranges::find(declared.other_entries, "shell", [](const Json& entry) { return text_field(entry, "type"); });
  return shell == declared.other_entries.end() ? Json() : field(*shell, "environment");
}

struct OpenSession {
  std::shared_ptr<ShellEnvironment> shell{};
  std::unique_ptr<ItemSession> items{};
  /// Null unless it has servers of its own.
  std::unique_ptr<McpClient> mcp{};
};

Json greeting(const OpenSession& session, bool mixed) {
  Json line = {{"type", "toolcell.opened"}, {"tools", session.items->session().model_tools({.mixed = mixed})}};
  if (session.shell->tool) line["container_id"] = session.shell->container_id;
  if (!session.shell->skills.empty()) line["skills"] = describe_skills(session.shell->skills);
  return line;
}

/// If the line is a checkpoint, or the torn start of one: its program's call id, or an empty one if that is unreadable.
std::optional<std::string> program_checkpointed_by(const Line& line) {
  if (text_field(line.object, "type") == "toolcell_checkpoint") return std::string(text_field(line.object, "call_id"));
  if (line.start.find("toolcell_checkpoint") == std::string::npos) return std::nullopt;
  constexpr std::string_view key = R"("call_id":")";
  const std::size_t at = line.start.find(key);
  if (at == std::string::npos) return "";
  const std::size_t end = line.start.find_first_of("\"\\", at + key.size());
  const bool is_whole = end != std::string::npos && line.start[end] == '"';
  return is_whole ? line.start.substr(at + key.size(), end - at - key.size()) : "";
}

/// One `toolcell items`. All of it but the reading happens on the thread that runs the context.
class ItemServer {
 public:
  ItemServer(asio::io_context& context, const SharedFlags& shared, const ItemsFlags& flags)
      : context_(&context),
        shared_(shared),
        flags_(flags),
        signals_(context.get_executor()),
        console_(signals_.descriptor()),
        host_({.executor = context.get_executor()}),
        declared_(add_declared_tools(host_, shared, {}, mcp_options())),
        containers_(sandbox_options(shared), std::filesystem::absolute(shared.workspace), flags.skill_library) {
    trace_if_asked(host_, shared);
    // Flags that no session could open with are bad usage, and not the fault of some later line.
    const SessionOptions trial = session_options(shared, declared_, Approvals::ask);
    host_.open_session(trial);
    policy_ = trial.policy;
    signals_.on_first([this](int signal) { stop(exit_signal_base + signal); });
  }

  int exit_code() const { return exit_code_; }

  void take(std::vector<Line> lines, bool ended) {
    std::ranges::move(lines, std::back_inserter(input_));
    input_has_ended_ = ended;
    work_through_input();
  }

 private:
  /// A line's `session`, or null for the default one.
  using Name = Json;

  void work_through_input() {
    for (; !input_.empty() && !connecting_ && !stopping_; input_.pop_front()) take(std::move(input_.front()));
    if (!input_has_ended_ || connecting_ || std::exchange(stopping_, true)) return;
    elicitations_.cancel_all();
    for (const auto& [name, session] : sessions_) {
      session->items->end_input();
      session->items->async_run({}, [this, name = name](const std::vector<Json>&) { close(name, nullptr); });
    }
    exit_if_done();
  }

  void take(Line line) {
    const Name name = field(line.object, "session");
    const std::optional<std::string> checkpointed = program_checkpointed_by(line);
    try {
      if (!line.fault.empty()) throw std::invalid_argument(line.fault);
      if (!name.is_null() && !name.is_string()) throw std::invalid_argument("`session` must be a string");
      obey(name, std::move(line.object));
    } catch (const std::exception& error) {
      if (checkpointed) lost_checkpoints_.insert(*checkpointed);
      const auto* with_code = dynamic_cast<const ToolError*>(&error);
      write(name, {{"type", "toolcell.error"},
                   {"code", with_code != nullptr ? with_code->code() : "bad_line"},
                   {"message", concat("line ", line.number, ": ", error.what())},
                   {"line", line.number}});
    }
  }

  void obey(const Name& name, Json line) {
    const std::string type(text_field(line, "type"));
    if (type == "toolcell.open") {
      open(name, line, /*greet=*/true);
    } else if (type.starts_with("toolcell.container.")) {
      write(name, containers_.obey(line));
    } else if (type == "toolcell.interrupt") {
      session(name).interrupt();
    } else if (type == "toolcell.close") {
      session(name);
      close(name, {{"type", "toolcell.closed"}});
    } else if (type.starts_with("toolcell.") && type != "toolcell.response") {
      throw std::invalid_argument(concat("there is no request of the type ", type));
    } else if (type.empty() && !line.contains("role")) {
      throw std::invalid_argument("an item needs `type`, a string");
    } else if (type != "toolcell.response" || !elicitations_.take(line)) {
      std::vector<Json> items;
      // Without all of its checkpoints a program might repeat a call. An empty one makes the session refuse it.
      ItemSession& receiver = session(name);
      const std::string call_id(text_field(line, "call_id"));
      if (type == "program" && lost_checkpoints_.erase(call_id) + lost_checkpoints_.erase("") > 0)
        items.push_back({{"type", "toolcell_checkpoint"}, {"call_id", call_id}});
      items.push_back(std::move(line));
      receiver.send(std::move(items));
    }
  }

  ItemSession& session(const Name& name) {
    if (const auto found = sessions_.find(name); found != sessions_.end()) return *found->second->items;
    if (!name.is_null())
      throw ToolError(concat("no session ", name.dump(), " is open; send toolcell.open first"), "unknown_session");
    // Only here is it known that the flags' tools are all there will be.
    warn_of_idle_rules(policy_, shared_, declared_);
    return open(name, Json::object(), /*greet=*/false);
  }

  /// Opens the session as a `toolcell.open` line asks. `greet` is for one that did.
  ItemSession& open(const Name& name, const Json& request, bool greet) {
    if (sessions_.contains(name)) throw ToolError("the session is open already", "session_exists");
    SharedFlags flags = shared_;
    if (const Json& workspace = field(request, "workspace"); !workspace.is_null()) {
      if (!workspace.is_string()) throw std::invalid_argument("`workspace` must be a string");
      flags.workspace = workspace.get<std::string>();
    }
    const Json& own_tools = field(request, "tools");
    ToolList own = own_tools.is_null() ? ToolList() : read_tool_list(own_tools, std::filesystem::current_path());
    std::vector<McpServer> servers;
    add_declared_servers(own, servers);
    const auto opened = new_session(name, flags, std::move(own));
    sessions_.emplace(name, opened);

    const auto announce = [this, name, opened, greet,
                           mixed = field(request, "mixed") == true](const std::vector<McpListing>& own_listings) {
      for (const auto* listings : {&std::as_const(declared_.mcp_listings), &own_listings}) {
        for (const McpListing& one : *listings) write(name, mcp_list_tools_item(one.server, one.tools, one.error));
      }
      if (greet) write(name, greeting(*opened, mixed));
    };
    if (servers.empty()) {
      announce({});
    } else {
      connecting_ = true;
      opened->mcp = std::make_unique<McpClient>(host_, opened->items->session(), mcp_options());
      opened->mcp->async_connect(std::move(servers), [this, announce](const std::vector<McpListing>& listings) {
        announce(listings);
        connecting_ = false;
        work_through_input();
      });
    }
    return *opened->items;
  }

  std::shared_ptr<OpenSession> new_session(const Name& name, const SharedFlags& flags, ToolList own) {
    Declarations declared{.other_entries = std::move(own.other_entries)};
    std::ranges::copy(declared_.other_entries, std::back_inserter(declared.other_entries));
    SessionOptions options = session_options(flags, declared, Approvals::ask);
    for (DeclaredTool& tool : own.tools) options.tools.push_back(make_tool(std::move(tool), flags, {}));
    if (!flags.no_builtin_tools) options.question_tool = Callers{};
    if (flags_.events) {
      options.on_event = [this, name](const Event& event) {
        // An event has a call's arguments one level down.
        const Json fields = parse_json(event.to_json().text(), {.max_depth = JsonSyntax().max_depth + 1});
        write(name, {{"type", "toolcell.event"}, {"event", fields}});
      };
    }
    const auto shell = std::make_shared<ShellEnvironment>(containers_.open(shell_environment(declared), options));
    const ItemOptions item_options{.run_hosted = flags_.run_programs,
                                   .programmatic = programmatic_built_ins(declared.other_entries),
                                   .container_shell =
                                       [this, shell](const Json& environment) {
                                         return containers_.shell_for(environment, *shell, flags_.run_programs);
                                       },
                                   .on_item =
                                       [this, name](const Json& item) {
                                         if (!write(name, item)) throw std::runtime_error("the output is closed");
                                         return true;
                                       }};
    auto items = std::make_unique<ItemSession>(host_, std::move(options), item_options);
    if (const std::optional<Tool>& tool = shell->tool) {
      items->session().remove("shell");
      items->session().add(*tool);
    }
    return std::make_shared<OpenSession>(OpenSession{shell, std::move(items)});
  }

  McpOptions mcp_options() {
    return {.on_elicitation = [this](McpElicitation question, std::function<void(McpAnswer)> reply) {
      asio::post(*context_, [this, question = std::move(question), reply = std::move(reply)] {
        const auto id_of = [](const auto& entry) { return entry.second->items->session().id(); };
        const auto asker = std::ranges::find(sessions_, question.session_id(), id_of);
        // A question that may be another session's is shown to none.
        if (asker == sessions_.end() || stopping_) {
          reply({});
        } else {
          write(asker->first, elicitations_.open(question, reply));
        }
      });
    }};
  }

  /// The name is free again at once. `last_line` may be null.
  void close(const Name& name, const Json& last_line) {
    const auto entry = sessions_.extract(name);
    if (entry.empty()) return;
    ++closing_;
    entry.mapped()->items->async_close([this, name, last_line, session = entry.mapped()] {
      containers_.close(*session->shell);
      if (!last_line.is_null()) write(name, last_line);
      --closing_;
      exit_if_done();
    });
  }

  bool write(const Name& name, Json line) {
    if (!name.is_null()) line["session"] = name;
    console_.out(JsonText(line).release() + '\n');
    const int error = console_.output_error();
    if (error == 0) return true;
    // An interrupted write is followed by its signal.
    if (error == EINTR || exit_code_ != exit_completed) return false;
    exit_code_ = console_.give_up_on_output();
    asio::post(*context_, [this] { stop(exit_code_); });
    return false;
  }

  void stop(int exit_code) {
    exit_code_ = exit_code;
    stopping_ = true;
    while (!sessions_.empty()) close(Name(sessions_.begin()->first), nullptr);
    exit_if_done();
  }

  void exit_if_done() {
    if (stopping_ && sessions_.empty() && closing_ == 0) context_->stop();
  }

  asio::io_context* context_;
  SharedFlags shared_;
  ItemsFlags flags_;
  Signals signals_;
  Console console_;
  Host host_;
  Declarations declared_;
  Policy policy_;
  ContainerLines containers_;
  Elicitations elicitations_;
  std::map<Name, std::shared_ptr<OpenSession>> sessions_;
  std::deque<Line> input_;
  bool input_has_ended_ = false;
  /// A session's own MCP servers are being started. Later lines wait, since they may call their tools.
  bool connecting_ = false;
  std::size_t closing_ = 0;
  /// The programs of which a checkpoint has reached no session. An empty id stands for whichever comes next.
  std::set<std::string> lost_checkpoints_;
  bool stopping_ = false;
  int exit_code_ = exit_completed;
};

}  // namespace

int items(const SharedFlags& shared, const ItemsFlags& flags) {
  asio::io_context context(1);
  ItemServer server(context, shared, flags);
  const LineReader reader(max_line_bytes(shared.cells.limits), [&](std::vector<Line> lines, bool ended) {
    asio::post(context, [&server, lines = std::move(lines), ended]() mutable { server.take(std::move(lines), ended); });
  });
  const auto work = asio::make_work_guard(context);
  context.run();
  return server.exit_code();
}

}  // namespace toolcell::cli
