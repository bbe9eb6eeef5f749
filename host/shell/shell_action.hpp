#pragma once

#include <toolcell/json.hpp>

#include "shell/launcher.hpp"
#include "shell/requests.hpp"

namespace toolcell::shell {

/// The `shell` tool. The result has the fields of a `shell_call_output` item. The arguments must outlive the call.
Awaitable<Json> run_shell_action(Launcher& launcher, const ActionRequest& request, const Caller& caller);

}  // namespace toolcell::shell
