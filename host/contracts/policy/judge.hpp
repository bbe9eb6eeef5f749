#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <toolcell/policy.hpp>

namespace toolcell {
struct Intent;
}

namespace toolcell::policy {

struct Verdict {
  Decision decision = Decision::allow;
  /// Why the call is asked about or denied, as a clause for a model or a person. Empty if it is allowed.
  std::string reason{};
};

/// Calls name the workspace's files by relative paths. This adds the rules that make absolute ones match those too,
/// whether they spell the workspace as it is given or with its links resolved.
Policy in_workspace(const Policy& policy, const std::filesystem::path& workspace);

/// Decides on one call. `tool` is its name as scripts spell it.
Verdict judge(const Policy& policy, std::string_view tool, bool require_approval, const Intent& intent);

/// The rule to offer with the question about a call that leaves the sandbox. If it is accepted, add it to the
/// session's `Policy::rules`, and what it matches is not asked about again.
///
/// It has the model's `prefix_rule` if that covers all that is not yet allowed and is more than an interpreter, and
/// otherwise the whole of the first such command. There is none if no rule could spare the question.
std::optional<PolicyRule> rule_to_offer(const Policy& policy, std::string_view tool, const Intent& intent);

}  // namespace toolcell::policy
