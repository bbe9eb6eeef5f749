#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace toolcell::source {

/// A script's last statement, if that is an expression whose value its writer may expect to see.
struct LastExpression {
  std::size_t offset = 0;
  /// It is a call or an `await`, so it may be there for its effect alone.
  bool has_effect = false;
};

/// A guess. Assignments do not count, nor do calls that print or set a timer.
std::optional<LastExpression> last_expression(std::string_view source);

}  // namespace toolcell::source
