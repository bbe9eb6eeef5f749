#include "shell/command_tool.hpp"

#include <stdexcept>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "files/program_files.hpp"
#include "process/process.hpp"
#include "process/turns.hpp"
#include "process/variables.hpp"
#include "shell/output.hpp"

namespace toolcell::shell {
namespace {

struct Definition {
  std::string name;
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

Awaitable<process::Process> start_in_turn(const Definition& tool, process::ProcessScope& scope,
                                          const process::OutputHandler& on_output, const CallContext& context) {
  const process::Turn turn = co_await process::wait_for_turn_to_start(context.session_id, context.stop);
  process::Launch launch = launch_of(tool);
  co_return co_await scope.start(std::move(launch), on_output, context.stop);
}

Json result_of(const Definition& tool, int exit_code, std::string output, std::string errors) {
  if (exit_code != 0) {
    errors.resize(trimmed_end(errors).size());
    throw ToolError(errors.empty() ? concat("tool `", tool.name, "` exited with code ", exit_code) : errors);
  }
  return output;
}

Awaitable<Json> call(std::shared_ptr<const Definition> tool, Json arguments, CallContext context) {
  const std::size_t limit = tool->program.max_output_bytes;
  process::ProcessScope scope(tool->program.helper_dir);
  std::string output;
  std::optional<ToolError> refusal;
  OutputBuffer errors(16U << 10U);
  const process::OutputHandler collect = [&](process::Stream stream, std::string_view bytes) {
    if (stream == process::Stream::errors) {
      errors.append(bytes);
      return;
    }
    if (refusal) return;
    try {
      if (output.size() + bytes.size() > limit)
        throw ToolError(concat("tool `", tool->name, "` printed over the limit of ", limit, " bytes"));
      context.reserve_result(output.size() + bytes.size());
      output += bytes;
    } catch (const ToolError& error) {
      refusal = error;
      std::string().swap(output);
      context.reserve_result(0);
      scope.kill();
    }
  };

  std::optional<int> exit_code;
  try {
    process::Process process = co_await start_in_turn(*tool, scope, collect, context);
    process.write(arguments.get_ref<std::string&>() += '\n');
    arguments = nullptr;
    process.close_input();
    exit_code = co_await process.wait(never, context.stop);
  } catch (const process::StartError& error) {
    throw ToolError(concat("tool `", tool->name, "` did not start: ", error.what()));
  }
  if (refusal) throw ToolError(*refusal);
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
  auto tool = std::make_shared<const Definition>(Definition{spec.name, std::move(program), std::move(trusted)});
  const bool prints_json = !spec.output_schema.is_null();
  return {.spec = std::move(spec),
          .handler = CoroutineHandler(std::bind_front(call, std::move(tool))),
          .takes_json_text = true,
          .returns_json_text = prints_json};
}

}  // namespace toolcell::shell
