// McpClient: the thread on which the servers are kept, and the ways in and out of it.

#include <mutex>

#include <boost/asio/post.hpp>

#include <toolcell/mcp.hpp>

#include "async/blocking.hpp"
#include "async/completion.hpp"
#include "async/event_thread.hpp"
#include "base/concat.hpp"
#include "mcp/server.hpp"

namespace toolcell {
namespace {

namespace asio = boost::asio;

/// Starts tasks on the client's thread, from any thread. Running cells and open questions may hold this after the
/// client has gone.
class TaskQueue {
 public:
  explicit TaskQueue(std::shared_ptr<asio::io_context> context) : context_(std::move(context)) {}

  /// Returns false if the queue is closed, and `task` will never run.
  bool spawn(Awaitable<> task) {
    const std::scoped_lock lock(mutex_);
    if (is_open_) start_task(context_->get_executor(), std::move(task));
    return is_open_;
  }

  void post(std::function<void()> work) { spawn(as_task(std::move(work))); }

  void close() {
    const std::scoped_lock lock(mutex_);
    is_open_ = false;
  }

 private:
  static Awaitable<> as_task(std::function<void()> work) { co_return work(); }

  std::shared_ptr<asio::io_context> context_;
  std::mutex mutex_;
  bool is_open_ = true;
};

/// The handler of one tool.
struct Route {
  using Done = Completion<void(std::exception_ptr, Json)>;

  std::shared_ptr<TaskQueue> tasks;
  std::weak_ptr<mcp::Server> server;
  std::string server_name;
  mcp::RemoteTool tool;

  std::exception_ptr disconnected() const {
    return std::make_exception_ptr(
        ToolError(concat("MCP server `", server_name, "` has been disconnected"), mcp_error::unavailable));
  }
};

Awaitable<> start_server(std::shared_ptr<mcp::Server> server, mcp::Registry registry,
                         std::function<void(McpListing)> done) {
  done(co_await server->start(std::move(registry)));
}

Awaitable<> call_on_client_thread(std::shared_ptr<const Route> route, Json arguments, CallContext context,
                                  std::shared_ptr<Route::Done> done) {
  std::exception_ptr thrown;
  Json result;
  try {
    const std::shared_ptr<mcp::Server> server = route->server.lock();
    if (!server) std::rethrow_exception(route->disconnected());
    result = co_await server->call(route->tool, std::move(arguments), std::move(context));
  } catch (...) {
    thrown = std::current_exception();
  }
  std::move(*done).complete(std::move(thrown), std::move(result));
}

Awaitable<Json> call_from_host(std::shared_ptr<const Route> route, Json arguments, CallContext context) {
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the analyser does not see the frame being set up.
  const auto host_executor = co_await asio::this_coro::executor;
  const auto hand_over = [&](detail::Handler<void(std::exception_ptr, Json)> handler) {
    const auto done = std::make_shared<Route::Done>(std::move(handler), host_executor);
    if (!route->tasks->spawn(call_on_client_thread(route, std::move(arguments), std::move(context), done)))
      asio::post(host_executor, [route, done] { std::move(*done).complete(route->disconnected(), Json()); });
  };
  co_return co_await asio::async_initiate<void(std::exception_ptr, Json)>(hand_over, asio::deferred);
}

}  // namespace

struct McpClient::Core {
  static constexpr std::size_t max_servers = 4096;

  /// One call of connect().
  struct Connecting {
    Completion<Connected> done;
    std::vector<McpListing> listings{};
    /// By their places in `listings`.
    std::map<std::size_t, std::shared_ptr<mcp::Server>> starting{};
  };

  Core(Host shared_host, Session* own_session, McpOptions options)
      : host(std::move(shared_host)),
        session(own_session),
        thread(std::in_place, host.diagnostics()),
        tasks(std::make_shared<TaskQueue>(thread->context())),
        context(std::make_shared<mcp::ClientContext>(mcp::ClientContext{
            .options = std::move(options),
            .executor = thread->get_executor(),
            .post = [queue = tasks](std::function<void()> work) { queue->post(std::move(work)); },
            .set_waiting_for_person = [this](const std::string& call_id,
                                             bool waiting) { host.set_waiting_for_person(call_id, waiting); },
            .diagnose = host.diagnostics()})) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  ~Core() {
    tasks->post([this] {
      for (const auto& [name, server] : std::exchange(servers, {})) server->stop();
    });
    tasks->close();
    // This waits for all that has begun, which uses the other members.
    thread.reset();
  }

