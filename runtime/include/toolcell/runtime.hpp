#pragma once

// toolcell::runtime: cells alone. The harness brings the tools and answers every call. It checks no pragma, argument
// or schema; <toolcell/host.hpp> builds those on top.

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include <toolcell/async.hpp>
#include <toolcell/cell.hpp>
#include <toolcell/diagnostic.hpp>

namespace toolcell {
namespace cells {
class Service;
class SessionState;
}  // namespace cells

struct RuntimeOptions {
  /// Where the runtime does its work. Without one it runs a thread of its own. With one, keep it running for as long as
  /// cells are, and use the blocking forms from other threads only.
  std::optional<boost::asio::any_io_executor> executor{};
  /// The folder with toolcell-worker and toolcell-spawn. If empty, they are looked for beside the running program, in
  /// ../libexec/toolcell from it, and in the toolcell that the program was linked with.
  std::filesystem::path helper_dir{};
  /// Live cells in all sessions together. Each takes one descriptor.
  std::size_t max_live_cells = 2048;
  /// Processes that are kept forked, confined and warm, so that `exec` need not wait for one.
  std::size_t spares = 2;
  /// Is told of the library's own faults. Without it, they are written to standard error.
  DiagnosticHandler on_diagnostic{};
  /// If set, the constructor does not wait for the worker to start, so the harness can prepare meanwhile. Should the
  /// worker then prove mismatched or unable to run, this is told why on the runtime's executor, before any cell fails.
  std::function<void(const std::string& why)> on_start_failure{};
  /// The memory of the running cells of all sessions together, with the results and output that the host holds for
  /// them. Past it, the largest ends and new cells are refused. 0 stands for three quarters of the machine's memory, or
  /// of the container's if that is less.
  std::size_t memory_budget_bytes = 0;
};

/// A set of cells that share a store: what RawSession and Session have in common. Every member of either may be called
/// from any thread.
///
/// Each operation has an Asio form, which takes any completion token, and a blocking form, which throws
/// std::logic_error on the runtime's own executor. What a model or script does wrong is in the result, and never
/// thrown.
class SessionBase {
 public:
  /// Unique in the process, and not guessable.
  const std::string& id() const;
  boost::asio::any_io_executor get_executor() const;

  /// Observes a cell that has yielded, until it ends or yields again. `{.yield_time = forever}` saves polling.
  Observation wait(std::string cell_id, ObserveOptions options = {});
  template <class Token = boost::asio::deferred_t>
  auto async_wait(std::string cell_id, ObserveOptions options = {}, Token&& token = {}) {
    return detail::initiate<Observed>(get_executor(), token, &start_wait, state_, std::move(cell_id),
                                      with_defaults(options));
  }

  /// Kills a cell, cancels its calls and drops its writes to the store. Whoever is waiting for it gets the same
  /// answer. If the script has ended already, this collects its result.
  Observation terminate(std::string cell_id, ObserveOptions options = {});
  template <class Token = boost::asio::deferred_t>
  auto async_terminate(std::string cell_id, ObserveOptions options = {}, Token&& token = {}) {
    return detail::initiate<Observed>(get_executor(), token, &start_terminate, state_, std::move(cell_id),
                                      with_defaults(options));
  }

  /// The live cells, oldest first.
  std::vector<CellInfo> cells();
  template <class Token = boost::asio::deferred_t>
  auto async_cells(Token&& token = {}) {
    return detail::initiate<void(std::vector<CellInfo>)>(get_executor(), token, &start_listing, state_);
  }

  // The rest return at once. They take effect before any request that is made afterwards.

  /// Makes the cell's observer, if it has one, answer `yielded` now.
  void yield_now(std::string cell_id);

  /// The committed store, as one JSON object.
  JsonText export_store() const;
  /// Whether that would be `{}`. Takes no longer for a large store.
  bool store_is_empty() const;
  /// Adds the members of a JSON object to the store. Throws std::invalid_argument, and changes nothing, if that is not
  /// an object or breaks a limit.
  void import_store(const JsonText& values);

  // For classes that are built on a session, and have blocking forms of their own.

