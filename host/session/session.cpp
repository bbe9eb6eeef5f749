#include <toolcell/session.hpp>

#include "async/completion.hpp"
#include "cells/service.hpp"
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
  if (service().can_be_waited_for()) {
    close();
  } else if (!service().is_in_fork()) {
    core_->close([] {});
    core_->request_stop();
  }
}

Json Session::model_tools(const ModelToolOptions& options) const {
  return core_->discovery().model_tools(core_->tools(), options);
}

std::vector<ToolSpec> Session::tools() const { return core_->tools().specs(); }

std::vector<std::string> Session::add(Tool tool) { return core_->add(std::move(tool)); }

bool Session::remove(std::string_view name) { return core_->remove(std::string(name)); }

Observation Session::exec(std::string source, ObserveOptions options) {
  service().check_may_block();
  return block_on<Observation>([&](auto done) { start_exec(std::move(done), core_, std::move(source), options); });
}

void Session::start_exec(detail::Handler<Observed> handler, const Core& core, std::string source,
                         ObserveOptions options) {
  core->exec(std::move(source), options, std::move(handler));
}

ToolResult Session::call(std::string name, JsonText arguments) {
  service().check_may_block();
  return block_on<ToolResult>(
      [&](auto done) { start_call(std::move(done), core_, std::move(name), std::move(arguments)); });
}

void Session::start_call(detail::Handler<void(ToolResult)> handler, const Core& core, std::string name,
                         JsonText arguments) {
  core->call(std::move(name), std::move(arguments), std::move(handler));
}

void Session::close() {
  service().check_may_block();
  block_on<void>([&](auto done) { start_close(std::move(done), core_); });
}

void Session::start_close(detail::Handler<void()> handler, const Core& core) { core->close(std::move(handler)); }

void Session::interrupt() { core_->interrupt(); }

}  // namespace toolcell
