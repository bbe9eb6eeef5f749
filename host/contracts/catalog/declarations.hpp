#pragma once

#include <cstddef>
#include <map>
#include <string>

#include <toolcell/tool_spec.hpp>

namespace toolcell::catalog {

inline constexpr std::size_t max_schema_bytes = 16'000;

/// About how many bytes the types of one tool may take.
struct TypeBudget {
  std::size_t arguments = max_schema_bytes;
  std::size_t result = max_schema_bytes;
  /// Whether the result's descriptions, formats and bounds are shown.
  bool result_comments = true;
};

/// The shared types that a text has declared, and whether each in enough detail to write an argument from.
using DeclaredTypes = std::map<std::string, bool>;

/// Declares the tools of one text, such as a prompt or the answer to a search. A shared type that an earlier tool has
/// declared is only named, unless a result showed it in brief and an argument now needs it.
class SignatureWriter {
 public:
  /// As tool_signature.
  std::string signature(const ToolSpec& spec, TypeBudget budget = {});
  /// As describe_tool.
  std::string describe(const ToolSpec& spec);

 private:
  DeclaredTypes declared_;
};

/// The call on one line, with its required arguments: `get_order({ id, … })`.
std::string call_outline(const ToolSpec& spec);

}  // namespace toolcell::catalog
