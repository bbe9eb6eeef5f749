#include "session/model_request.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/post.hpp>

#include "async/completion.hpp"
#include "base/concat.hpp"
#include "session/large_images.hpp"
#include "session/model_call.hpp"

namespace toolcell::dispatch {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

/// One call of a model's that has not been answered yet. It is started on the caller's thread, and from then on used on
/// the host's strand.
class ModelRequest : public std::enable_shared_from_this<ModelRequest> {
 public:
  ModelRequest(const std::shared_ptr<SessionCore>& session, Answer answer, detail::Handler<void(Answer)> handler)
      : session_(session),
        strand_(session->cells().get_executor()),
        answer_(std::move(answer)),
        completion_(std::move(handler), strand_) {}

  void listen_for_cancellation() {
    completion_.on_cancel([weak = weak_from_this(), strand = strand_] {
      const auto self = weak.lock();
      if (!self) return;
      // At once if this is the strand, so that the cancelled `wait` takes no more of the script's output.
      asio::dispatch(strand, [self] { self->cancel_wait_.emit(asio::cancellation_type::terminal); });
      asio::post(strand, [self] { self->end_script_or_call(); });
    });
  }

  void start(SessionCore& session, ScriptRequest script, ModelCall call) {
    terminate_options_ = session.with_default_budget(call.observe);
    CellWatchers watchers{.on_output = std::move(call.on_output)};
    // The cell keeps its hooks after it has been answered for.
    watchers.on_start = [weak = weak_from_this(), tell = std::move(call.on_cell_start)](const std::string& cell_id) {
      if (const auto self = weak.lock()) self->cell_id_ = cell_id;
      if (tell) tell(cell_id);
    };
    session.exec(std::move(script.source), call.observe, on_observation(), std::move(call.context),
                 std::move(watchers));
  }

  void start(SessionCore& session, const WaitInput& wait, const ModelCall& call) {
    const ObserveOptions options = session.with_default_budget(with_fallback(call.observe, wait.options));
    if (wait.terminate) {
      session.cells().async_terminate(wait.cell_id, options, on_observation());
    } else {
      session.cells().async_wait(wait.cell_id, options,
                                 asio::bind_cancellation_slot(cancel_wait_.slot(), on_observation()));
    }
  }

  void start(SessionCore& session, DirectRequest direct, ModelCall call) {
    ToolCall made = session.new_call(std::move(direct.name), std::move(direct.arguments), std::move(call.context));
    made.cell_id = std::move(call.program_id);
    call_id_ = made.call_id;
    if (call.on_call_start) asio::post(strand_, std::bind_front(std::move(call.on_call_start), call_id_));
    session.dispatch(std::move(made), std::move(direct.tool),
                     [self = shared_from_this()](ToolResult result) { self->finish(std::move(result)); });
  }

  void start(SessionCore&, const ToolError& unreadable, const ModelCall&) {
    asio::post(strand_, [self = shared_from_this(), unreadable] { self->finish(unreadable); });
  }

 private:
  std::function<void(error_code, Observation)> on_observation() {
    return [self = shared_from_this()](error_code cancelled, Observation seen) {
      if (cancelled) {
        self->finish(ToolError("the wait was cancelled, and the script goes on", call_error::cancelled));
        return;
      }
      self->answer_.observation = std::move(seen);
      self->complete();
    };
  }

  void finish(ToolResult result) {
    answer_.result = std::move(result);
    complete();
  }

  void complete() {
    const auto deliver = [self = shared_from_this()] {
      std::move(self->completion_).complete(std::move(self->answer_));
    };
    const std::shared_ptr<SessionCore> session = session_.lock();
    if (!session || !session->image_shrinker() || !may_have_large_images(answer_)) {
      deliver();
      return;
    }
    const auto shrink = [this, shrinker = session->image_shrinker()] {
      shrink_large_images(answer_, shrinker);
      return ToolResult(JsonText());
    };
    try {
      session->dispatcher().off_strand(shrink, [deliver](const ToolResult&) { deliver(); });
    } catch (const std::exception& error) {
      session->diagnose(concat("a large image could not be scaled down: ", error.what()));
      deliver();
    }
  }

  /// Whatever this ends then answers in its usual way.
  void end_script_or_call() {
    const std::shared_ptr<SessionCore> session = session_.lock();
    if (session && !call_id_.empty()) session->dispatcher().cancel(call_id_);
    if (session && !cell_id_.empty())
      session->cells().async_terminate(cell_id_, terminate_options_, [](error_code, const Observation&) {});
  }

  std::weak_ptr<SessionCore> session_;
  asio::any_io_executor strand_;
  Answer answer_;
  Completion<void(Answer)> completion_;

  // What the request has started: a script, a wait or a direct call.
  std::string cell_id_;
  ObserveOptions terminate_options_;
  asio::cancellation_signal cancel_wait_;
  std::string call_id_;
};

}  // namespace

void start_model_request(const std::shared_ptr<SessionCore>& session, ModelCall call,
                         detail::Handler<void(Answer)> handler) {
  RoutedCall routed = route(call, session->tools());
  const auto request = std::make_shared<ModelRequest>(session, std::move(routed.answer), std::move(handler));
  request->listen_for_cancellation();
  std::visit([&](auto& asked) { request->start(*session, std::move(asked), std::move(call)); }, routed.request);
}

}  // namespace toolcell::dispatch
