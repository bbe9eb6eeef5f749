#pragma once

// A tool has several names: the one that was declared, its key in a script's `tools`, and the one that a provider is
// given. Spelling loses information, since `a-b` and `a.b` are both `a_b` to a script.

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include <toolcell/tool_spec.hpp>

namespace toolcell::catalog {

/// Whether a server or an API's document declared the tool, so that the harness cannot correct its name or schemas.
inline bool is_remote(const ToolSpec& spec) { return spec.remote || spec.returns_mcp_result; }

bool is_ascii(std::string_view text);

/// The declared name as scripts spell it, followed by a hash of the declared namespace and name. No two tools share it.
std::string unique_name(std::string_view name_space, std::string_view name);

/// `name` if providers accept it, which means that it matches `^[a-zA-Z0-9_-]{1,64}$`. Otherwise a name that does,
/// which ends in a hash of `name`.
std::string fit_for_provider(std::string_view name);

/// The name under which a tool is declared in a format that has no namespaces.
std::string flat_provider_name(const ToolSpec& spec);

/// Gives each tool of a set its key in `tools`, and finds it again by any of its names. The keys do not depend on the
/// order in which the tools were added.
///
/// Tools that scripts would spell alike get their unique names as keys. One of them keeps the plain spelling if it has
/// the best claim: first a tool that cannot be renamed, then one whose declared name is exactly that spelling.
class NameTable {
 public:
  struct Added {
    std::string key{};
    /// The unique name of a tool that has just lost the plain spelling. That name is its key from now on.
    std::optional<std::string> renamed{};
  };

  /// Throws std::invalid_argument for a tool that is declared twice, and for two tools that are spelled alike if
  /// neither can be renamed. The tools of `outer` count too, but keep their keys.
  Added add(const ToolSpec& spec, const NameTable& outer);
  void remove(const ToolSpec& spec);

  /// The unique name of the tool that a script reaches as `tools.<key>`, or null.
  const std::string* find_key(const std::string& key) const;
  /// The unique name of the tool that was declared, or given to a provider, as `name`. Null if there is none, or if
  /// `name` is simply its key.
  const std::string* find_other_name(const std::string& name) const;

 private:
  enum class Claim { respelled, exact, fixed };
  struct Owner {
    std::string unique_name;
    std::string declared_name;
    std::string name_space;
    Claim claim;
  };
  /// A spelling that some tools have lost.
  struct Clash {
    Claim best_claim;
    std::string name_space;
    /// The first of these tools, which the spelling still reaches while no tool owns it. Empty if they are from several
    /// namespaces, since which one came first is then chance.
    std::string first;
  };

  static Claim claim_of(const ToolSpec& spec);
  void note_clash(const std::string& spelling, const Owner& loser);

  /// By key.
  std::unordered_map<std::string, Owner> owners_;
  std::unordered_map<std::string, Clash> clashes_;
  std::unordered_map<std::string, std::string> key_by_unique_name_;
  std::unordered_map<std::string, std::string> unique_by_other_name_;
};

}  // namespace toolcell::catalog
