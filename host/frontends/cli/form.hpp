#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

namespace toolcell::cli {

/// One field of an MCP server's form, as a person fills it in by typing a line.
class FormField {
 public:
  /// Takes any shape of `form`, since nobody has checked it.
  static std::vector<FormField> all_of(const Json& form);

  const std::string& name() const { return name_; }
  std::string prompt() const;
  /// Nothing if the field is left out. Throws std::invalid_argument, saying what is wrong with the reply.
  std::optional<Json> value_of(const std::string& reply) const;

 private:
  struct Choice {
    Json value;
    std::string label;
  };

  FormField(std::string name, Json schema, bool is_required);
  Json chosen_by(const std::string& reply) const;
  Json typed_as(const std::string& reply) const;

  std::string name_;
  Json schema_;
  bool needs_reply_;
  std::vector<Choice> choices_;
};

}  // namespace toolcell::cli
