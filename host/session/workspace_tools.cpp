#include "session/workspace_tools.hpp"

#include <stdexcept>

#include <boost/asio/co_spawn.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "patch/tool.hpp"
#include "shell/shell.hpp"

namespace toolcell::dispatch {
namespace {

namespace fs = std::filesystem;
using Checks = Contract::Checks;

fs::path existing_folder(const fs::path& path) {
  std::error_code error;
  fs::path folder = fs::canonical(path, error);
  if (!error && !fs::is_directory(folder, error)) error = make_error_code(std::errc::not_a_directory);
  if (error) throw std::invalid_argument(concat("cannot use the workspace ", path.native(), ": ", error.message()));
  return folder;
}

PatchAccess patch_access(SandboxMode mode) {
  if (mode == SandboxMode::read_only) return PatchAccess::read_only;
  return mode == SandboxMode::workspace_write ? PatchAccess::workspace : PatchAccess::unconfined;
}

ToolPointer as_patch_tool(Tool tool) {
  auto registered = std::make_shared<RegisteredTool>(std::move(tool), Checks::none);
  registered->intent_blocks = true;
  // A patch that cannot be read names no file, and all that comes of running it is its error.
  registered->exemption = [](const Json&, const Intent& intent) {
    return intent.paths.empty() ? Exemption::from_policy : Exemption::none;
  };
  return registered;
}

Exemption exempt_polls(const Json& arguments, const Intent&) {
  return text_field(arguments, "chars").empty() ? Exemption::from_default : Exemption::none;
}

/// Models also send patches to `exec_command`, as a heredoc. Such a call goes to the patch tool and to its policy.
ToolPointer heredoc_tool(const PatchWorkspace& workspace, const Json& arguments) {
  std::optional<patch::ShellPatch> heredoc = patch::recognise_shell_patch(text_field(arguments, "cmd"));
  if (!heredoc) return nullptr;
  const auto patch = std::make_shared<patch::ShellPatch>(std::move(*heredoc));
  const fs::path workdir = text_field(arguments, "workdir");

  Tool tool = function_tool({.name = "apply_patch"}, [=](const Json&, const CallContext& context) {
    const std::string output = patch::apply_shell_patch(workspace, *patch, workdir, context.stop);
    return context.direct() ? Json(output) : Json{{"wall_time_seconds", 0}, {"output", output}};
  });
  tool.intent = [=](const Json&) { return patch::shell_patch_intent(workspace, *patch, workdir); };
  return as_patch_tool(std::move(tool));
}

}  // namespace

WorkspaceTools::WorkspaceTools(boost::asio::any_io_executor strand, const SessionOptions& options,
                               const fs::path& helper_dir, std::function<void(const std::string&)> warn)
    : strand_(std::move(strand)) {
  const fs::path folder = existing_folder(options.workspace);
  SandboxOptions sandbox = options.sandbox;
  sandbox.on_status = [warn = std::move(warn), tell = options.sandbox.on_status](const SandboxStatus& status) {
    for (const std::string& warning : status.warnings) warn(warning);
    if (tell) tell(status);
  };
  shell_ = std::make_shared<shell::Shell>(
      strand_, shell::Options{folder, sandbox, options.environment, options.shell, helper_dir});
  const PatchWorkspace patches({folder, patch_access(sandbox.mode), options.patch_backups, sandbox.read_only_names,
                                sandbox.protect_trusted_files, sandbox.writable_roots});

  for (Tool& tool : shell_->tools()) {
    auto registered = std::make_shared<RegisteredTool>(std::move(tool), Checks::kind_only);
    if (registered->key == "exec_command") {
      registered->redirect = [patches](const Json& arguments) { return heredoc_tool(patches, arguments); };
    }
    if (registered->key == "write_stdin") registered->exemption = exempt_polls;
    tools_.push_back(std::move(registered));
  }
  tools_.push_back(as_patch_tool(patch::apply_patch_tool(patches)));
}

void WorkspaceTools::close(std::function<void()> done) {
  boost::asio::co_spawn(strand_, shell_->close(),
                        [shell = shell_, done = std::move(done)](const std::exception_ptr&) { done(); });
}

}  // namespace toolcell::dispatch
