// The public handles. Each operation moves to the runtime's strand and is carried out there.

#include <stdexcept>
#include <stop_token>

#include <boost/asio/post.hpp>

#include <toolcell/runtime.hpp>

#include "async/blocking.hpp"
#include "cells/cell.hpp"
#include "cells/service.hpp"
#include "cells/session_state.hpp"
#include "cells/time_zone_warning.hpp"

namespace toolcell {
namespace {

using cells::Observer;
using cells::SessionState;

constexpr std::size_t longest_name = 128;

const boost::asio::any_io_executor& strand_of(const std::shared_ptr<SessionState>& state) {
  return state->shared().runtime->strand;
}

template <class Work>
void post_to(const std::shared_ptr<SessionState>& state, Work work) {
  boost::asio::post(strand_of(state), [state, work = std::move(work)]() mutable { work(*state); });
}

Observer make_observer(detail::Handler<Observed> handler, const std::shared_ptr<SessionState>& state,
                       ObserveOptions options) {
  std::stop_source cancel;
  Observer observer{cancel.get_token(), options, {std::move(handler), strand_of(state)}};
  observer.completion.on_cancel([weak = std::weak_ptr(state), cancel = std::move(cancel)]() mutable {
    cancel.request_stop();
    if (const auto alive = weak.lock()) post_to(alive, [](SessionState& session) { session.abandon_cancelled(); });
  });
  return observer;
}

/// Runs `work(cell, call number)` on the strand, for a call that is pending.
template <class Work>
std::error_code post_to_call(const cells::RuntimeShared& runtime, const std::string& call_id,
                             std::optional<cells::CallOrigin> origin, Work work) {
  if (!origin) return cells::why_not_pending(call_id);
  boost::asio::post(runtime.strand, [origin = std::move(*origin), work = std::move(work)]() mutable {
    if (const auto cell = origin.cell.lock()) work(*cell, origin.number);
  });
  return {};
}

void check(const CellSettings& settings) {
  if (settings.limits.memory_bytes < least_memory_bytes || settings.limits.memory_bytes > most_memory_bytes) {
    throw std::invalid_argument("limits.memory_bytes must be from 8 MiB to 4000 MiB");
  }
  if (settings.limits.cpu_time.count() <= 0) throw std::invalid_argument("limits.cpu_time must be more than 0");
  if (settings.limits.running_calls == 0) throw std::invalid_argument("limits.running_calls must be more than 0");
  if (settings.time_zone.size() > longest_name || settings.locale.size() > longest_name) {
    throw std::invalid_argument("time_zone and locale may have 128 bytes at most");
  }
}

}  // namespace

Runtime::Runtime(const RuntimeOptions& options) : service_(std::make_shared<cells::Service>(options)) {}

RawSession Runtime::open_session(CellSettings settings) const {
  check(settings);
  if (std::string warning = cells::time_zone_warning(settings.time_zone); !warning.empty())
    service_->shared()->on_diagnostic({std::move(warning)});
  auto state = std::make_shared<SessionState>(service_->shared(), std::move(settings));
  post_to(state, [](SessionState& session) { session.shared().runtime->workers->expect(session.shared().profile()); });
  return {service_, std::move(state)};
}

std::error_code Runtime::resume(const std::string& call_id, ToolResult result) const {
  cells::RuntimeShared& runtime = *service_->shared();
  return post_to_call(runtime, call_id, runtime.calls.take(call_id),
                      [result = std::move(result)](cells::Cell& cell, std::uint64_t call) mutable {
                        cell.deliver(call, std::move(result));
                      });
}

std::error_code Runtime::set_waiting_for_person(const std::string& call_id, bool waiting) const {
  const cells::RuntimeShared& runtime = *service_->shared();
  return post_to_call(runtime, call_id, runtime.calls.find(call_id),
                      [waiting](cells::Cell& cell, std::uint64_t call) { cell.set_waiting_for_person(call, waiting); });
}

std::error_code Runtime::set_deadline(const std::string& call_id, std::chrono::milliseconds time) const {
  const cells::RuntimeShared& runtime = *service_->shared();
  const Time deadline = Clock::now() + bounded(time);
  return post_to_call(runtime, call_id, runtime.calls.find(call_id),
                      [deadline](cells::Cell& cell, std::uint64_t call) { cell.set_deadline(call, deadline); });
}

boost::asio::any_io_executor Runtime::get_executor() const { return service_->shared()->strand; }

DiagnosticHandler Runtime::diagnostics() const { return service_->shared()->on_diagnostic; }

SessionBase::SessionBase(std::shared_ptr<cells::Service> service, State state)
    : service_(std::move(service)), state_(std::move(state)) {}

SessionBase::SessionBase(const SessionBase& other, std::optional<std::size_t> default_budget)
    : service_(other.service_), state_(other.state_), default_budget_(default_budget) {}

void SessionBase::swap(SessionBase& other) noexcept {
  std::swap(service_, other.service_);
  std::swap(state_, other.state_);
  std::swap(default_budget_, other.default_budget_);
}

ObserveOptions SessionBase::with_defaults(ObserveOptions options) const {
  if (!options.max_output_tokens) options.max_output_tokens = default_budget_;
  return options;
}

const std::string& SessionBase::id() const { return state_->shared().id; }

boost::asio::any_io_executor SessionBase::get_executor() const { return strand_of(state_); }

Observation SessionBase::wait(std::string cell_id, ObserveOptions options) {
  check_may_block();
  return async_wait(std::move(cell_id), options, Blocking{});
}

void SessionBase::start_wait(detail::Handler<Observed> handler, const State& state, std::string cell_id,
                             ObserveOptions options) {
  post_to(state, [id = std::move(cell_id), observer = make_observer(std::move(handler), state, options)](
                     SessionState& session) mutable { session.wait(id, std::move(observer)); });
}

Observation SessionBase::terminate(std::string cell_id, ObserveOptions options) {
  check_may_block();
  return async_terminate(std::move(cell_id), options, Blocking{});
}

void SessionBase::start_terminate(detail::Handler<Observed> handler, const State& state, std::string cell_id,
                                  ObserveOptions options) {
  post_to(state, [id = std::move(cell_id), observer = make_observer(std::move(handler), state, options)](
                     SessionState& session) mutable { session.terminate(id, std::move(observer)); });
}

std::vector<CellInfo> SessionBase::cells() {
  check_may_block();
  return async_cells(Blocking{});
}

void SessionBase::start_listing(detail::Handler<void(std::vector<CellInfo>)> handler, const State& state) {
  post_to(state, [done = Completion(std::move(handler), strand_of(state))](SessionState& session) mutable {
    std::move(done).complete(session.list());
  });
}

void SessionBase::yield_now(std::string cell_id) {
  post_to(state_, [id = std::move(cell_id)](SessionState& session) { session.yield_now(id); });
}

JsonText SessionBase::export_store() const { return state_->shared().store.export_values(); }

bool SessionBase::store_is_empty() const { return state_->shared().store.empty(); }

void SessionBase::import_store(const JsonText& values) { state_->shared().store.import_values(values); }

void SessionBase::check_may_block() const { service_->check_may_block(); }

bool SessionBase::can_be_waited_for() const { return service_->can_be_waited_for(); }

bool SessionBase::is_in_fork() const { return service_->is_in_fork(); }

RawSession& RawSession::operator=(RawSession&& other) noexcept {
  RawSession replaced(std::move(other));
  swap(replaced);
  return *this;
}

RawSession::~RawSession() {
  if (state()) post_to(state(), [](SessionState& session) { session.close(); });
}

Observation RawSession::exec(CellRequest request) {
  check_may_block();
  return async_exec(std::move(request), Blocking{});
}

void RawSession::start_exec(detail::Handler<Observed> handler, const State& state, CellRequest request) {
  Observer observer = make_observer(std::move(handler), state, request.observe);
  post_to(state, [request = std::move(request), observer = std::move(observer)](SessionState& session) mutable {
    session.exec(std::move(request), std::move(observer));
  });
}

void RawSession::close() {
  check_may_block();
  async_close(Blocking{});
}

void RawSession::start_close(detail::Handler<void()> handler, const State& state) {
  post_to(state, [done = Completion(std::move(handler), strand_of(state))](SessionState& session) mutable {
    session.close();
    std::move(done).complete();
  });
}

void RawSession::deliver(std::string cell_id, std::vector<Delivery> deliveries) {
  post_to(state(), [id = std::move(cell_id), deliveries = std::move(deliveries)](SessionState& session) mutable {
    session.deliver(id, std::move(deliveries));
  });
}

void RawSession::interrupt() {
  post_to(state(), [](SessionState& session) { session.interrupt(); });
}

}  // namespace toolcell
