#include "engine/script.hpp"

#include <libplatform/libplatform.h>
#include <v8-exception.h>

#include "base/overloaded.hpp"
#include "engine/clock.hpp"
#include "engine/compiler.hpp"
#include "engine/failure.hpp"
#include "engine/platform.hpp"
#include "protocol/frames.hpp"

namespace toolcell::engine {
namespace {

using bindings::Js;
using bindings::JsThrew;
using bindings::must;

}  // namespace

Script::Script(const Js& js, Realm& realm, bindings::Port& port, const protocol::Start& start)
    : state_(js, realm.prelude(), port, start), source_map_(start.source), steered_(start.clock.has_value()) {
  stop_clock_at(start.clock);
  take_turn(js, [&] {
    Compiler::Result compiled =
        Compiler{js, start, realm.prelude().lenient(), realm.stripper(), port, source_map_}.compile();
    if (auto* failure = std::get_if<protocol::Finished>(&compiled)) {
      state_.end(js, std::move(*failure));
      return;
    }
    set_up_globals(js, start);
    evaluate(js, std::get<CompiledScript>(compiled));
  });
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

void Script::set_up_globals(const Js& js, const protocol::Start& start) {
  const auto& [a, b, c, d] = start.random_seed;
  state_.prelude().call(js, "begin", {js.number(a), js.number(b), js.number(c), js.number(d)});
  if (state_.prelude().lenient()) state_.prelude().call(js, "startClock", {});
  if (steered_) state_.prelude().call(js, "removeUnrepeatable", {});
}

void Script::evaluate(const Js& js, const CompiledScript& script) {
  using enum CompiledScript::Export;
  const auto [module, exported] = script;
  link_module(js, module);
  module_.Reset(js.isolate(), module);
  runs_until_idle_ = state_.prelude().lenient() && exported != function_that_awaits && !module->HasTopLevelAwait();

  v8::Local<v8::Value> evaluation = must(module->Evaluate(js.context()));
  if (exported == function || exported == function_that_awaits) {
    state_.note_run_as_function();
    evaluation = state_.prelude().call(js, "runFunction", {js.get(module->GetModuleNamespace(), "default")});
  } else if (exported == last_value || exported == last_effect) {
    const v8::Local<v8::Value> has_effect = v8::Boolean::New(js.isolate(), exported == last_effect);
    evaluation =
        state_.prelude().call(js, "printLastExpression", {evaluation, module->GetModuleNamespace(), has_effect});
  }
  evaluation_.Reset(js.isolate(), evaluation.As<v8::Promise>());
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
    state_.end(js, thrown_failure(js, state_.prelude(), source_map_, thrown));
  } else if (evaluation->State() == v8::Promise::kFulfilled) {
    state_.end(js, {});
  } else if (!state_.can_be_woken()) {
    state_.end(js, stall_failure(js, source_map_, module_.Get(js.isolate())));
  }
}

}  // namespace toolcell::engine
