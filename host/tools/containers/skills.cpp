// How skills reach a session, and its model.

#include <toolcell/containers.hpp>
#include <toolcell/session.hpp>

#include "base/concat.hpp"

namespace toolcell {

std::string describe_skills(std::span<const Skill> skills) {
  if (skills.empty()) return "";
  std::string text =
      "These skills are available. When a task fits one's description, read the file at its path with the shell and "
      "follow it. Paths in that file start from its folder, which is read-only.\n";
  // As JSON, so that no description can pass for another entry.
  for (const Skill& skill : skills) {
    const Json fields{{"name", skill.name}, {"description", skill.description}, {"path", skill.path.native()}};
    text += concat(JsonText(fields).text(), '\n');
  }
  return text;
}

void add_skills(SessionOptions& options, std::span<const Skill> skills) {
  for (const Skill& skill : skills) {
    const std::filesystem::path folder = skill.path.parent_path();
    options.sandbox.read_only_names.push_back(folder);
    options.policy.rules.push_back(
        {.decision = Decision::deny, .path = folder, .reason = concat("the skill ", skill.name, " is read-only")});
  }
}

}  // namespace toolcell
