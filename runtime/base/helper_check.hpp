#pragma once

// The helper programs run outside the command sandbox, which cannot always keep commands from changing them. Only the
// layer that has the sandbox knows of such a change, and this lets the layers below ask it.

#include <atomic>
#include <stdexcept>

namespace toolcell {

class HelperChanged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Null in a process that has no sandbox.
inline std::atomic<void (*)()> helper_check = nullptr;

/// Call this before starting a helper. Throws HelperChanged if a sandboxed command may have changed one.
inline void check_helper_programs() {
  if (const auto check = helper_check.load()) check();
}

}  // namespace toolcell
