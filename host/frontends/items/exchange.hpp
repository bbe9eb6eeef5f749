#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <toolcell/items.hpp>

#include "items/model_calls.hpp"
#include "items/program.hpp"

namespace toolcell::responses {

/// Takes each item that an ItemSession is given to where it belongs, and knows when the harness has its turn again.
/// Used on the host's strand, once it is attached.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  using Collector = std::function<void(std::vector<Json>)>;

  explicit Exchange(ItemOptions options) : options_(std::move(options)) {}

  /// Opens the session that it works in.
  Session attach(const Host& host, SessionOptions options);
  const std::shared_ptr<dispatch::SessionCore>& core() const { return place_->core; }

  void take(std::vector<Json> items);
  /// Calls back with the items that were kept, as ItemSession::run returns.
  void collect(Collector collector);
  void interrupt();
  void end_input();
  /// Gives up the programs and the calls that have not started, then closes the session.
  void close(std::function<void()> done);

 private:
  struct Turn {
    Order order = Order::follows;
    /// Is given a function to call when the next may start.
    std::function<void(std::function<void()> release)> start{};
    std::function<void()> cancel{};
  };

  void take_one(Json item);
  void take_call(Json call);
  void take_checkpoint(Json item);
  void take_program(const Json& item);
  void take_reply(Json item);
  void queue(Turn turn);
  void start_turns();
  void cancel_turns();
  void program_changed(const std::string& call_id);
  bool emit(Json item);
  /// Looks, once the strand has done what it is doing, at whether turns can start and collectors be called.
  void review_soon();
  void review();

  ItemOptions options_;
  std::unique_ptr<Workplace> place_;
  bool input_ended_ = false;
  bool closed_ = false;

  /// The ids of the calls that have been seen, with a hash of each.
  std::unordered_map<std::string, std::size_t> calls_;
  std::unordered_set<std::string> unanswered_;
  std::deque<Turn> turns_;
  /// Counts the turns that have held up the others. Only the latest can release them.
  std::uint64_t holder_ = 0;
  bool held_ = false;

  /// By the program's call id, as are the next three.
  std::map<std::string, std::vector<Json>> checkpoints_;
  /// A checkpoint that was refused. Its id may be what is damaged, so the next program is refused too, under "".
  std::map<std::string, ItemError> faults_;
  std::map<std::string, std::shared_ptr<Program>> programs_;
  std::unordered_set<std::string> programs_seen_;
  std::unordered_map<std::string, std::weak_ptr<Program>> programs_by_mark_;

  std::vector<Json> kept_;
  std::vector<Collector> collectors_;
  bool harness_is_needed_ = false;
  bool harness_has_failed_ = false;
  bool review_is_due_ = false;
};

}  // namespace toolcell::responses
