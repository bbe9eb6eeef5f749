#pragma once

#include <toolcell/tool_spec.hpp>

namespace toolcell::shell {

const ToolSpec& exec_command_spec();
const ToolSpec& write_stdin_spec();
const ToolSpec& shell_spec();

}  // namespace toolcell::shell
