#pragma once

#include <functional>
#include <string>

namespace toolcell::lines {

/// Where lines go. Its members are called on the host's executor and must not block. It calls back on the same thread,
/// and never from inside a member.
class LineOutput {
 public:
  virtual ~LineOutput() = default;

  /// `line` ends with a newline.
  virtual void write(std::string line) = 0;
  /// Whether the reader has more left to read than may be held for it.
  virtual bool is_full() const = 0;
  /// Calls back with true once all the lines so far have left this process, or with false if they never will.
  virtual void when_written(std::function<void(bool written)> callback) = 0;
  /// Calls back if the reader goes away.
  virtual void when_closed(std::function<void()> callback) = 0;
};

}  // namespace toolcell::lines
