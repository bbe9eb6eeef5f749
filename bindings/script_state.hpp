#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <v8-function.h>
#include <v8-persistent-handle.h>
#include <v8-promise.h>

#include "bindings/exact_integers.hpp"
#include "bindings/js.hpp"
#include "bindings/port.hpp"
#include "bindings/prelude.hpp"

namespace toolcell::bindings {

/// What one running script is waiting for, and its connection to the host. The native functions find it through the
/// isolate for as long as it lives.
class ScriptState {
 public:
  ScriptState(const Js& js, const Prelude& prelude, Port& port, const protocol::Start& start);
  ScriptState(const ScriptState&) = delete;
  ScriptState& operator=(const ScriptState&) = delete;
  ~ScriptState();

  /// The isolate's script, or null if there is none or it has ended.
  static ScriptState* running_in(v8::Isolate* isolate);

  const Prelude& prelude() const { return *prelude_; }
  /// Throws an error in JavaScript that prints as `message` alone.
  [[noreturn]] void raise_error(const Js& js, std::string_view message) const;

  // What the script does. Each throws in JavaScript if a limit forbids it.

  void emit(const protocol::Event& event) { port_->emit(event); }
  std::optional<std::string> ask(const Js& js, protocol::Question question);
  void print(protocol::Output output);
  void notify(const Js& js, std::string text);
  std::optional<std::string> load(const Js& js, std::string key);
  /// The JSON of the integer that `number` was rounded from, if any. Throws in JavaScript if that cannot be passed on.
  std::optional<std::string> exact_digits(const Js& js, double number);
  /// Restores the exact integers of `json`, checks its limits, and replaces lone surrogates. `what` names it in errors.
  std::string outgoing_json(const Js& js, v8::Local<v8::Value> json, std::string_view what);
  v8::Local<v8::Promise> call(const Js& js, std::string tool, std::string arguments, v8::Local<v8::Value> failure);
  std::uint64_t set_timer(const Js& js, v8::Local<v8::Function> callback, std::uint64_t delay_ms);
  void clear_timer(std::uint64_t timer);
  protocol::Symptoms& symptoms() { return symptoms_; }
  bool has_printed() const { return printed_; }
  bool has_long_integers() const { return restores_integers_ && !integers_.empty(); }
  void note_run_as_function() { ran_as_function_ = true; }
  void note_rejection(const v8::PromiseRejectMessage& rejection);

  // What the host does. Ids that are not pending are ignored, since a timer can fire while it is being cleared.

  void deliver(const Js& js, const protocol::Resolve& result);
  void deliver(const Js& js, const protocol::Reject& failure);
  void deliver(const Js& js, const protocol::FireTimer& fired);

  bool can_be_woken() const { return !calls_.empty() || !timers_.empty(); }
  /// The reason of the oldest rejection that has no handler, which then counts as handled. Empty if there is none.
  v8::Local<v8::Value> take_unhandled_rejection();
  bool ended() const { return ended_; }
  /// Tells the host how the script ended, unless it has been told already.
  void end(const Js& js, protocol::Finished how);

 private:
  struct PendingCall {
    v8::Global<v8::Promise::Resolver> resolver;
    v8::Global<v8::Value> failure;
    std::size_t argument_bytes;
  };

  [[noreturn]] void raise_limit_error(const Js& js, std::string_view message) const;
  std::string restore(const Js& js, const protocol::RoundedInteger& integer);
  std::string with_exact_digits(const Js& js, std::string_view json);
  std::optional<PendingCall> take_call(std::uint64_t call);

  v8::Isolate* isolate_;
  const Prelude* prelude_;
  Port* port_;
  protocol::ScriptLimits limits_;
  bool restores_integers_;

  std::unordered_map<std::uint64_t, PendingCall> calls_;
  std::uint64_t calls_made_ = 0;
  std::size_t unanswered_bytes_ = 0;
  std::unordered_map<std::uint64_t, v8::Global<v8::Function>> timers_;
  std::uint64_t timers_set_ = 0;
  /// Held strongly, or what is reported would depend on when the collector ran.
  std::vector<v8::Global<v8::Promise>> unhandled_;
  /// Rejections without a handler that came while `unhandled_` was full.
  std::size_t unwatched_ = 0;
  bool ran_as_function_ = false;
  ExactIntegers integers_;
  protocol::Symptoms symptoms_;
  bool printed_ = false;
  bool ended_ = false;
};

}  // namespace toolcell::bindings
