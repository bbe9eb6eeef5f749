#pragma once

#include <memory>

#include "bindings/port.hpp"
#include "protocol/messages.hpp"

namespace toolcell::engine {

class Realm;
class Script;

/// One isolate: commands in, events out. It does no I/O and keeps no clock, so the same engine runs in a confined
/// process and in a test. It tells V8 the memory budget, but only a process can enforce that or a time.
class Engine {
 public:
  Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Throws std::invalid_argument for an unknown time zone or locale.
  void configure(const protocol::CellProfile& profile);

  /// Runs a script that leaves no trace, so that the code and pages which most scripts need are ready.
  void warm_up();

  /// Compiles the globals of lenient mode now, and leaves it to configure() to add them. Returns false if that was done
  /// already.
  bool load_lenient();

  /// Compiles the TypeScript stripper now, which otherwise the first script that needs it does.
  void load_stripper();

  /// Runs the script until it ends or waits. `port` gets its events, the last of which is Finished.
  void start(const protocol::Start& start, bindings::Port& port);

  /// Gives the script a result or a timer, and runs it until it ends or waits again.
  void deliver(const protocol::Command& command);

  bool running() const;

 private:
  std::unique_ptr<Realm> realm_;
  std::unique_ptr<Script> script_;
  protocol::CellProfile profile_;
  int warm_ups_ = 0;
};

}  // namespace toolcell::engine
