#pragma once

#include <cstddef>
#include <string>

#include <toolcell/session.hpp>

namespace toolcell::cli {

/// A table of the bytes that a model reads of the session's tools, and of the `most` namespaces and tools whose
/// declarations are largest.
std::string cost_report(const Session& session, std::size_t most);

}  // namespace toolcell::cli
