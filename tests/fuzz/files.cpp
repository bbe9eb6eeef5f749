#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <toolcell/containers.hpp>

#include "base/utf8.hpp"
#include "files/git_layout.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "mcp/oauth/login_file.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::fuzz {
namespace {

using toolcell::testing::ScratchFolder;

void try_skill(const ScratchFolder& scratch, std::string_view input) {
  const std::filesystem::path folder = scratch.write("tidy/SKILL.md", input).parent_path();
  Skill skill;
  if (!accepts([&] { skill = load_skill(folder); })) return;
  require(skill.name != ".." && skill.name.find_first_of("/\n") == std::string::npos,
          "a skill's name could be a folder's");
  require(!skill.description.empty() && is_valid_utf8(describe_skills({&skill, 1})), "a skill is described in UTF-8");
  scratch.write("tidy/SKILL.md", std::string(input) + "\n---\nname: body\ndescription: body\n---\n");
  require(load_skill(folder) == skill, "only the front matter counts");
}

void try_git_layout(const ScratchFolder& scratch, std::string text) {
  // With a slash, a path could lead out of the scratch folder.
  std::ranges::replace(text, '/', '_');
  const std::filesystem::path project = scratch.write("above/project/.gitmodules", text).parent_path();
  scratch.write(project / ".git/config", "[core]\nhooksPath = our-hooks\n" + text);
  for (const char* name : {".git/included", ".git/worktrees/other/gitdir", "linked/.git", "linked/main/commondir"})
    scratch.write(project / name, text);

  const files::Paths control = files::git_control_paths(project / ".git");
  require(control.size() <= 64, "a repository has a bounded number of control paths");
  require(std::ranges::count(control, project / ".git/config") > 0, "nothing in the settings hides them");
  require(control.size() == 64 || std::ranges::count(control, project / "our-hooks") > 0,
          "a later line does not hide a folder of hooks");
  require(!files::git_control_paths(project / "linked/.git").empty(), "any `.git` has a control path");
  require(std::ranges::count(files::related_repositories(project), project / "linked/.git") == 1,
          "a repository in the project is found once");
}

void try_login(const ScratchFolder& scratch, std::string_view input) {
  using namespace mcp::oauth;
  ::setenv("XDG_STATE_HOME", scratch.path().c_str(), /*replace=*/1);
  const auto open = [] { return LoginFile("shop", "https://shop.example/mcp"); };
  const std::filesystem::path path = "toolcell/logins/mcp-XKTmubNuCpIEQla_HaybEKGUfs-G4xZShHn5_6SLdyw.json";
  scratch.write(path, input);
  Login login;
  try {
    login = open().read_if_changed().value_or(Login());
  } catch (const Error& error) {
    require(std::string_view(error.what()).find("secret-") == std::string_view::npos, "an error quotes no token");
    return;
  }
  if (input.empty()) return;
  const Json fields = json_in(input);
  require(fields.is_null() || login.access_token == text_field(fields, "access_token"), "the token is the file's");
  open().save(login);
  const Login again = open().read_if_changed().value_or(Login());
  require(again.access_token == login.access_token && again.refresh_token == login.refresh_token &&
              again.client.secret == login.client.secret && again.expires_at == login.expires_at,
          "a login that is saved is read back");
}

}  // namespace

/// The input is a file that toolcell finds by itself: a SKILL.md, one of git's, or a stored login.
void found_files(std::string_view input) {
  static const ScratchFolder scratch;
  try_skill(scratch, input);
  try_git_layout(scratch, std::string(input));
  try_login(scratch, input);
}

}  // namespace toolcell::fuzz
