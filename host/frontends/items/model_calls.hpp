#pragma once

// The calls that a model, or a program that runs elsewhere, has made.

#include <functional>
#include <string_view>

#include "items/workplace.hpp"

namespace toolcell::responses {

bool is_call(std::string_view type);

/// Whether a call is for us to answer, and not for the harness or a service.
bool is_ours(const Workplace& place, const Json& call);

/// How a call stands to those around it.
enum class Order {
  /// It starts at once.
  any,
  /// It starts in its turn.
  follows,
  /// The next also waits for its output, since that one may need what it changes.
  holds,
};

Order order_of(const Json& call);

/// Runs a call that is ours, and gives `answer` its output item, now or later.
void run_call(Workplace& place, const Json& call, const std::function<void(Json)>& answer);

/// Lets programs reach the tools in a list of declarations.
void load_declared(ProgramReach& reach, const Json& declarations);

}  // namespace toolcell::responses
