#include "flags/cell_options.hpp"

namespace toolcell::settings {

OptionTable cell_options(CellSettings& cells) {
  using enum Restricts;
  Limits& limits = cells.limits;
  const NumberRange memory{.least = double{least_memory_bytes} / mebibyte,
                           .most = double{most_memory_bytes} / mebibyte};
  return {
      {"limits.memory_mib", "--memory-mib", mebibytes(limits.memory_bytes, memory), yes, "Memory of one cell"},
      {"limits.cpu_seconds", "--cpu-seconds", seconds(limits.cpu_time), yes, "Processor time of one cell"},
      {"limits.wall_seconds", "--wall-seconds", seconds(limits.wall_time), yes, "Time from a cell's start to its end"},
      {"limits.unobserved_seconds", "--unobserved-seconds", seconds(limits.unobserved_time), yes,
       "How long a cell is kept while nobody waits for it"},
      {"limits.source_mib", "--source-mib", mebibytes(limits.source_bytes), yes, "Size of a script"},
      {"limits.live_cells", "--live-cells", count(limits.live_cells, 1), yes, "Live cells in one session"},
      {"limits.value_mib", "--value-mib", mebibytes(limits.value_bytes), yes,
       "Size of one argument, result or stored value"},
      {"limits.value_depth", "--value-depth", count(limits.value_depth), yes,
       "Nesting of one argument, result or stored value"},
      {"limits.calls", "--calls", count(limits.calls), yes, "Tool calls in the life of one cell"},
      {"limits.unanswered_mib", "--unanswered-mib", mebibytes(limits.unanswered_bytes), yes,
       "Arguments of one cell's unanswered calls"},
      {"limits.timers", "--timers", count(limits.timers), yes, "Timers pending in one cell"},
      {"limits.notification_mib", "--notification-mib", mebibytes(limits.notification_bytes), yes,
       "Undelivered notifications of one cell"},
      {"limits.store_mib", "--store-mib", mebibytes(limits.store_bytes), yes, "Stored keys and values of one session"},
      {"limits.output_mib", "--output-mib", mebibytes(limits.output_bytes), yes,
       "Output held between two observations of a cell"},
      {"limits.output_items", "--output-items", count(limits.output_items, 1), yes,
       "Output items held between two observations of a cell"},
      {"limits.kept_mib", "--kept-mib", mebibytes(limits.kept_bytes), yes,
       "Results and cut output that later scripts of a session can load"},
      {"time_zone", "--time-zone", text(cells.time_zone, "NAME"), no, "IANA time zone of scripts"},
      {"locale", "--locale", text(cells.locale, "NAME"), no, "BCP 47 locale of scripts"},
      {"lenient", "--lenient", toggle(cells.lenient), no,
       "Add console, top-level return and other habits from Node and the web"},
      {"typescript", "--typescript", choice_of<TypeScript>(cells.typescript, {"off", "fallback", "always"}), no,
       "When to strip a script's types; fallback means if it is not JavaScript"},
      {"print_last_expression", "--print-last-expression", toggle(cells.print_last_expression), no,
       "Print the value of a script's last statement, if that is an expression"},
  };
}

}  // namespace toolcell::settings
