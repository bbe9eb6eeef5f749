#include <algorithm>
#include <list>

#include <boost/asio/co_spawn.hpp>

#include <toolcell/containers.hpp>

#include "async/blocking.hpp"
#include "async/event_thread.hpp"
#include "base/concat.hpp"
#include "base/utf8.hpp"
#include "containers/container.hpp"
#include "containers/files.hpp"
#include "shell/shell_action.hpp"
#include "shell/specs.hpp"

namespace toolcell {
namespace containers {

namespace asio = boost::asio;
using ContainerPointer = std::shared_ptr<Container>;

/// The containers, and the thread that they belong to. Only that thread may use the members below perform().
class Registry {
 public:
  explicit Registry(ContainerSettings settings) : settings_(std::move(settings)) { context_ = thread_.context(); }

  /// Runs a coroutine on the thread, and returns or throws when that does.
  void perform(const std::function<Awaitable<>()>& coroutine) {
    asio::co_spawn(thread_.get_executor(), coroutine(), Blocking{});
  }

  /// The same for a plain function.
  template <class Function>
  auto evaluate(Function function) {
    std::invoke_result_t<Function> answer;
    perform(std::bind_front(&Registry::call, [&] { answer = function(); }));
    return answer;
  }

  Awaitable<> create(const ContainerOptions& options, ContainerInfo& created) {
    make_room();
    const auto container = known_.emplace_back(std::make_shared<Container>(settings_));
    std::string failure;
    try {
      co_await container->start(options);
      created = container->info();
      // The thread reports what is thrown on it.
      asio::co_spawn(thread_.get_executor(), container->watch(), [container](const std::exception_ptr& thrown) {
        if (thrown) std::rethrow_exception(thrown);
      });
      co_return;
    } catch (const std::exception& error) {
      failure = error.what();
    }
    known_.remove(container);
    co_await container->close();
    throw ToolError(concat("cannot create a container: ", failure), container_error::refused);
  }

  Awaitable<> run(const std::string& id, const shell::ActionRequest& request, const shell::Caller& caller,
                  Json& result) const {
    const ContainerPointer container = find(id);
    result = co_await container->run(request, caller);
  }

  Awaitable<> remove(const std::string& id) const {
    const ContainerPointer container = find(id);
    co_await container->close();
  }

  Awaitable<> remove_all() {
    const auto all = known_;
    for (const auto& container : all) co_await container->close();
  }

  /// Throws unless it is live.
  ContainerPointer find(const std::string& id) const {
    for (const auto& container : known_) {
      if (id.empty() || container->info().id != id) continue;
      if (const auto& reason = container->ending()) throw ToolError(*reason);
      return container;
    }
    throw ToolError(concat("there is no container ", utf8_head(id, 100)), container_error::not_found);
  }

  std::vector<ContainerInfo> list() const {
    std::vector<ContainerInfo> live;
    for (const auto& container : known_) {
      if (container->is_ready()) live.push_back(container->info());
    }
    return live;
  }

 private:
  static Awaitable<> call(std::function<void()> function) { co_return function(); }

  /// Ended containers are kept for a while, to say what became of them.
  void make_room() {
    constexpr std::size_t remembered = 1024;
    const auto has_ended = [](const ContainerPointer& container) { return container->ending().has_value(); };
    const auto ended = static_cast<std::size_t>(std::ranges::count_if(known_, has_ended));
    if (known_.size() - ended >= settings_.max_containers) {
      throw ToolError(concat("cannot create a container: the limit of ", settings_.max_containers,
                             " (max_containers) has been reached; delete one first"),
                      container_error::refused);
    }
    if (ended > remembered) known_.erase(std::ranges::find_if(known_, has_ended));
  }

  ContainerSettings settings_;
  /// Outlives the containers, whose descriptors are registered with it.
  std::shared_ptr<asio::io_context> context_;
  std::list<ContainerPointer> known_;
  EventThread thread_{print_diagnostic};
};

namespace {

/// The work on the files is done by the caller's thread, so that a large one holds up no other container.
std::shared_ptr<const Descriptor> open_data(Registry& registry, const std::string& id) {
  return registry.evaluate([&] { return registry.find(id)->open_data(); });
}

}  // namespace
}  // namespace containers

Containers::Containers(ContainerSettings settings)
    : registry_(std::make_shared<containers::Registry>(std::move(settings))) {}

Containers::~Containers() {
  registry_->perform([&] { return registry_->remove_all(); });
}

ContainerInfo Containers::create(const ContainerOptions& options) {
  ContainerInfo created;
  registry_->perform([&] { return registry_->create(options, created); });
  return created;
}

ContainerInfo Containers::get(const std::string& id) const {
  return registry_->evaluate([&] { return registry_->find(id)->info(); });
}

std::vector<ContainerInfo> Containers::list() const {
  return registry_->evaluate([&] { return registry_->list(); });
}

void Containers::remove(const std::string& id) {
  registry_->perform([&] { return registry_->remove(id); });
}

Tool Containers::shell_tool(const std::string& id) const {
  Tool tool =
      function_tool(shell::shell_spec(), [registry = registry_, id](const Json& arguments, const CallContext& context) {
        const shell::ActionRequest request = shell::parse_shell_action(arguments);
        const shell::Caller caller{context.session_id, context.call_id, context.stop};
        Json result;
        registry->perform([&] { return registry->run(id, request, caller, result); });
        return result;
      });
  tool.spec.description +=
      " They run in a container without a network, starting in /mnt/data. Files and background services last between "
      "calls.";
  tool.intent = shell::shell_action_intent;
  return tool;
}

ContainerFile Containers::put_file(const std::string& id, const std::filesystem::path& path, std::string_view content) {
  return containers::put_file(*containers::open_data(*registry_, id), path, content);
}

std::vector<ContainerFile> Containers::list_files(const std::string& id, const std::filesystem::path& folder) {
  return containers::list_files(*containers::open_data(*registry_, id), folder);
}

std::string Containers::fetch_file(const std::string& id, const std::filesystem::path& path, std::size_t max_bytes) {
  return containers::fetch_file(*containers::open_data(*registry_, id), path, max_bytes);
}

}  // namespace toolcell
