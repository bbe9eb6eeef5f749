#include "shell/command_tool.hpp"

#include <stdexcept>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "files/program_files.hpp"
#include "process/process.hpp"
#include "process/variables.hpp"
#include "shell/output.hpp"

namespace toolcell::shell {
namespace {

struct Definition {
  std::string name;
  bool prints_json;
  ToolProgram program;
  files::TrustedProgram trusted;
};

process::Launch launch_of(const Definition& tool) {
  auto variables = process::harness_variables();
  variables["PWD"] = tool.program.folder;
  std::vector<std::string> command = tool.program.command;
  variables.emplace("PATH", files::system_path);
  try {
    tool.trusted.prepare(command, variables["PATH"]);
  } catch (const std::invalid_argument& error) {
    throw process::StartError(error.what());
  }
  return {.plan = {.arguments = std::move(command),
                   .variables = process::entries_of(variables),
                   .directory = tool.program.folder,
                   .switches = {.kill_daemons = true}},
          .streams = process::Streams::piped};
}

Json result_of(const Definition& tool, int exit_code, std::string output, std::string errors) {
  if (exit_code != 0) {
    errors.resize(trimmed_end(errors).size());
    throw ToolError(errors.empty() ? concat("tool `", tool.name, "` exited with code ", exit_code) : errors);
  }
  if (!tool.prints_json) return repair_utf8(std::move(output));
  try {
    return parse_json(output);
  } catch (const std::invalid_argument& error) {
    throw ToolError(concat("tool `", tool.name, "` has an output_schema but did not print JSON: ", error.what()));
  }
}

Awaitable<Json> call(std::shared_ptr<const Definition> tool, Json arguments, CallContext context) {
  const std::size_t limit = tool->program.max_output_bytes;
  process::ProcessScope scope(tool->program.helper_dir);
  std::string output;
  OutputBuffer errors(16U << 10U);
  const process::OutputHandler collect = [&](process::Stream stream, std::string_view bytes) {
    if (stream == process::Stream::errors) {
      errors.append(bytes);
    } else if (output.size() <= limit && output.append(bytes).size() > limit) {
      scope.kill();
    }
  };

  std::optional<int> exit_code;
  try {
    process::Launch launch = launch_of(*tool);
    process::Process process = co_await scope.start(std::move(launch), collect, context.stop);
    process.write(JsonText(arguments).release() + '\n');
    process.close_input();
    exit_code = co_await process.wait(never, context.stop);
  } catch (const process::StartError& error) {
    throw ToolError(concat("tool `", tool->name, "` did not start: ", error.what()));
  }
  if (output.size() > limit)
    throw ToolError(concat("tool `", tool->name, "` printed over the limit of ", limit, " bytes"));
  co_return result_of(*tool, exit_code.value_or(-1), std::move(output), errors.take(true).text);
}

}  // namespace

Tool command_tool(ToolSpec spec, ToolProgram program) {
  if (program.command.empty() || program.command.front().empty()) {
    throw std::invalid_argument(concat("the command of tool `", spec.name, "` names no program"));
  }
  program.folder = std::filesystem::absolute(program.folder.empty() ? "." : program.folder);
  files::TrustedProgram trusted(program.command, program.folder,
                                process::value_of(process::harness_variables(), "PATH"));
  auto tool = std::make_shared<const Definition>(
      Definition{spec.name, !spec.output_schema.is_null(), std::move(program), std::move(trusted)});
  return {.spec = std::move(spec), .handler = CoroutineHandler(std::bind_front(call, std::move(tool)))};
}

}  // namespace toolcell::shell
