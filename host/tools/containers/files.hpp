#pragma once

// A container's /mnt/data, from outside. Commands may be changing it meanwhile, so a path is opened one name at a time,
// never upward and never through a link. Everything here throws ToolError.

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/containers.hpp>

#include "base/descriptor.hpp"

namespace toolcell::containers {

constexpr const char* data_folder = "/mnt/data";

ContainerFile put_file(const Descriptor& data, const std::filesystem::path& path, std::string_view content);
std::vector<ContainerFile> list_files(const Descriptor& data, const std::filesystem::path& folder);
std::string fetch_file(const Descriptor& data, const std::filesystem::path& path, std::size_t max_bytes);

}  // namespace toolcell::containers
