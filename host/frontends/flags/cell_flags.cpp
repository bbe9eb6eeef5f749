#include "flags/cell_flags.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>

#include <CLI/CLI.hpp>

#include "base/concat.hpp"

namespace toolcell {
namespace {

/// The values that an option takes, in its own unit.
struct Range {
  double least = 0;
  double most = 1e9;
  bool whole = false;
};

std::string to_text(double number) {
  std::ostringstream text;
  text.precision(12);
  text << number;
  return text.str();
}

double parse_number(const std::string& name, const std::string& text, const Range& range) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  const bool in_range = number >= range.least && number <= range.most;
  if (error == std::errc{} && stop == end && in_range && (!range.whole || number == std::floor(number))) return number;
  throw CLI::ValidationError(name, concat('"', text, "\" is not a ", range.whole ? "whole " : "", "number from ",
                                          to_text(range.least), " to ", to_text(range.most)));
}

std::string variable_of(const std::string& flag) {
  std::string variable = "TOOLCELL_" + flag.substr(2);
  std::ranges::transform(variable, variable.begin(), [](unsigned char letter) {
    return letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  });
  return variable;
}

class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  void count(const std::string& flag, std::size_t& value, const std::string& help, double least = 0) {
    number(flag, help, {.least = least, .whole = true}, concat(value),
           [&value](double count) { value = static_cast<std::size_t>(count); });
  }

  void mebibytes(const std::string& flag, std::size_t& bytes, const std::string& help, Range range = {}) {
    number(flag, help, range, to_text(static_cast<double>(bytes) / mebibyte),
           [&bytes](double size) { bytes = static_cast<std::size_t>(size * mebibyte); });
  }

  void seconds(const std::string& flag, std::chrono::milliseconds& time, const std::string& help) {
    number(flag, help, {.least = 0.001}, time == forever ? "none" : to_text(static_cast<double>(time.count()) / 1000),
           [&time](double span) { time = std::chrono::milliseconds(std::llround(span * 1000)); });
  }

  void name(const std::string& flag, std::string& value, const std::string& help) {
    list(app_.add_option(flag, value, help), flag)->type_name("NAME")->capture_default_str();
  }

  void toggle(const std::string& flag, bool& value, const std::string& help) {
    list(app_.add_flag(flag, value, help), flag);
  }

 private:
  static CLI::Option* list(CLI::Option* option, const std::string& flag) {
    return option->envname(variable_of(flag))->group("Cells");
  }

  // The check is in the callback because CLI11 silently drops a variable that a validator refuses.
  void number(const std::string& flag, const std::string& help, Range range, const std::string& shown_default,
              const std::function<void(double)>& set) {
    const auto take = [=](const std::string& text) {
      set(parse_number(concat(flag, " (", variable_of(flag), ')'), text, range));
    };
    list(app_.add_option_function<std::string>(flag, take, help), flag)->type_name("N")->default_str(shown_default);
  }

  CLI::App& app_;
};

}  // namespace

void add_cell_flags(CLI::App& app, CellSettings& settings) {
  Limits& limits = settings.limits;
  Flags flags(app);
  flags.mebibytes("--memory-mib", limits.memory_bytes, "Memory of one cell",
                  {.least = double{least_memory_bytes} / mebibyte, .most = double{most_memory_bytes} / mebibyte});
  flags.seconds("--cpu-seconds", limits.cpu_time, "Processor time of one cell");
  flags.seconds("--wall-seconds", limits.wall_time, "Time from a cell's start to its end");
  flags.seconds("--unobserved-seconds", limits.unobserved_time, "How long a cell is kept while nobody waits for it");
  flags.mebibytes("--source-mib", limits.source_bytes, "Size of a script");
  flags.count("--live-cells", limits.live_cells, "Live cells in one session", 1);
  flags.mebibytes("--value-mib", limits.value_bytes, "Size of one argument, result or stored value");
  flags.count("--value-depth", limits.value_depth, "Nesting of the same");
  flags.count("--calls", limits.calls, "Tool calls in the life of one cell");
  flags.mebibytes("--unanswered-mib", limits.unanswered_bytes, "Arguments of one cell's unanswered calls");
  flags.count("--timers", limits.timers, "Timers pending in one cell");
  flags.mebibytes("--notification-mib", limits.notification_bytes, "Undelivered notifications of one cell");
  flags.mebibytes("--store-mib", limits.store_bytes, "Stored keys and values of one session");
  flags.mebibytes("--output-mib", limits.output_bytes, "Output held between two observations of a cell");
  flags.count("--output-items", limits.output_items, "The same, in items", 1);
  flags.name("--time-zone", settings.time_zone, "IANA time zone of scripts");
  flags.name("--locale", settings.locale, "BCP 47 locale of scripts");
  flags.toggle("--lenient", settings.lenient, "Add console, top-level return and other habits from Node and the web");
}

}  // namespace toolcell
