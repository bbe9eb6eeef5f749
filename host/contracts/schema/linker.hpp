#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "schema/graph.hpp"
#include "schema/reference.hpp"

namespace toolcell::schema {

/// `unnamed` is 2020-12 that also accepts the forms of earlier drafts.
enum class Dialect { unnamed, draft_7, draft_2020 };

/// What the subschemas of one resource share while they are compiled.
struct Scope {
  std::string uri{};
  const Json* source = nullptr;
  /// Where that is in the whole schema.
  std::string path{};
  Dialect dialect = Dialect::unnamed;
  Resource* resource = nullptr;
  std::unordered_map<std::string, const Node*> anchors{};
};

/// Throws the error for an invalid schema.
[[noreturn]] void refuse(std::string_view path, std::string_view problem);

/// Gathers the names that a schema defines and uses, and joins them up once all are known.
class Linker {
 public:
  using Compile = std::function<const Node*(const Json& source, Scope& scope, const std::string& path)>;

  explicit Linker(Graph& graph) : graph_(&graph) {}

  Scope& add_scope(Scope scope);

  /// Gives `node` a keyword that link() will complete.
  void add_reference(Node& node, const Scope& scope, const std::string& uri, bool is_dynamic, std::string path);

  /// `compile` gives the node for a place that a JSON Pointer leads to, which may be under a keyword unknown to us.
  void link(const Compile& compile);

 private:
  struct Use {
    Node* node;
    std::size_t keyword;
    Reference target;
    bool is_dynamic;
    std::string path;
  };

  void link(const Use& use, const Compile& compile);
  void refuse_loops() const;

  Graph* graph_;
  std::map<std::string, Scope> scopes_;
  std::vector<Use> uses_;
  PointerFollower pointers_;
};

}  // namespace toolcell::schema
