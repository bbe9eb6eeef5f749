#pragma once

// Skills: folders of instructions and scripts that a model reads through its shell. docs/containers.md says more.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <toolcell/json.hpp>

namespace toolcell {

struct SessionOptions;

struct Skill {
  std::string name{};
  std::string description{};
  /// Its SKILL.md: absolute, and with no link among the folders. The skill is everything in that file's folder.
  std::filesystem::path path{};

  friend bool operator==(const Skill&, const Skill&) = default;
};

/// Reads the front matter of a folder's SKILL.md, whose name may be in any case. Throws std::invalid_argument, naming
/// the file and the cause.
Skill load_skill(const std::filesystem::path& folder);

struct SkillFolders {
  /// What a `skill_reference` is looked up in: `<library>/<skill_id>/`, or `<library>/<skill_id>/<version>/`. If empty,
  /// references are refused.
  std::filesystem::path library{};
  /// Where the relative `path` of a local skill starts.
  std::filesystem::path base = ".";
};

/// Reads the `skills` of a Responses `shell` environment: null, or an array of `{name, description, path}` and
/// `{type: "skill_reference", skill_id, version}`. Throws std::invalid_argument, naming the entry and the cause.
std::vector<Skill> read_skills(const Json& skills, const SkillFolders& folders = {});

/// The text that gives a model each name, description and path, for a user message. Empty if there are no skills.
std::string describe_skills(std::span<const Skill> skills);

/// Lets the commands of a session that is yet to be opened read the skills wherever they are, and keeps its commands
/// and patches from changing them. Under Landlock, commands can still change one that is in the workspace, /tmp or a
/// writable root; without a sandbox they can change any.
void add_skills(SessionOptions& options, std::span<const Skill> skills);

}  // namespace toolcell
