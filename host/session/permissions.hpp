#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include <toolcell/policy.hpp>

#include "policy/judge.hpp"
#include "session/call_state.hpp"

namespace toolcell::dispatch {

/// What a session may do without asking: its policy, and what a person has approved beyond a single call.
class Permissions {
 public:
  explicit Permissions(Policy policy) : policy_(std::make_shared<Policy>(std::move(policy))) {}

  /// Never changes, so a check on another thread may read it. A remembered rule is in the next one.
  std::shared_ptr<const Policy> policy() const { return policy_; }

  /// Keeps what the approval of `call` allows later calls to do.
  void remember(const CallState& call, const Approval& answer);
  /// Whether an earlier approval spares the question about `call`.
  bool covers(const CallState& call) const;
  void script_ended(const std::string& cell_id) { for_scripts_.erase(cell_id); }

 private:
  /// A new tool of the same name is not among them.
  using Tools = std::unordered_set<ToolPointer>;

  std::shared_ptr<const Policy> policy_;
  Tools for_session_;
  /// By cell.
  std::unordered_map<std::string, Tools> for_scripts_;
};

/// Applies the policy to a call whose arguments have been read. It fills in the call's intent if the tool may block to
/// find that out, and the rule to offer if the verdict is to ask. May run on any thread.
policy::Verdict judge_call(CallState& call, const Policy& of_session);

/// Whether judge_call() could hold up the other sessions.
bool is_slow_to_judge(const CallState& call);

}  // namespace toolcell::dispatch
