#include <toolcell/session.hpp>

#include "async/blocking.hpp"
#include "session/model_request.hpp"
#include "session/session_core.hpp"

namespace toolcell {

Session::Session(std::shared_ptr<dispatch::HostCore> host, Core core)
    : SessionBase(core->cells(), core->default_budget()), host_(std::move(host)), core_(std::move(core)) {}

Session& Session::operator=(Session&& other) noexcept {
  Session replaced(std::move(other));
  swap(replaced);
  std::swap(host_, replaced.host_);
  std::swap(core_, replaced.core_);
  return *this;
}

Session::~Session() {
  if (!core_) return;
  if (can_be_waited_for()) {
    close();
  } else if (!is_in_fork()) {
    core_->close([] {});
    core_->request_stop();
  }
}

Json Session::model_tools(const ModelToolOptions& options) const { return core_->model_tools(options); }

std::vector<ToolSpec> Session::tools() const { return core_->tools().specs(); }

std::shared_ptr<const Tool> Session::find_tool(std::string_view name) const {
  const dispatch::ToolPointer found = core_->tools().named(std::string(name));
  return found ? std::shared_ptr<const Tool>(found, &found->tool) : nullptr;
}

Json Session::search_tools(const Json& arguments) {
  return core_->discovery().search(core_->tools(), arguments, /*direct=*/true);
}

std::vector<std::string> Session::add(Tool tool) { return core_->add(std::move(tool)); }

bool Session::remove(std::string_view name) { return core_->remove(std::string(name)); }

Answer Session::answer(ModelCall call) {
  check_may_block();
  return async_answer(std::move(call), Blocking{});
}

void Session::start_answer(detail::Handler<void(Answer)> handler, const Core& core, ModelCall call) {
  dispatch::start_model_request(core, std::move(call), std::move(handler));
}

Observation Session::exec(std::string source, ObserveOptions options) {
  check_may_block();
  return async_exec(std::move(source), options, Blocking{});
}

void Session::start_exec(detail::Handler<Observed> handler, const Core& core, std::string source,
                         ObserveOptions options) {
  core->exec(std::move(source), options, std::move(handler));
}

ToolResult Session::call(std::string name, JsonText arguments) {
  check_may_block();
  return async_call(std::move(name), std::move(arguments), Blocking{});
}

void Session::start_call(detail::Handler<void(ToolResult)> handler, const Core& core, const std::string& name,
                         JsonText arguments) {
  core->call(name, std::move(arguments), std::move(handler));
}

void Session::close() {
  check_may_block();
  async_close(Blocking{});
}

void Session::start_close(detail::Handler<void()> handler, const Core& core) { core->close(std::move(handler)); }

void Session::interrupt() { core_->interrupt(); }

void Session::cancel_call(std::string call_id) { core_->cancel_call(std::move(call_id)); }

}  // namespace toolcell
