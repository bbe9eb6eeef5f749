#pragma once

// File systems that ignore case, where one file has many spellings. All paths here are real ones.

#include <filesystem>

#include "files/paths.hpp"

namespace toolcell::files {

/// Whether the nearest folder above `path` that exists ignores case in names.
bool ignores_case(const std::filesystem::path& path);

/// `path` with each name that exists spelled as its folder lists it.
std::filesystem::path stored_spelling(const std::filesystem::path& path);

/// `path` with its last name in every mix of upper and lower case. There are none for a name of over six letters.
Paths spellings_of(const std::filesystem::path& path);

}  // namespace toolcell::files
