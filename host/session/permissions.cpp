#include "session/permissions.hpp"

namespace toolcell::dispatch {
namespace {

constexpr std::size_t large_script_bytes = std::size_t{16} << 10U;

policy::Verdict verdict_on(const Policy& of_session, const RegisteredTool& tool, const Json& arguments,
                           const Intent& intent) {
  const Exemption exemption = tool.exemption ? tool.exemption(arguments, intent) : Exemption::none;
  if (exemption == Exemption::from_policy) return {};
  const std::optional<Policy> own = tool.own_policy(of_session);
  const Policy& policy = own ? *own : of_session;
  if (exemption == Exemption::from_default) return policy::judge({.rules = policy.rules}, tool.key, false, intent);
  return policy::judge(policy, tool.key, tool.tool.spec.require_approval, intent);
}

}  // namespace

void Permissions::remember(const CallState& call, const Approval& answer) {
  if (answer.remember && call.offered_rule) {
    const auto extended = std::make_shared<Policy>(*policy_);
    extended->rules.push_back(*call.offered_rule);
    policy_ = extended;
  }
  if (answer.scope == ApprovalScope::session) for_session_.insert(call.tool);
  if (answer.scope == ApprovalScope::script && call.from_script) for_scripts_[call.request.cell_id].insert(call.tool);
}

bool Permissions::covers(const CallState& call) const {
  if (call.intent.leaves_sandbox) return false;
  const auto script = call.from_script ? for_scripts_.find(call.request.cell_id) : for_scripts_.end();
  return for_session_.contains(call.tool) || (script != for_scripts_.end() && script->second.contains(call.tool));
}

policy::Verdict judge_call(CallState& call, const Policy& of_session) {
  static const Json none;
  const Json& arguments = call.arguments ? *call.arguments : none;
  if (call.tool->intent_blocks) call.intent = call.tool->tool.intent(arguments);
  policy::Verdict verdict = verdict_on(of_session, *call.tool, arguments, call.intent);
  if (verdict.decision == Decision::ask)
    call.offered_rule = policy::rule_to_offer(of_session, call.tool->key, call.intent);
  return verdict;
}

bool is_slow_to_judge(const CallState& call) {
  std::size_t bytes = 0;
  for (const std::string& script : call.intent.commands) bytes += sizeof(std::string) + script.size();
  return call.tool->intent_blocks || bytes > large_script_bytes;
}

}  // namespace toolcell::dispatch
