#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <utility>

#include "lines/input_line.hpp"

namespace toolcell::lines {

/// The lines that have been read and not yet taken. They come out in order, except that those of a session can be held
/// back while the others go on.
class LineQueue {
 public:
  /// `session` is the line's `session`, or null.
  void push(const Json& session, InputLine line) {
    const auto waiting = sessions_.try_emplace(session).first;
    waiting->second.lines.push_back(std::move(line));
    update(waiting);
  }

  /// Makes a line that has just been popped its session's first again, and holds the session.
  void put_back(const Json& session, InputLine line) {
    hold(session);
    sessions_.at(session).lines.push_front(std::move(line));
  }

  bool has_ready() const { return !ready_.empty(); }
  /// Whether no line waits and no session is held.
  bool empty() const { return sessions_.empty(); }

  /// The oldest line that is not held back. There must be one.
  InputLine pop() {
    const Sessions::iterator waiting = ready_.extract(ready_.begin()).mapped();
    InputLine line = std::move(waiting->second.lines.front());
    waiting->second.lines.pop_front();
    update(waiting);
    return line;
  }

  void hold(const Json& session) {
    Waiting& waiting = sessions_[session];
    waiting.held = true;
    if (!waiting.lines.empty()) ready_.erase(waiting.lines.front().number);
  }

  void release(const Json& session) {
    const auto waiting = sessions_.find(session);
    if (waiting == sessions_.end()) return;
    waiting->second.held = false;
    update(waiting);
  }

  void clear() {
    ready_.clear();
    sessions_.clear();
  }

 private:
  struct Waiting {
    std::list<InputLine> lines{};
    bool held = false;
  };
  using Sessions = std::map<Json, Waiting>;

  void update(Sessions::iterator waiting) {
    if (waiting->second.held) return;
    if (waiting->second.lines.empty()) {
      sessions_.erase(waiting);
    } else {
      ready_.emplace(waiting->second.lines.front().number, waiting);
    }
  }

  Sessions sessions_;
  /// The sessions that have lines and are not held, by the number of their first.
  std::map<std::size_t, Sessions::iterator> ready_;
};

}  // namespace toolcell::lines
