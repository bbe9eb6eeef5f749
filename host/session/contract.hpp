#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <toolcell/call.hpp>
#include <toolcell/tool_spec.hpp>

#include "schema/schema.hpp"

namespace toolcell::dispatch {

/// What a tool's declaration demands of its arguments and results, compiled once. Any thread may use it.
class Contract {
 public:
  enum class Checks {
    /// Unless the session turns that off.
    schemas,
    /// For the built-in tools that rely on it.
    schemas_always,
    /// For the built-in tools, which check for themselves and take more than they declare.
    kind_only,
    /// The same, for a freeform tool that takes an object too.
    none,
  };

  /// `spec` must outlive it. Throws std::invalid_argument, naming the tool and the field, for a schema that is not
  /// valid.
  Contract(const ToolSpec& spec, std::string name, Checks checks);

  const std::vector<std::string>& warnings() const { return warnings_; }
  bool checks_arguments(bool session_checks) const {
    return arguments_.source != nullptr && (session_checks || always_);
  }
  bool has_result_schema() const { return result_.source != nullptr; }

  // The checks throw ToolError, with the code `invalid_arguments`, or schema::Interrupted.

  /// That a function is given an object, and a freeform tool a string. A function that is given nothing gets `{}`.
  /// A direct call may give a freeform tool an object, which undo_declared_form() then looks into.
  void check_kind(JsonText& arguments, bool direct) const;
  /// For a direct call: unwraps `{input}`, as which some formats declare a freeform tool, and removes a strict schema's
  /// nulls for a tool that checks for itself.
  void undo_declared_form(Json& arguments) const;
  /// A strict schema makes a model write null for what it leaves out, so a direct call's such nulls are removed.
  void check_arguments(Json& arguments, bool direct, const schema::KeepGoing& keep_going) const;
  /// Says how the result differs from its schema, or nothing if it fits. This one throws no ToolError.
  std::optional<std::string> result_mismatch(const Json& result, const schema::KeepGoing& keep_going) const;

 private:
  /// One of the tool's two schemas.
  struct Part {
    /// Null if there is nothing to check.
    const Json* source = nullptr;
    mutable std::once_flag compiled{};
    mutable std::optional<schema::Schema> schema{};
  };

  void compile(Part& part, const Json& source, std::string_view field);
  /// Null if there is nothing to check.
  const schema::Schema* schema_of(const Part& part) const;

  const ToolSpec* spec_;
  std::string name_;
  std::optional<ToolKind> kind_;
  bool freeform_;
  bool mcp_;
  bool always_;
  /// The parameters of a tool that checks for itself.
  std::vector<std::string> unchecked_parameters_;
  std::vector<std::string> warnings_;
  Part arguments_;
  Part result_;
};

}  // namespace toolcell::dispatch
