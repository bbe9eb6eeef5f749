#include "containers/skill_file.hpp"

#include <strings.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace toolcell {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_file_bytes = 1U << 20U;
// These two are from the Agent Skills specification.
constexpr std::ptrdiff_t max_name_characters = 64;
constexpr std::ptrdiff_t max_description_characters = 1024;

[[noreturn]] void refuse(const auto&... reason) { throw std::invalid_argument(concat(reason...)); }

/// The YAML between the first two `---` lines, on the lines that it has in the file.
std::string front_matter(std::string_view text) {
  text = without_bom(text);
  if (text.find('\0') != std::string_view::npos) refuse("it has NUL bytes, as UTF-16 does; save it as UTF-8");
  if (text.starts_with("---\r") && !text.starts_with("---\r\n")) refuse("its lines must end in LF or CRLF, not CR");
  std::istringstream lines{std::string(text)};
  std::string yaml;
  bool opened = false;
  for (std::string line; std::getline(lines, line); yaml += '\n') {
    if (trimmed_end(line) == "---") {
      if (std::exchange(opened, true)) return yaml;
    } else if (opened) {
      if (!is_valid_utf8(line)) refuse("it is not UTF-8; save it as that");
      yaml += trimmed_end(line);
    } else if (!trimmed_end(line).empty()) {
      break;
    }
  }
  refuse(opened ? "no `---` line ends its front matter" : "it must start with front matter between `---` lines");
}

std::string text_of(const YAML::Node& fields, const char* name) {
  const YAML::Node field = fields.IsMap() ? fields[name] : YAML::Node();
  if (!field || field.IsNull()) refuse("its front matter has no `", name, "`");
  if (!field.IsScalar()) refuse("line ", field.Mark().line + 1, ": `", name, "` must be text; put it in quotes");
  return std::string(trimmed_end(field.Scalar()));
}

/// What people most often need to change when YAML finds a colon where it expects none.
const char* advice_on_colon(const std::string& yaml) {
  return yaml.find(":\u00A0") == std::string::npos ? "; put a text that has `: ` in it in quotes"
                                                   : "; a colon has a no-break space after it, and needs a plain one";
}

Skill parse(const fs::path& file) {
  const std::string yaml = front_matter(read_file(file, max_file_bytes));
  try {
    const YAML::Node fields = YAML::Load(yaml);
    return {text_of(fields, "name"), text_of(fields, "description"), file};
  } catch (const YAML::Exception& error) {
    refuse("line ", error.mark.line + 1, ": ", error.msg,
           error.msg == YAML::ErrorMsg::MAP_VALUE ? advice_on_colon(yaml) : "");
  }
}

void check_length(const char* what, const std::string& text, std::size_t most) {
  const std::size_t characters = count_characters(text);
  if (characters == 0 || characters > most) {
    refuse("a skill's ", what, " must have 1 to ", most, " characters, not ", characters);
  }
}

}  // namespace

std::optional<fs::path> containers::find_skill_file(const fs::path& folder) {
  std::optional<fs::path> found;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(fs::canonical(folder, missing), missing)) {
    if (::strcasecmp(entry.path().filename().c_str(), "SKILL.md") != 0 || !entry.is_regular_file(missing)) continue;
    if (found) refuse(folder.native(), " has more than one SKILL.md");
    found = entry.path();
  }
  return found;
}

bool containers::is_plain_name(const std::string& name) {
  return !name.empty() && name != "." && name != ".." &&
         std::ranges::none_of(name, [](unsigned char byte) { return byte == '/' || byte < ' '; });
}

void containers::check_skills(std::span<const Skill> skills) {
  std::set<std::string_view> names;
  for (const Skill& skill : skills) {
    check_length("name", skill.name, max_name_characters);
    check_length("description", skill.description, max_description_characters);
    if (!is_plain_name(skill.name)) refuse("a skill's name must be one that a folder could have: ", skill.name);
    if (!names.insert(skill.name).second) refuse("two skills have the name ", skill.name);
  }
}

Skill load_skill(const fs::path& folder) {
  const auto file = containers::find_skill_file(folder);
  if (!file) refuse("there is no SKILL.md in ", folder.native());
  try {
    Skill skill = parse(*file);
    containers::check_skills({&skill, 1});
    return skill;
  } catch (const std::invalid_argument& error) {
    refuse(file->native(), ": ", error.what());
  } catch (const std::system_error& error) {
    refuse(error.what());
  }
}

}  // namespace toolcell
