#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

namespace toolcell::catalog {

/// One object of a tool list, whose fields are taken out as they are understood. A null field counts as absent.
/// Errors are std::invalid_argument, and start with the label.
class Entry {
 public:
  Entry(Json fields, std::string label);

  const std::string& label() const { return label_; }
  bool has(std::string_view field) const;

  /// The value, or null.
  Json take(std::string_view field);
  Json take(std::string_view field, Json::value_t expected);
  std::string take_text(std::string_view field);
  std::string take_required_text(std::string_view field);
  std::optional<bool> take_flag(std::string_view field);
  /// The fields that have not been taken, or null.
  Json take_rest();

  /// Refuses a field that is nearly one of ours: ignoring `require_aproval` would silently drop a restriction.
  void refuse_misspelt_fields() const;

  [[noreturn]] void fail(std::string_view field, std::string_view problem) const;

 private:
  Json fields_;
  std::string label_;
};

/// `value` for a message: as JSON, and cut if long.
std::string shown(const Json& value);

}  // namespace toolcell::catalog
