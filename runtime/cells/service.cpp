#include "cells/service.hpp"

#include <stdexcept>

#include <boost/asio/post.hpp>

namespace toolcell::cells {

namespace asio = boost::asio;

Service::Service(const RuntimeOptions& options)
    : Service(options, options.on_diagnostic ? options.on_diagnostic : print_diagnostic) {}

Service::Service(const RuntimeOptions& options, const DiagnosticHandler& on_diagnostic)
    : creator_(::getpid()),
      own_thread_(options.executor ? nullptr : std::make_shared<EventThread>(on_diagnostic)),
      strand_(options.executor ? *options.executor : own_thread_->get_executor()),
      shared_(new RuntimeShared{strand_, on_diagnostic, options.max_live_cells}) {
  shared_->workers = std::make_unique<WorkerPool>(strand_, options, on_diagnostic);
  shared_->memory = std::make_unique<MemoryBudget>(strand_, options.memory_budget_bytes);
}

Service::~Service() {
  if (is_in_fork()) {
    // The thread and the workers belong to the parent process. Nothing here may be waited for or shut down.
    static auto* const abandoned = new std::vector<std::shared_ptr<void>>;
    abandoned->insert(abandoned->end(), {own_thread_, shared_});
    return;
  }
  // Each session has posted its own closing before this.
  asio::post(strand_, [shared = std::move(shared_), context = own_thread_ ? own_thread_->context().get() : nullptr] {
    shared->workers.reset();
    shared->memory.reset();
    if (context != nullptr) context->stop();
  });
}

bool Service::runs_on_this_thread() const {
  const asio::any_io_executor inner = strand_.get_inner_executor();
  const auto* context = inner.target<asio::io_context::executor_type>();
  return strand_.running_in_this_thread() || (context != nullptr && context->running_in_this_thread());
}

bool Service::can_be_waited_for() const { return own_thread_ && !is_in_fork() && !runs_on_this_thread(); }

void Service::check_may_block() const {
  if (is_in_fork()) throw std::logic_error("toolcell: a runtime cannot be used after fork(); make one in the child");
  if (runs_on_this_thread()) {
    throw std::logic_error(
        "toolcell: a blocking call on the runtime's own executor would never return; use its async_ form");
  }
}

}  // namespace toolcell::cells
