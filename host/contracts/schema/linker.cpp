#include "schema/linker.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/concat.hpp"

namespace toolcell::schema {
namespace {

/// The schemas that a node applies to the very value that it is given. Some may be null.
std::vector<const Node*> applied_in_place(const Node& node) {
  std::vector<const Node*> applied;
  for (const Keyword& keyword : node.keywords) {
    if (const auto* also = std::get_if<Also>(&keyword); also != nullptr && also->dynamic_anchor.empty())
      applied.push_back(also->schema);
    if (const auto* negation = std::get_if<Not>(&keyword)) applied.push_back(negation->schema);
    if (const auto* dependent = std::get_if<DependentSchema>(&keyword)) applied.push_back(dependent->schema);
    if (const auto* choice = std::get_if<Conditional>(&keyword))
      applied.insert(applied.end(), {choice->condition, choice->then, choice->otherwise});
    if (const auto* any = std::get_if<Alternatives>(&keyword))
      applied.insert(applied.end(), any->branches.begin(), any->branches.end());
  }
  return applied;
}

/// Keeps the recursion of everything that follows references within bounds.
constexpr std::size_t max_chain = 200;

class LoopFinder {
 public:
  /// The length of the longest chain of schemas from `node`, or more than max_chain if there is a loop.
  std::size_t chain_from(const Node* node, std::size_t depth = 0) {
    if (node == nullptr) return 0;
    if (const auto known = lengths_.find(node); known != lengths_.end()) return known->second;
    std::size_t longest = depth > max_chain ? max_chain : 0;
    for (const Node* next : applied_in_place(*node)) {
      if (longest < max_chain) longest = std::max(longest, chain_from(next, depth + 1));
    }
    return lengths_[node] = longest + 1;
  }

 private:
  std::unordered_map<const Node*, std::size_t> lengths_;
};

}  // namespace

void refuse(std::string_view path, std::string_view problem) {
  throw std::invalid_argument(concat("invalid schema at ", path, ": ", problem));
}

Scope& Linker::add_scope(Scope scope) {
  if (scopes_.contains(scope.uri)) refuse(scope.path, concat("the $id ", show_name(scope.uri), " is used twice"));
  scope.resource = &graph_->resources.emplace_back();
  Scope& added = scopes_[scope.uri];
  return added = std::move(scope);
}

void Linker::add_reference(Node& node, const Scope& scope, const std::string& uri, bool is_dynamic, std::string path) {
  uses_.push_back({&node, node.keywords.size(), resolve(scope.uri, uri), is_dynamic, std::move(path)});
  node.keywords.emplace_back(Also{});
}

void Linker::link(const Compile& compile) {
  // Compiling a target may add more.
  for (std::size_t linked = 0; linked < uses_.size();) link(Use(uses_[linked++]), compile);
  refuse_loops();
}

void Linker::link(const Use& use, const Compile& compile) {
  Keyword& keyword = use.node->keywords[use.keyword];
  const auto& [document, fragment] = use.target;
  const auto found = scopes_.find(document);
  if (found == scopes_.end()) {
    graph_->warnings.push_back(concat(use.path, ": the remote reference to ", show_name(document), " is not followed"));
    keyword = Skipped{};
    return;
  }
  Scope& scope = found->second;
  Also also;
  if (const auto anchor = scope.anchors.find(fragment); anchor != scope.anchors.end()) {
    also.schema = anchor->second;
  } else if (const Json* source = pointers_.follow(*scope.source, fragment)) {
    also.schema = compile(*source, scope, scope.path + fragment);
  } else {
    refuse(use.path, concat("there is nothing at ", show_name(concat(document, '#', fragment))));
  }
  if (use.is_dynamic && scope.resource->dynamic_anchors.contains(fragment)) {
    also.dynamic_anchor = fragment;
    graph_->has_dynamic_references = true;
  }
  keyword = std::move(also);
}

void Linker::refuse_loops() const {
  LoopFinder finder;
  for (const Use& use : uses_) {
    if (finder.chain_from(use.node) > max_chain)
      refuse(use.path,
             concat("references loop, or chain more than ", max_chain, " schemas, without entering the value"));
  }
}

}  // namespace toolcell::schema
