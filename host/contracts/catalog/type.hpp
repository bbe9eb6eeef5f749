#pragma once

// TypeScript types as trees, which can be measured and pruned before they are printed.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace toolcell::catalog {

struct Type {
  enum class Kind {
    /// A keyword or literal, in `text`.
    atom,
    /// The name of an alias, in `text`.
    name,
    any_of,
    all_of,
    array,
    tuple,
    object,
  };

  Kind kind = Kind::atom;
  std::string text = "unknown";
  std::vector<Type> parts{};
  /// What stands before it as a part: `key?: ` or `index_label` in an object, `rest_label` in a tuple.
  std::string label{};
  /// What the type cannot say. It is printed as a comment, and may hold any text.
  std::string notes{};

  bool is_unknown() const { return kind == Kind::atom && text == "unknown"; }
  void add_note(std::string_view note);
};

inline constexpr std::string_view index_label = "[key: string]: ";
inline constexpr std::string_view rest_label = "...";

inline Type atom(std::string text) { return {.text = std::move(text)}; }
inline Type compound(Type::Kind kind, std::vector<Type> parts) { return {kind, "", std::move(parts)}; }

/// The type, after its notes.
std::string print(const Type& type);

/// Each line of `text` as a `//` comment.
std::string line_comments(std::string_view text, std::string_view indent);

/// `text` as a `/** */` comment on lines of its own, which is the form that editors show.
std::string doc_comment(std::string_view text, std::string_view indent);

/// About as many bytes as print gives.
std::size_t size_of(const Type& type);

/// Makes `types` fit in about `budget` bytes together. Small parts stay whole, and the large ones share what is left.
/// A type only ever gets wider, so no valid value becomes a type error.
void shrink(std::span<Type> types, std::size_t budget);

}  // namespace toolcell::catalog
