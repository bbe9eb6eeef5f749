#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>

namespace toolcell::schema {

/// Says, after every `steps_per_slice` steps, whether a check should go on. It must not throw. If empty, checks go on.
using KeepGoing = std::function<bool()>;

/// About 25 microseconds of work.
inline constexpr std::int64_t steps_per_slice = 512;

/// Thrown by a check whose KeepGoing has said no. It says nothing about the value.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("the check was interrupted") {}
};

/// The work that one check may still do.
class Steps {
 public:
  /// `keep_going` must outlive it.
  Steps(std::int64_t allowed, const KeepGoing& keep_going)
      : keep_going_(&keep_going), left_(allowed), slice_end_(allowed - steps_per_slice) {}

  /// Returns whether the check may go on.
  bool spend(std::int64_t steps) {
    left_ -= steps;
    for (; left_ < slice_end_ && !interrupted_; slice_end_ -= steps_per_slice)
      interrupted_ = *keep_going_ && !(*keep_going_)();
    return left_ >= 0 && !interrupted_;
  }

  std::int64_t left() const { return left_; }
  void throw_if_interrupted() const {
    if (interrupted_) throw Interrupted();
  }

 private:
  const KeepGoing* keep_going_;
  std::int64_t left_;
  std::int64_t slice_end_;
  bool interrupted_ = false;
};

}  // namespace toolcell::schema
