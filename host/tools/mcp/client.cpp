// McpClient: the thread on which servers live, and the ways in and out of it.

#include <mutex>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <toolcell/mcp.hpp>

#include "async/completion.hpp"
#include "async/spin.hpp"
#include "base/concat.hpp"
#include "base/quiet_thread.hpp"
#include "mcp/server.hpp"

namespace toolcell {
namespace {

namespace asio = boost::asio;

/// The client's context. Running cells and open questions may hold it after the client has gone.
class Mailbox {
 public:
  asio::io_context& context() { return context_; }

  /// Returns false if it is closed, and `task` will never run.
  bool spawn(Awaitable<> task) {
    const std::scoped_lock lock(mutex_);
    if (open_) start_task(context_.get_executor(), std::move(task));
    return open_.has_value();
  }

  void post(std::function<void()> work) { spawn(as_task(std::move(work))); }

  /// Lets the context's run() return once all that has begun has ended.
  void close() {
    const std::scoped_lock lock(mutex_);
    open_.reset();
  }

 private:
  static Awaitable<> as_task(std::function<void()> work) { co_return work(); }

  asio::io_context context_{1};
  std::mutex mutex_;
  std::optional<asio::executor_work_guard<asio::io_context::executor_type>> open_{context_.get_executor()};
};

/// The handler of one tool.
struct Route {
  using Done = Completion<void(std::exception_ptr, Json)>;

  std::shared_ptr<Mailbox> mailbox;
  std::weak_ptr<mcp::Server> server;
  std::string server_name;
  mcp::RemoteTool tool;

  std::exception_ptr disconnected() const {
    return std::make_exception_ptr(
        ToolError(concat("MCP server `", server_name, "` has been disconnected"), "mcp_unavailable"));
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
    if (!route->mailbox->spawn(call_on_client_thread(route, std::move(arguments), std::move(context), done)))
      asio::post(host_executor, [route, done] { std::move(*done).complete(route->disconnected(), Json()); });
  };
  co_return co_await asio::async_initiate<void(std::exception_ptr, Json)>(hand_over, asio::deferred);
}

}  // namespace

struct McpClient::Core {
  using Listings = std::function<void(std::vector<McpListing>)>;

  /// One call of connect().
  struct Connecting {
    std::vector<McpListing> listings;
    /// By their places in `listings`.
    std::map<std::size_t, std::shared_ptr<mcp::Server>> starting;
  };

  Core(Host shared_host, Session* own_session, McpOptions options)
      : host(std::move(shared_host)),
        session(own_session),
        context(std::make_shared<mcp::ClientContext>(mcp::ClientContext{
            .options = std::move(options),
            .executor = mailbox->context().get_executor(),
            .post = [box = mailbox](std::function<void()> work) { box->post(std::move(work)); },
            .set_waiting_for_person = [this](const std::string& call_id,
                                             bool waiting) { host.set_waiting_for_person(call_id, waiting); }})),
        thread(quiet_thread([this] { run_spinning(mailbox->context()); })) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  ~Core() {
    mailbox->post([this] {
      for (const auto& [name, server] : std::exchange(servers, {})) server->stop();
    });
    mailbox->close();
    thread.join();
  }

  void connect(const std::shared_ptr<Connecting>& state, std::vector<McpServer> configs, Listings done) {
    mailbox->post([this, state, configs = std::move(configs), done = std::move(done)] {
      if (configs.empty()) done({});
      state->listings.resize(configs.size());
      for (std::size_t position = 0; position < configs.size(); ++position) {
        state->starting[position] = start(configs[position], [state, position, done](McpListing listing) {
          state->listings.at(position) = std::move(listing);
          state->starting.erase(position);
          if (state->starting.empty()) done(std::move(state->listings));
        });
      }
    });
  }

  // The rest is for the client's thread.

  std::shared_ptr<mcp::Server> start(const McpServer& config, std::function<void(McpListing)> done) {
    disconnect(config.name);
    auto server = servers[config.name] = std::make_shared<mcp::Server>(config, context);
    start_task(context->executor, start_server(server, registry_for(server, config.name), std::move(done)));
    return server;
  }

  void cancel(const Connecting& state) {
    for (const auto& starting : state.starting) {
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
      auto route = std::make_shared<const Route>(Route{mailbox, server, name, std::move(remote)});
      Tool tool{.spec = std::move(spec),
                .handler = CoroutineHandler(std::bind_front(call_from_host, std::move(route)))};
      return session != nullptr ? session->add(std::move(tool)) : host.add(std::move(tool));
    };
    const auto remove = [this](const std::string& key) {
      session != nullptr ? session->remove(key) : host.remove(key);
    };
    return {add, remove};
  }

  Host host;
  Session* session;
  std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
  std::shared_ptr<const mcp::ClientContext> context;
  std::map<std::string, std::shared_ptr<mcp::Server>> servers;
  std::thread thread;
};

McpClient::McpClient(Host host, McpOptions options)
    : core_(std::make_unique<Core>(std::move(host), nullptr, std::move(options))) {}

McpClient::McpClient(Host host, Session& session, McpOptions options)
    : core_(std::make_unique<Core>(std::move(host), &session, std::move(options))) {}

McpClient::~McpClient() = default;

std::vector<McpListing> McpClient::connect(std::vector<McpServer> servers) {
  const auto listings = std::make_shared<std::promise<std::vector<McpListing>>>();
  std::future<std::vector<McpListing>> listed = listings->get_future();
  core_->connect(std::make_shared<Core::Connecting>(), std::move(servers),
                 [listings](std::vector<McpListing> all) { listings->set_value(std::move(all)); });
  return listed.get();
}

void McpClient::start_connect(detail::Handler<Connected> handler, McpClient* client, std::vector<McpServer> servers) {
  const auto done = std::make_shared<Completion<Connected>>(std::move(handler), client->get_executor());
  const auto state = std::make_shared<Core::Connecting>();
  Core* const core = client->core_.get();
  done->on_cancel([core, state, box = core->mailbox] { box->post([core, state] { core->cancel(*state); }); });
  core->connect(state, std::move(servers),
                [done](std::vector<McpListing> all) { std::move(*done).complete(std::move(all)); });
}

bool McpClient::disconnect(const std::string& name) {
  const auto was_there = std::make_shared<std::promise<bool>>();
  std::future<bool> answer = was_there->get_future();
  core_->mailbox->post([&, was_there] { was_there->set_value(core_->disconnect(name)); });
  return answer.get();
}

asio::any_io_executor McpClient::get_executor() const { return core_->host.get_executor(); }

}  // namespace toolcell
