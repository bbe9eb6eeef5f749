#include "session/pragma.hpp"

#include <algorithm>

#include <toolcell/session.hpp>

#include "base/utf8.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"

namespace toolcell::fuzz {

void pragma(std::string_view input) {
  accepts([&] { read_wait_input(json_in(input)); });
  dispatch::ExecInput read;
  if (!accepts([&] { read = dispatch::read_exec_input(std::string(input)); })) return;
  require(is_valid_utf8(read.source), "the source is UTF-8");
  require(std::ranges::count(read.source, '\n') == std::ranges::count(input, '\n'), "line numbers stay");
  require(read.options.yield_time.value_or(forever).count() >= 0, "a time is not negative");
}

}  // namespace toolcell::fuzz
