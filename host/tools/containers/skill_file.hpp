#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include <toolcell/containers.hpp>

namespace toolcell::containers {

/// A folder's SKILL.md, as Skill::path has it, or nothing. Throws std::invalid_argument if there are two.
std::optional<std::filesystem::path> find_skill_file(const std::filesystem::path& folder);

/// As toolcell::load_skill, and adds a warning for text that may not be read as its author meant.
Skill load_skill(const std::filesystem::path& folder, std::vector<std::string>& warnings);

/// Whether `name` can be joined to a folder without leading anywhere else.
bool is_plain_name(const std::string& name);

/// Throws std::invalid_argument unless each has a name of its own that could be a folder's, and a description.
void check_skills(std::span<const Skill> skills);

}  // namespace toolcell::containers
