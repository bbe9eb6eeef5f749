#include "patch/tool.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <set>

#include "base/concat.hpp"
#include "files/letter_case.hpp"
#include "patch/parse.hpp"

namespace toolcell::patch {
namespace {

namespace fs = std::filesystem;

constexpr const char* description =
    R"(Creates, edits, moves and deletes files. The input is the text of one patch, not JSON:

*** Begin Patch
*** Add File: docs/new.md
+Each line of a new file starts with a plus.
*** Update File: src/app.py
*** Move to: src/main.py
@@ def greet(name):
     message = "Hi"
-    print(message)
+    print(message, name)
*** Delete File: old.txt
*** End Patch

- Name each file once, relative to the workspace. `*** Move to:` is optional.
- An update has one or more hunks, in file order and not overlapping. Each starts with `@@`, never with line numbers.
- In a hunk, a line starts with a space (kept), `-` (removed) or `+` (added). Copy kept and removed lines exactly, and keep about three on each side of a change.
- If those lines occur more than once, put a whole line from further up, such as the function's first, after `@@ `. Do not repeat it in the hunk.
- `*** End of File` after a hunk ties it to the end of the file.
- If any part fails, no file changes.)";

struct ActionNames {
  FileAction action;
  std::string_view operation;
  std::string_view done;
  char letter;
};

/// In the order of a report.
constexpr std::array<ActionNames, 3> actions{{{FileAction::create, "create_file", "Created ", 'A'},
                                              {FileAction::update, "update_file", "Updated ", 'M'},
                                              {FileAction::remove, "delete_file", "Deleted ", 'D'}}};

std::string summary(const PatchPlan& plan) {
  std::string text = "Success. Updated the following files:\n";
  for (const auto& names : actions) {
    for (const FileChange& change : plan.changes) {
      if (change.action != names.action) continue;
      text += concat(names.letter, ' ', change.move_to.empty() ? change.path : change.move_to, '\n');
    }
  }
  return text;
}

/// Applies an envelope and reports as if a program had run, which is what models expect.
std::string apply_and_report(const PatchWorkspace& workspace, std::string_view envelope, const fs::path& folder,
                             const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  const auto frame = [&](int exit_code, std::string_view output) {
    const auto tenths = (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(100);
    return concat("Exit code: ", exit_code, "\nWall time: ", tenths / 10, '.', tenths % 10, " seconds\nOutput:\n",
                  output);
  };
  try {
    return frame(0, summary(workspace.apply(envelope, folder, stop)));
  } catch (const ToolError& error) {
    if (error.code() != patch_error::write_failed) throw;
    throw ToolError(frame(1, concat(error.what(), '\n')), error.code());
  }
}

std::string_view required_text(const Json& operation, const char* key) {
  const auto field = operation.find(key);
  if (field == operation.end() || !field->is_string()) {
    throw ToolError(concat("the operation needs a string `", key, '`'), patch_error::invalid);
  }
  return field->get_ref<const std::string&>();
}

bool is_operation(const Json& arguments) { return arguments.contains("operation") || arguments.contains("type"); }

PatchOperation read_operation(const Json& arguments) {
  const Json& operation = arguments.contains("operation") ? arguments["operation"] : arguments;
  const auto* names = std::ranges::find(actions, required_text(operation, "type"), &ActionNames::operation);
  if (names == actions.end()) {
    throw ToolError("the operation's `type` must be create_file, update_file or delete_file", patch_error::invalid);
  }
  return {.action = names->action,
          .path = required_text(operation, "path"),
          .diff = names->action == FileAction::remove ? "" : required_text(operation, "diff")};
}

std::string_view read_envelope(const Json& arguments) {
  if (arguments.is_string()) return arguments.get_ref<const std::string&>();
  throw ToolError("tool `apply_patch` expects a string input", patch_error::invalid);
}

Json run_operation(const PatchWorkspace& workspace, const Json& arguments, const std::stop_token& stop) {
  try {
    const PatchOperation operation = read_operation(arguments);
    workspace.apply(operation, {}, stop);
    const auto done = std::ranges::find(actions, operation.action, &ActionNames::action)->done;
    return {{"status", "completed"}, {"output", concat(done, operation.path)}};
  } catch (const ToolError& error) {
    return {{"status", "failed"}, {"output", error.what()}};
  }
}

/// A patch that cannot be read touches nothing, and applying it reports why in the proper form.
Intent intent_of(const PatchWorkspace& workspace, const auto& find_paths) {
  try {
    Intent intent{.paths = find_paths()};
    std::set<fs::path> folders;
    intent.paths_ignore_case = std::ranges::any_of(intent.paths, [&](const fs::path& path) {
      return folders.insert(path.parent_path()).second && files::ignores_case(workspace.root() / path);
    });
    return intent;
  } catch (const ToolError&) {
    return {};
  }
}

}  // namespace

Tool apply_patch_tool(const PatchWorkspace& workspace) {
  const auto handle = [workspace](const Json& arguments, const CallContext& context) -> Json {
    if (is_operation(arguments)) return run_operation(workspace, arguments, context.stop);
    if (context.direct()) return apply_and_report(workspace, read_envelope(arguments), {}, context.stop);
    workspace.apply(read_envelope(arguments), {}, context.stop);
    return Json::object();
  };
  const auto intent = [workspace](const Json& arguments) {
    return intent_of(workspace, [&] {
      return workspace.paths(is_operation(arguments) ? Patch(read_operation(arguments)) : read_envelope(arguments));
    });
  };
  return {.spec = {.name = "apply_patch", .description = description, .kind = ToolKind::freeform},
          .handler = FunctionHandler(handle),
          .intent = intent};
}

Intent shell_patch_intent(const PatchWorkspace& workspace, const ShellPatch& patch, const fs::path& workdir) {
  if (patch.bare) return {};
  return intent_of(workspace, [&] { return workspace.paths(patch.envelope, workdir / patch.folder); });
}

std::string apply_shell_patch(const PatchWorkspace& workspace, const ShellPatch& patch, const fs::path& workdir,
                              const std::stop_token& stop) {
  if (patch.bare) {
    fail_verification(Shape::envelope, patch_error::invalid,
                      "patch detected without explicit call to apply_patch. Send it to the apply_patch tool instead.");
  }
  const fs::path folder = workspace.root() / workdir / patch.folder;
  if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
    fail_verification(Shape::envelope, patch_error::mismatch, concat(folder.native(), " is not a folder"));
  }
  return apply_and_report(workspace, patch.envelope, folder, stop);
}

}  // namespace toolcell::patch
