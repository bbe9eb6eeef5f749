#include <toolcell/session.hpp>

#include "cells/completion.hpp"
#include "cells/service.hpp"
#include "dispatch/session_core.hpp"

namespace toolcell {
namespace {

const cells::Service& service_of(const dispatch::HostCore& host) { return cells::Service::of(host.runtime); }

}  // namespace

Session::Session(std::shared_ptr<dispatch::HostCore> host, SessionOptions options)
    : host_(std::move(host)), core_(std::make_shared<dispatch::SessionCore>(host_, std::move(options))) {}

Session& Session::operator=(Session&& other) noexcept {
  Session replaced(std::move(other));
  std::swap(host_, replaced.host_);
  std::swap(core_, replaced.core_);
  return *this;
}

Session::~Session() {
  if (!core_) return;
  if (service_of(*host_).can_be_waited_for()) {
    close();
  } else if (!service_of(*host_).is_in_fork()) {
    core_->close([] {});
    core_->request_stop();
  }
}

const std::string& Session::id() const { return core_->cells().id(); }

boost::asio::any_io_executor Session::get_executor() const { return core_->cells().get_executor(); }

Json Session::model_tools(const ModelToolOptions& options) const {
  return core_->discovery().model_tools(core_->tools(), options);
}

std::vector<ToolSpec> Session::tools() const { return core_->tools().specs(); }

std::vector<std::string> Session::add(Tool tool) { return core_->add(std::move(tool)); }

bool Session::remove(std::string_view name) { return core_->remove(std::string(name)); }

Observation Session::exec(std::string source, ObserveOptions options) {
  service_of(*host_).check_may_block();
  return cells::block_on<Observation>(
      [&](auto done) { start_exec(std::move(done), core_, std::move(source), options); });
}

void Session::start_exec(detail::Handler<Observed> handler, const Core& core, std::string source,
                         ObserveOptions options) {
  core->exec(std::move(source), options, std::move(handler));
}

Observation Session::wait(std::string cell_id, ObserveOptions options) {
  return core_->cells().wait(std::move(cell_id), core_->with_defaults(options));
}

void Session::start_wait(detail::Handler<Observed> handler, const Core& core, std::string cell_id,
                         ObserveOptions options) {
  core->cells().async_wait(std::move(cell_id), core->with_defaults(options), std::move(handler));
}

Observation Session::terminate(std::string cell_id, ObserveOptions options) {
  return core_->cells().terminate(std::move(cell_id), core_->with_defaults(options));
}

void Session::start_terminate(detail::Handler<Observed> handler, const Core& core, std::string cell_id,
                              ObserveOptions options) {
  core->cells().async_terminate(std::move(cell_id), core->with_defaults(options), std::move(handler));
}

ToolResult Session::call(std::string name, JsonText arguments) {
  service_of(*host_).check_may_block();
  return cells::block_on<ToolResult>(
      [&](auto done) { start_call(std::move(done), core_, std::move(name), std::move(arguments)); });
}

void Session::start_call(detail::Handler<void(ToolResult)> handler, const Core& core, std::string name,
                         JsonText arguments) {
  core->call(std::move(name), std::move(arguments), std::move(handler));
}

std::vector<CellInfo> Session::cells() { return core_->cells().cells(); }

void Session::start_listing(detail::Handler<void(std::vector<CellInfo>)> handler, const Core& core) {
  core->cells().async_cells(std::move(handler));
}

void Session::close() {
  service_of(*host_).check_may_block();
  cells::block_on<void>([&](auto done) { start_close(std::move(done), core_); });
}

void Session::start_close(detail::Handler<void()> handler, const Core& core) { core->close(std::move(handler)); }

void Session::yield_now(std::string cell_id) { core_->cells().yield_now(std::move(cell_id)); }

void Session::interrupt() { core_->interrupt(); }

JsonText Session::export_store() const { return core_->cells().export_store(); }

void Session::import_store(const JsonText& values) { core_->cells().import_store(values); }

}  // namespace toolcell
