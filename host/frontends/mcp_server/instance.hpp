#pragma once

// Behind a load balancer each instance has a name, which starts its handles so that requests can be routed by them.

#include <optional>
#include <string>
#include <string_view>

namespace toolcell::mcp_server {

/// Whether it is 1 to 63 letters, digits, `-` and `_`, which a header and a pattern can hold as they are.
bool is_instance_name(std::string_view name);

/// What the handles of `instance` start with. It is empty if the instance has no name.
std::string handle_prefix(std::string_view instance);

/// If `handle` is another instance's, says so, as in "belongs to the instance a, and the request reached b".
std::optional<std::string> misrouting_of(std::string_view handle, std::string_view instance);

}  // namespace toolcell::mcp_server
