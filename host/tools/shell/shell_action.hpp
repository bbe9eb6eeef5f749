#pragma once

#include <functional>

#include <toolcell/tool.hpp>

#include "shell/launcher.hpp"
#include "shell/requests.hpp"

namespace toolcell::shell {

/// Does as Launcher::start does.
using StartCommand = std::function<Awaitable<process::Process>(const Command&, process::OutputHandler, const Caller&)>;

Intent shell_action_intent(const Json& arguments);

/// The `shell` tool. The result has the fields of a `shell_call_output` item. The arguments must outlive the call.
Awaitable<Json> run_shell_action(const StartCommand& start, const ActionRequest& request, const Caller& caller);

}  // namespace toolcell::shell
