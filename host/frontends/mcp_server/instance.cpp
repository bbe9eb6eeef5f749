#include "mcp_server/instance.hpp"

#include "base/concat.hpp"

namespace toolcell::mcp_server {
namespace {

constexpr char instance_separator = '.';
constexpr std::size_t max_instance_name_bytes = 63;

}  // namespace

bool is_instance_name(std::string_view name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
  return !name.empty() && name.size() <= max_instance_name_bytes &&
         name.find_first_not_of(allowed) == std::string_view::npos;
}

std::string handle_prefix(std::string_view instance) {
  return instance.empty() ? "" : concat(instance, instance_separator);
}

std::optional<std::string> misrouting_of(std::string_view handle, std::string_view instance) {
  const std::string_view owner = handle.substr(0, handle.find(instance_separator));
  if (instance.empty() || owner == handle || owner == instance || !is_instance_name(owner)) return std::nullopt;
  return concat("belongs to the instance ", owner, ", and the request reached ", instance, ". Either ", owner,
                " has shut down, or the load balancer did not route the request by its session");
}

}  // namespace toolcell::mcp_server
