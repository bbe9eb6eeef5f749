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

/// The lines of one top-level field, from its key to the line before the next key. Empty if there is none.
std::string lines_of_field(const std::string& yaml, const std::string& name) {
  std::istringstream lines(yaml);
  std::string found;
  for (std::string line; std::getline(lines, line);) {
    const bool continues = line.empty() || line.front() == ' ' || line.front() == '\t';
    if (!found.empty() && !continues) {
      const bool is_key = (line + ' ').find(": ") != std::string::npos || line.find(":\u00A0") != std::string::npos;
      if (name != "description" || is_key || line.starts_with('#')) break;
      // An editor has wrapped the text without indenting it.
      found += "  ";
    }
    if (!found.empty() || line.starts_with(name + ':')) found += line + '\n';
  }
  return found;
}

/// Null if the YAML is malformed or has no such field.
YAML::Node field_in(const std::string& yaml, const std::string& name) {
  try {
    const YAML::Node fields = YAML::Load(yaml);
    return fields.IsMap() && fields[name] ? fields[name] : YAML::Node();
  } catch (const YAML::Exception&) {
    return {};
  }
}

/// A field's value as a person reads it: its lines joined, up to a `#` that stands alone.
std::string as_written(std::string_view value) {
  std::istringstream lines{std::string(value)};
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    const std::string padded = concat(' ', line, ' ');
    const std::string_view words = trimmed(std::string_view(padded).substr(0, padded.find(" # ")));
    if (!words.empty()) text += concat(text.empty() ? "" : " ", words);
  }
  return text;
}

/// People write front matter that is not quite YAML, such as `description: Use when: asked`, and other agents accept
/// it. So a field is read by itself if the whole is malformed, and as it is written if that is too.
std::string text_of(const std::string& yaml, const std::string& name, std::vector<std::string>& warnings) {
  const std::string lines = lines_of_field(yaml, name);
  const YAML::Node in_whole = field_in(yaml, name);
  const YAML::Node alone = field_in(lines, name);
  const bool is_cut_in_whole = in_whole.IsNull() || alone.Scalar().size() > in_whole.Scalar().size();
  const YAML::Node& field = is_cut_in_whole ? alone : in_whole;
  // yaml-cpp gives this tag to a text without quotes, in which ` #releases` would start a comment.
  const bool is_unquoted = field.IsScalar() && field.Tag() == "?";
  const bool has_hash = name == "description" && lines.find(" #") != std::string::npos;
  if (field.IsScalar() && !(is_unquoted && has_hash)) return std::string(trimmed_end(field.Scalar()));

  if (lines.starts_with(name + ":\u00A0"))
    refuse("the colon of `", name, "` has a no-break space after it, and needs a plain one");
  std::string text = as_written(std::string_view(lines).substr(std::min(name.size() + 1, lines.size())));
  if (text.empty()) refuse("its front matter has no `", name, "`");
  if (has_hash && lines.find(" # ") != std::string::npos)
    warnings.emplace_back("its description ends at ` # `, which starts a comment; to keep the rest, put it in quotes");
  return text;
}

Skill parse(const fs::path& file, std::vector<std::string>& warnings) {
  const std::string yaml = front_matter(read_file(file, max_file_bytes));
  const bool has_name = !lines_of_field(yaml, "name").empty() || !field_in(yaml, "name").IsNull();
  // Claude Code names such a skill after its folder.
  return {has_name ? text_of(yaml, "name", warnings) : file.parent_path().filename().string(),
          text_of(yaml, "description", warnings), file};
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

Skill containers::load_skill(const fs::path& folder, std::vector<std::string>& warnings) {
  const auto file = find_skill_file(folder);
  if (!file) refuse("there is no SKILL.md in ", folder.native());
  try {
    std::vector<std::string> about_file;
    Skill skill = parse(*file, about_file);
    check_skills({&skill, 1});
    for (const std::string& warning : about_file) warnings.push_back(concat(file->native(), ": ", warning));
    return skill;
  } catch (const std::invalid_argument& error) {
    refuse(file->native(), ": ", error.what());
  } catch (const std::system_error& error) {
    refuse(error.what());
  }
}

Skill load_skill(const fs::path& folder) {
  std::vector<std::string> ignored;
  return containers::load_skill(folder, ignored);
}

}  // namespace toolcell
