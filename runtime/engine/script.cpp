#include "engine/script.hpp"

#include <libplatform/libplatform.h>
#include <v8-exception.h>

#include "base/overloaded.hpp"
#include "engine/clock.hpp"
#include "engine/failure.hpp"
#include "engine/platform.hpp"
#include "engine/unwrap.hpp"
#include "protocol/frames.hpp"

namespace toolcell::engine {
namespace {

using bindings::Js;
using bindings::JsThrew;
using bindings::must;

/// Never called, since a module with an import is refused before it is linked.
v8::MaybeLocal<v8::Module> no_imports(v8::Local<v8::Context>, v8::Local<v8::String>, v8::Local<v8::FixedArray>,
                                      v8::Local<v8::Module>) {
  return {};
}

}  // namespace

Script::Script(const Js& js, const bindings::Prelude& prelude, bindings::Port& port, const protocol::Start& start)
    : state_(js, prelude, port, start.limits), steered_(start.clock.has_value()) {
  stop_clock_at(start.clock);
  take_turn(js, [&] { evaluate(js, start); });
}

void Script::deliver(const Js& js, const protocol::Command& command) {
  if (const auto* clock = std::get_if<protocol::SetClock>(&command)) {
    stop_clock_at(clock->milliseconds);
    return;
  }
  take_turn(js, [&] {
    std::visit(Overloaded{
                   [](const protocol::SetClock&) {},
                   [](const protocol::Start&) { throw protocol::Violation("a second script"); },
                   [](const protocol::Answer&) { throw protocol::Violation("an answer to no question"); },
                   [&](const auto& delivery) { state_.deliver(js, delivery); },
               },
               command);
  });
}

template <class Action>
void Script::take_turn(const Js& js, Action action) {
  if (ended()) return;
  v8::TryCatch caught(js.isolate());
  v8::Local<v8::Value> thrown;
  try {
    action();
  } catch (const JsThrew&) {
    thrown = caught.Exception();
    caught.Reset();
  }
  try {
    run_ready_work(js);
    if (!ended()) end_if_over(js, thrown);
  } catch (const JsThrew&) {
    // Either exit() was called while the error was being described, or describing it threw as well.
    state_.end(js, {.cause = Cause::script});
  }
  if (steered_ && !ended()) state_.emit(protocol::Idle{});
}

void Script::evaluate(const Js& js, const protocol::Start& start) {
  const auto& [a, b, c, d] = start.random_seed;
  state_.prelude().call(js, "begin", {js.number(a), js.number(b), js.number(c), js.number(d)});
  if (steered_) state_.prelude().call(js, "removeUnrepeatable", {});

  const std::optional<Program> program = compile_or_end(js, start.source);
  if (!program) return;
  const v8::Local<v8::Module> module = program->module;
  must(module->InstantiateModule(js.context(), no_imports));
  module_.Reset(js.isolate(), module);
  runs_until_idle_ = state_.prelude().lenient() && !program->awaits_in_function && !module->HasTopLevelAwait();

  v8::Local<v8::Value> evaluation = must(module->Evaluate(js.context()));
  if (program->is_function) {
    state_.note_run_as_function();
    const auto exports = module->GetModuleNamespace().As<v8::Object>();
    evaluation = state_.prelude().call(js, "runFunction", {must(exports->Get(js.context(), js.string("default")))});
  }
  evaluation_.Reset(js.isolate(), evaluation.As<v8::Promise>());
}

std::optional<Program> Script::compile_or_end(const Js& js, std::string_view source) {
  const v8::TryCatch compiling(js.isolate());
  try {
    const Program program = state_.prelude().lenient() ? compile_leniently(js, source) : Program{compile(js, source)};
    if (program.module->GetModuleRequests()->Length() == 0) return program;
    state_.end(js, import_failure(js, program.module));
  } catch (const JsThrew&) {
    state_.end(js, syntax_failure(js, compiling));
  }
  return std::nullopt;
}

void Script::run_ready_work(const Js& js) const {
  // V8's own tasks, such as finalisation callbacks, can run script code and so queue further microtasks.
  while (!ended()) {
    js.isolate()->PerformMicrotaskCheckpoint();
    if (ended() || !v8::platform::PumpMessageLoop(&platform(), js.isolate())) return;
  }
}

void Script::end_if_over(const Js& js, v8::Local<v8::Value> thrown) {
  const v8::Local<v8::Promise> evaluation = evaluation_.Get(js.isolate());
  if (thrown.IsEmpty() && evaluation->State() == v8::Promise::kRejected) {
    evaluation->MarkAsHandled();
    thrown = evaluation->Result();
  }
  if (thrown.IsEmpty() && runs_until_idle_) {
    if (state_.can_be_woken()) return;
    thrown = state_.take_unhandled_rejection();
  }
  if (!thrown.IsEmpty()) {
    state_.end(js, thrown_failure(js, state_.prelude(), thrown));
  } else if (evaluation->State() == v8::Promise::kFulfilled) {
    state_.end(js, {});
  } else if (!state_.can_be_woken()) {
    state_.end(js, stall_failure(js, module_.Get(js.isolate())));
  }
}

}  // namespace toolcell::engine
