#include <algorithm>

#include <toolcell/tool.hpp>

#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "patch/shell_patch.hpp"
#include "policy/glob.hpp"
#include "policy/judge.hpp"
#include "policy/shell_script.hpp"

namespace toolcell::fuzz {

void commands(std::string_view input) {
  const policy::ShellScript script = policy::split_script(input);
  require(std::ranges::none_of(script.commands, &policy::Command::empty), "a command has a program");
  patch::recognise_shell_patch(input);

  const Intent intent{.commands = {std::string(input)}, .leaves_sandbox = true};
  const Policy allow_ls{{{.decision = Decision::allow, .command = {"ls"}, .outside_sandbox = true}}, Decision::deny};
  if (policy::judge(allow_ls, "shell", false, intent).decision == Decision::allow) {
    const auto is_ls = [](const policy::Command& command) { return command[0].literal && command[0].text == "ls"; };
    require(script.clarity == policy::Clarity::plain && std::ranges::all_of(script.commands, is_ls),
            "an allow rule covers only its own command");
  }
  const Policy deny_rm{{{.decision = Decision::deny, .command = {"rm"}}}};
  if (std::ranges::any_of(script.commands, [](const policy::Command& command) { return command[0].text == "rm"; })) {
    require(policy::judge(deny_rm, "shell", false, {.commands = intent.commands}).decision != Decision::allow,
            "a deny rule is not passed by");
  }
  policy::rule_to_offer({}, "shell", intent);

  const std::size_t half = input.size() / 2;
  policy::path_matches(input.substr(0, half), std::filesystem::path(input.substr(half)).lexically_normal());
}

}  // namespace toolcell::fuzz
