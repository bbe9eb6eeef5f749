#pragma once

#include <v8-persistent-handle.h>
#include <v8-promise.h>
#include <v8-script.h>

#include "bindings/script_state.hpp"
#include "engine/module.hpp"
#include "engine/realm.hpp"
#include "engine/source_map.hpp"

namespace toolcell::engine {

/// One script's run, as a series of turns. A turn is its start, a result or a timer, then all that this makes ready.
class Script {
 public:
  /// Compiles the source and takes the first turn.
  Script(const bindings::Js& js, Realm& realm, bindings::Port& port, const protocol::Start& start);

  /// Takes a turn for a Resolve, Reject or FireTimer, or obeys a SetClock.
  void deliver(const bindings::Js& js, const protocol::Command& command);

  bool ended() const { return state_.ended(); }

 private:
  template <class Action>
  void take_turn(const bindings::Js& js, Action action);
  void set_up_globals(const bindings::Js& js, const protocol::Start& start);
  void evaluate(const bindings::Js& js, const CompiledScript& script);
  void run_ready_work(const bindings::Js& js) const;
  void end_if_over(const bindings::Js& js, v8::Local<v8::Value> thrown);

  bindings::ScriptState state_;
  SourceMap source_map_;
  bool steered_;
  v8::Global<v8::Module> module_;
  /// Settles when the module's top level has finished.
  v8::Global<v8::Promise> evaluation_;
  /// The script goes on after that, until no call or timer is pending.
  bool runs_until_idle_ = false;
};

}  // namespace toolcell::engine