  void connect(Completion<Connected> done, std::vector<McpServer> configs, bool fresh_login) {
    const auto state = std::make_shared<Connecting>(Connecting{std::move(done)});
    state->done.on_cancel(
        [this, weak = std::weak_ptr(state), queue = tasks] { queue->post([this, weak] { cancel(weak.lock()); }); });
    tasks->post([this, state, configs = std::move(configs), fresh_login] { start_all(state, configs, fresh_login); });
  }

  // The rest is for the client's thread.

  void start_all(const std::shared_ptr<Connecting>& state, const std::vector<McpServer>& configs, bool fresh_login) {
    const auto complete_if_done = [state] {
      if (state->starting.empty()) std::move(state->done).complete(std::move(state->listings));
    };
    for (const McpServer& config : configs) {
      const std::size_t position = state->listings.size();
      state->listings.push_back({.server = config.name});
      disconnect(config.name);
      if (servers.size() >= max_servers) {
        state->listings.back().error =
            concat("MCP server `", config.name, "` is left out: the client has its limit of ", max_servers, " servers");
        continue;
      }
      const auto server = std::make_shared<mcp::Server>(config, context, fresh_login);
      servers[config.name] = state->starting[position] = server;
      const auto on_listing = [state, position, complete_if_done](McpListing listing) {
        state->listings.at(position) = std::move(listing);
        state->starting.erase(position);
        complete_if_done();
      };
      start_task(context->executor, start_server(server, registry_for(server, config.name), on_listing));
    }
    complete_if_done();
  }

  void cancel(const std::shared_ptr<Connecting>& state) {
    if (!state) return;
    for (const auto& starting : state->starting) {
      starting.second->stop();
      std::erase_if(servers, [&](const auto& entry) { return entry.second == starting.second; });
    }
  }

  bool disconnect(const std::string& name) {
    const auto entry = servers.extract(name);
    if (entry) entry.mapped()->stop();
    return !entry.empty();
  }

  mcp::Registry registry_for(const std::weak_ptr<mcp::Server>& server, const std::string& name) {
    const auto add = [this, server, name](ToolSpec spec, mcp::RemoteTool remote) {
      auto route = std::make_shared<const Route>(Route{tasks, server, name, std::move(remote)});
      Tool tool{.spec = std::move(spec),
                .handler = CoroutineHandler(std::bind_front(call_from_host, std::move(route))),
                .returns_json_text = true};
      return session != nullptr ? session->add(std::move(tool)) : host.add(std::move(tool));
    };
    const auto remove = [this](const std::string& key) {
      session != nullptr ? session->remove(key) : host.remove(key);
    };
    return {add, remove};
  }

  Host host;
  Session* session;
  std::optional<EventThread> thread;
  std::shared_ptr<TaskQueue> tasks;
  std::shared_ptr<const mcp::ClientContext> context;
  std::map<std::string, std::shared_ptr<mcp::Server>> servers;
};

McpClient::McpClient(Host host, McpOptions options)
    : core_(std::make_unique<Core>(std::move(host), nullptr, std::move(options))) {}

McpClient::McpClient(Host host, Session& session, McpOptions options)
    : core_(std::make_unique<Core>(std::move(host), &session, std::move(options))) {}

McpClient::~McpClient() = default;

// The blocking forms complete on the client's thread, since the host's executor need not be running.

std::vector<McpListing> McpClient::connect(std::vector<McpServer> servers) {
  const auto start = [&](auto handler) {
    core_->connect({std::move(handler), core_->context->executor}, std::move(servers), /*fresh_login=*/false);
  };
  return asio::async_initiate<Connected>(start, Blocking{});
}

McpListing McpClient::log_in(McpServer server) {
  const auto start = [&](auto handler) {
    core_->connect({std::move(handler), core_->context->executor}, {std::move(server)}, /*fresh_login=*/true);
  };
  return asio::async_initiate<Connected>(start, Blocking{}).front();
}

bool McpClient::disconnect(const std::string& name) {
  const auto start = [&](auto handler) {
    const auto done = std::make_shared<decltype(handler)>(std::move(handler));
    core_->tasks->post([&, done] { (*done)(core_->disconnect(name)); });
  };
  return asio::async_initiate<void(bool)>(start, Blocking{});
}

void McpClient::start_connect(detail::Handler<Connected> handler, McpClient* client, std::vector<McpServer> servers) {
  client->core_->connect({std::move(handler), client->get_executor()}, std::move(servers), /*fresh_login=*/false);
}

asio::any_io_executor McpClient::get_executor() const { return core_->host.get_executor(); }

}  // namespace toolcell
