#pragma once

#include <cstddef>

#include <toolcell/tool_spec.hpp>

#include "catalog/script_tools.hpp"

namespace toolcell::catalog {

struct SearchAnswer {
  Json value{};
  /// How many of the hits, from the first, come with their declarations.
  std::size_t declared = 0;
};

/// What `tool_search` returns for `hits`, which are best first. The best are declared, as far as about 10 kB allows,
/// and the rest get a line each. If the query was the first tool's name, that tool is shown whole, whatever its size.
SearchAnswer search_answer(SpecSpan hits, bool first_is_named);

}  // namespace toolcell::catalog
