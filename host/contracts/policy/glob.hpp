#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace toolcell::policy {

/// In `pattern`, `*` stands for any run of bytes and `?` for one.
bool name_matches(std::string_view pattern, std::string_view name);

/// `pattern` is read as scripts would spell it, so `my-server.*` matches `my_server__list`.
bool tool_matches(std::string_view pattern, std::string_view tool);

/// Whether `pattern`, as PolicyRule::path describes it, matches the normalised `path` or a folder above it.
bool path_matches(std::string_view pattern, const std::filesystem::path& path);

/// The patterns, starting at `folder`, for what the absolute `pattern` names there. There are none for a pattern that
/// names only a folder above it.
std::vector<std::string> patterns_within(std::string_view pattern, const std::filesystem::path& folder);

/// Whether a normalised path lies outside the workspace.
bool is_outside(const std::filesystem::path& path);

}  // namespace toolcell::policy
