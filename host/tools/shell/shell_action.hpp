#pragma once

#include <functional>

#include <toolcell/tool.hpp>

#include "shell/launcher.hpp"
#include "shell/requests.hpp"

namespace toolcell::shell {

/// Does as Launcher::start does.
using StartCommand = std::function<Awaitable<process::Process>(const Command&, process::OutputHandler, const Caller&)>;

/// Does as Launcher::lacks_unix_sockets does.
using LacksUnixSockets = std::function<bool(const Command&)>;

Intent shell_action_intent(const Json& arguments);

/// The `shell` tool. The result has the fields of a `shell_call_output` item. The arguments must outlive the call.
Awaitable<Json> run_shell_action(const StartCommand& start, const ActionRequest& request, const Caller& caller,
                                 const LacksUnixSockets& lacks_unix_sockets);

}  // namespace toolcell::shell
