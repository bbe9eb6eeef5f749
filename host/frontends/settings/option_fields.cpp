#include "settings/option_fields.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/nearest_names.hpp"
#include "base/text.hpp"
#include "catalog/spelling.hpp"

namespace toolcell::settings {
namespace {

constexpr std::size_t most_warnings = 32;
constexpr std::size_t field_bytes_shown = 100;

/// What `cpuSeconds`, `cpu_seconds` and `--cpu-seconds` have in common.
std::string letters_of(std::string_view name) {
  std::string letters = lower_case(std::string(name));
  std::erase_if(letters, [](char character) { return !is_alphanumeric(character); });
  return letters;
}

/// Whether `given` is `known` but for a typing slip or its ending, as in `policies` and `sandbox_mode`.
bool resembles(std::string_view given, std::string_view known) {
  constexpr std::size_t shortest_stem = 5;
  const std::string word = letters_of(given);
  const std::string name = letters_of(known);
  if (name.empty()) return false;
  const std::string_view stem = std::string_view(name).substr(0, std::max(name.size() - 1, shortest_stem));
  return (stem.size() >= shortest_stem && word.starts_with(stem)) || word == name ||
         catalog::likely_meant(word, std::array{std::string_view(name)});
}

class FieldReader {
 public:
  explicit FieldReader(const OptionTable& table) : table_(&table) {}

  /// `prefix` is empty, or a group's name and a dot.
  void read(const std::string& prefix, const Json& fields) {
    for (const auto& [name, value] : members_of(fields)) {
      if (value.is_null() || (prefix.empty() && name == "type")) continue;
      const std::string path = prefix + name;
      const auto option = std::ranges::find(*table_, path, &Option::field);
      const bool is_group = !fields_in(path + '.').empty();
      if (is_group && value.is_object()) {
        read(path + '.', value);
      } else if (option != table_->end()) {
        set(*option, value);
      } else if (is_group) {
        throw std::invalid_argument(concat('`', path, "` must be an object"));
      } else {
        report_unknown(prefix, name);
      }
    }
  }

  std::vector<std::string> take_warnings() { return std::move(warnings_); }

 private:
  static void set(const Option& option, const Json& value) {
    try {
      option.value.set(value);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(concat('`', option.field, "`: ", error.what()));
    }
  }

  /// The names in a group, without its prefix.
  std::vector<std::string> fields_in(std::string_view prefix) const {
    std::vector<std::string> names;
    for (const Option& option : *table_) {
      if (option.field.starts_with(prefix)) names.emplace_back(option.field.substr(prefix.size()));
    }
    return names;
  }

  void report_unknown(const std::string& prefix, const std::string& name) {
    std::string message = concat('`', prefix, abridged(name, field_bytes_shown), "` is not a field");
    const auto [meant, restricts] = guess(prefix, name);
    if (!meant.empty()) message += concat("; did you mean `", meant, "`?");
    if (restricts == Restricts::yes) throw std::invalid_argument(message);
    if (warnings_.size() < most_warnings) warnings_.push_back(std::move(message));
  }

  /// The field that was probably meant, or an empty one. A restricting one wins.
  std::pair<std::string_view, Restricts> guess(const std::string& prefix, const std::string& name) const {
    // Within a group there is little else that a field could be for, so `cpu_time` is near enough to `cpu_seconds`.
    const std::vector<std::string> nearest =
        prefix.empty() ? std::vector<std::string>() : nearest_names(name, fields_in(prefix));
    std::string_view harmless;
    for (const Option& option : *table_) {
      const std::string_view outermost = option.field.substr(0, option.field.find('.'));
      const std::string_view in_group = option.field.starts_with(prefix) ? option.field.substr(prefix.size()) : "";
      const bool is_near = resembles(name, in_group) || resembles(name, option.flag) ||
                           (!nearest.empty() && in_group == nearest.front());
      if (!is_near && !(prefix.empty() && resembles(name, outermost))) continue;
      const std::string_view meant = is_near ? option.field : outermost;
      if (option.restricts == Restricts::yes) return {meant, Restricts::yes};
      if (harmless.empty()) harmless = meant;
    }
    return {harmless, Restricts::no};
  }

  const OptionTable* table_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> read_fields(const OptionTable& table, const Json& fields) {
  FieldReader reader(table);
  reader.read("", fields);
  return reader.take_warnings();
}

}  // namespace toolcell::settings