  /// Throws std::logic_error if waiting for the session here would never end: on its own executor, or after fork().
  void check_may_block() const;
  /// Whether a blocking call here is sure to return, as a destructor needs. False with an executor of the harness's,
  /// which may have stopped.
  bool can_be_waited_for() const;
  /// Whether this process is a fork of the one that opened the session. Nothing may be asked of the session then.
  bool is_in_fork() const;

 protected:
  using State = std::shared_ptr<cells::SessionState>;

  SessionBase(std::shared_ptr<cells::Service> service, State state);
  /// Another handle on the cells of `other`, whose observations have `default_budget` unless they ask for one.
  SessionBase(const SessionBase& other, std::optional<std::size_t> default_budget);
  SessionBase(SessionBase&&) noexcept = default;
  ~SessionBase() = default;

  void swap(SessionBase& other) noexcept;
  const State& state() const { return state_; }

 private:
  ObserveOptions with_defaults(ObserveOptions options) const;

  static void start_wait(detail::Handler<Observed> handler, const State& state, std::string cell_id,
                         ObserveOptions options);
  static void start_terminate(detail::Handler<Observed> handler, const State& state, std::string cell_id,
                              ObserveOptions options);
  static void start_listing(detail::Handler<void(std::vector<CellInfo>)> handler, const State& state);

  std::shared_ptr<cells::Service> service_;
  State state_;
  std::optional<std::size_t> default_budget_;
};

/// A session whose harness brings the tools of each cell, and answers every call.
class RawSession : public SessionBase {
 public:
  RawSession(RawSession&&) noexcept = default;
  RawSession& operator=(RawSession&& other) noexcept;
  /// Closes the session, without waiting.
  ~RawSession();

  /// Starts a cell, and observes it until it ends or yields.
  Observation exec(CellRequest request);
  template <class Token = boost::asio::deferred_t>
  auto async_exec(CellRequest request, Token&& token = {}) {
    return detail::initiate<Observed>(get_executor(), token, &start_exec, state(), std::move(request));
  }

  /// Terminates every cell and discards the results that nobody is waiting for. Later requests are refused.
  void close();
  template <class Token = boost::asio::deferred_t>
  auto async_close(Token&& token = {}) {
    return detail::initiate<void()>(get_executor(), token, &start_close, state());
  }

  // The rest return at once. They take effect before any request that is made afterwards.

  /// Gives a steered cell its next turns. A replay may deliver results before the script has made their calls.
  void deliver(std::string cell_id, std::vector<Delivery> deliveries);

  /// Terminates every running cell. Their results can still be collected, and the session goes on.
  void interrupt();

 private:
  friend class Runtime;

  RawSession(std::shared_ptr<cells::Service> service, State state)
      : SessionBase(std::move(service), std::move(state)) {}

  static void start_exec(detail::Handler<Observed> handler, const State& state, CellRequest request);
  static void start_close(detail::Handler<void()> handler, const State& state);
};

/// The worker processes, and the calls that wait for an answer. One is enough for a process. Copies refer to the same
/// runtime, which stops when the last copy and the last session are gone. Every member may be called from any thread.
class Runtime {
 public:
  /// Starts the worker. Throws std::runtime_error, naming the cause, if it is missing, mismatched or cannot run.
  explicit Runtime(const RuntimeOptions& options = {});

  /// Throws std::invalid_argument for settings that no cell could run with.
  RawSession open_session(CellSettings settings = {}) const;

  /// Answers a call. A CallIdError harms no cell; `ended` is to be expected when an answer races with a cancellation.
  std::error_code resume(const std::string& call_id, ToolResult result) const;

  /// Says whether a call is waiting for a person. While any is, the cell's clocks are paused: it neither yields on
  /// time nor expires. The mark ends with the call.
  std::error_code set_waiting_for_person(const std::string& call_id, bool waiting) const;

  /// Says that a call will be answered within `time` whatever happens. See Pacing::hold_yield_for_deadline.
  std::error_code set_deadline(const std::string& call_id, std::chrono::milliseconds time) const;

  /// The strand on which hooks are called.
  boost::asio::any_io_executor get_executor() const;

  /// RuntimeOptions::on_diagnostic, or its default. It can be kept for longer than the runtime.
  DiagnosticHandler diagnostics() const;

 private:
  friend class cells::Service;

  std::shared_ptr<cells::Service> service_;
};

}  // namespace toolcell
