#include "shell/outside_sandbox.hpp"

#include <algorithm>

#include "base/concat.hpp"
#include "files/program_files.hpp"

namespace toolcell::shell {

process::Variables variables_outside_sandbox(process::Variables variables, const std::string& login_path,
                                             const process::Access& access) {
  const process::Variables own = variables;
  if (!login_path.empty()) variables["PATH"] = login_path;
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "BASH_ENV", "ENV"}) {
    if (!variables.contains(name)) continue;
    const auto own_entries = process::split(process::value_of(own, name), ':');
    auto entries = process::split(variables[name], ':');
    std::erase_if(entries, [&](const std::string& entry) {
      const bool is_vouched_for =
          !access.protection.protects_trusted_files && std::ranges::count(own_entries, entry) > 0;
      return !is_vouched_for && access.can_write(entry);
    });
    variables.erase(name);
    if (!entries.empty()) variables[name] = join(entries, ":");
  }
  // bash's own default ends with the current folder.
  variables.emplace("PATH", files::system_path);
  return variables;
}

}  // namespace toolcell::shell
