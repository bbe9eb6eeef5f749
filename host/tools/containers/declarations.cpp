// Between the JSON of the Responses API and our skills, containers and sessions.

#include <algorithm>
#include <charconv>
#include <set>
#include <stdexcept>

#include <toolcell/containers.hpp>
#include <toolcell/session.hpp>

#include "base/concat.hpp"
#include "catalog/entry.hpp"
#include "containers/skill_file.hpp"

namespace toolcell {
namespace {

namespace fs = std::filesystem;
using catalog::Entry;
using catalog::shown;
using containers::find_skill_file;
using JsonType = Json::value_t;

/// The whole number that `text` is, or 0.
unsigned number_in(std::string_view text) {
  unsigned number = 0;
  return std::from_chars(text.begin(), text.end(), number).ptr == text.end() ? number : 0;
}

/// The numbered folder with the highest number, or else `skill` itself.
fs::path latest_version(const fs::path& skill) {
  fs::path latest = skill;
  unsigned highest = 0;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(skill, missing)) {
    const unsigned version = number_in(entry.path().filename().native());
    if (version <= highest || !find_skill_file(entry.path())) continue;
    highest = version;
    latest = entry.path();
  }
  return latest;
}

fs::path referenced_folder(Entry& reference, const fs::path& library) {
  const std::string id = reference.take_required_text("skill_id");
  if (library.empty()) reference.fail("skill_id", "cannot be looked up, since no folder of skills has been named");
  if (!containers::is_plain_name(id)) reference.fail("skill_id", concat("must be a folder's name, not ", shown(id)));
  fs::path skill = library / id;

  const Json version = reference.take("version");
  if (version.is_null() && find_skill_file(skill)) return skill;
  if (version.is_null() || version == "latest") return latest_version(skill);
  const unsigned number = number_in(version.is_string() ? version.get<std::string>() : shown(version));
  if (number == 0) reference.fail("version", concat(R"(must be a number from 1 or "latest", not )", shown(version)));
  return skill / std::to_string(number);
}

Skill read_skill(Entry entry, const SkillFolders& folders, std::vector<std::string>& warnings) {
  const std::string type = entry.take_text("type");
  if (type == "skill_reference") return containers::load_skill(referenced_folder(entry, folders.library), warnings);
  if (!type.empty()) entry.fail("type", concat("is ", shown(type), ", but a skill must be a folder or a reference"));

  fs::path folder = folders.base / entry.take_required_text("path");
  if (std::error_code missing; fs::is_regular_file(folder, missing)) folder = folder.parent_path();
  Skill skill = containers::load_skill(folder, warnings);
  if (entry.has("name")) skill.name = entry.take_text("name");
  if (entry.has("description")) skill.description = entry.take_text("description");
  return skill;
}

std::chrono::minutes read_expiry(Entry expiry) {
  if (expiry.has("anchor") && expiry.take("anchor") != "last_active_at") {
    expiry.fail("anchor", R"(must be "last_active_at")");
  }
  const Json given = expiry.take("minutes");
  const unsigned minutes = number_in(shown(given));
  if (minutes == 0) expiry.fail("minutes", concat("must be a whole number from 1, not ", shown(given)));
  return std::chrono::minutes(minutes);
}

std::size_t read_memory_limit(Entry& request) {
  const std::string limit = request.take_text("memory_limit");
  const std::size_t gib = limit.ends_with('g') ? number_in(limit.substr(0, limit.size() - 1)) : 0;
  if (gib == 0) request.fail("memory_limit", concat(R"(must be a size such as "4g", not )", shown(limit)));
  return gib << 30U;
}

/// Without `warnings`, a skill that cannot be read is an error. With them, it is left out.
std::vector<Skill> read_skill_list(const Json& skills, const SkillFolders& folders,
                                   std::vector<std::string>* warnings) {
  if (!skills.is_null() && !skills.is_array()) {
    throw std::invalid_argument(concat(R"("skills" must be an array, not )", shown(skills)));
  }
  std::vector<Skill> read;
  std::vector<std::string> ignored;
  std::set<std::string> names;
  for (std::size_t number = 1; const Json& entry : skills) {
    try {
      Skill skill = read_skill({entry, concat("skill ", number++)}, folders, warnings != nullptr ? *warnings : ignored);
      containers::check_skills({&skill, 1});
      if (!names.insert(skill.name).second) throw std::invalid_argument("two skills have the name " + skill.name);
      read.push_back(std::move(skill));
    } catch (const std::invalid_argument& error) {
      if (warnings == nullptr) throw;
      warnings->push_back(concat("a skill is left out: ", error.what()));
    }
  }
  return read;
}

ContainerOptions read_container(const Json& request, const SkillFolders& folders, std::vector<std::string>* warnings) {
  Entry fields(request, "the container");
  if (!fields.take("file_ids", JsonType::array).empty()) {
    fields.fail("file_ids", "name files that a service keeps; put the files into the container instead");
  }
  if (fields.has("network_policy")) {
    Entry policy(fields.take("network_policy"), "network_policy");
    if (policy.take("type") != "disabled") policy.fail("type", R"(must be "disabled": containers have no network)");
  }
  ContainerOptions options{.name = fields.take_text("name"),
                           .skills = read_skill_list(fields.take("skills"), folders, warnings)};
  if (fields.has("expires_after")) options.expires_after = read_expiry({fields.take("expires_after"), "expires_after"});
  if (fields.has("memory_limit")) options.folder_bytes = read_memory_limit(fields);
  return options;
}

}  // namespace

std::vector<Skill> read_skills(const Json& skills, const SkillFolders& folders) {
  return read_skill_list(skills, folders, nullptr);
}

ContainerOptions read_container_options(const Json& request, const SkillFolders& folders) {
  return read_container(request, folders, nullptr);
}

ShellEnvironment open_shell_environment(const Json& environment, Containers& containers, SessionOptions& session,
                                        const fs::path& skill_library) {
  if (environment.is_null()) return {};
  Entry fields(environment, "the shell's environment");
  const SkillFolders folders{skill_library, session.workspace.empty() ? "." : session.workspace};
  const std::string type = fields.take_required_text("type");
  if (type == "local") {
    ShellEnvironment local;
    local.skills = read_skill_list(fields.take("skills"), folders, &local.warnings);
    add_skills(session, local.skills);
    return local;
  }

  ContainerInfo container;
  std::vector<std::string> warnings;
  if (type == "container_auto") {
    ContainerOptions options = read_container(environment, folders, &warnings);
    options.workspace = session.workspace;
    container = containers.create(options);
  } else if (type == "container_reference") {
    container = containers.get(fields.take_required_text("container_id"));
  } else {
    fields.fail("type", concat(R"(must be "local", "container_auto" or "container_reference", not )", shown(type)));
  }
  return {containers.shell_tool(container.id), container.id, type == "container_auto", container.skills,
          std::move(warnings)};
}

}  // namespace toolcell
