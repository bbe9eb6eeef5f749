#include "catalog/references.hpp"

#include <string>
#include <string_view>
#include <vector>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "catalog/text.hpp"

namespace toolcell::catalog {
namespace {

class Resolver {
 public:
  struct Site {
    const Json* schema;
    /// The nearest schema around it with an `$id`, which is where its pointers start.
    const Json* base;
  };

  explicit Resolver(const Json& root) { scan(root, &root); }

  const std::vector<Site>& sites() const { return sites_; }

  const Json* resolve(const Site& site) {
    const std::string ref = percent_decoded(text_field(*site.schema, "$ref"));
    if (const Json* whole = named(ref)) return whole;
    const std::size_t hash = ref.find('#');
    if (hash == std::string::npos) return nullptr;
    return follow(hash == 0 ? site.base : named(ref.substr(0, hash)), std::string_view(ref).substr(hash + 1));
  }

 private:
  void scan(const Json& value, const Json* base) {
    if (!value.is_structured()) return;
    if (const std::string_view id = text_field(value, "$id"); !id.empty()) {
      by_name_.emplace(id, &value);
      if (!id.starts_with('#')) base = &value;
    }
    if (const auto anchor = text_field(value, "$anchor"); !anchor.empty())
      by_name_.emplace(concat('#', anchor), &value);
    if (field(value, "$ref").is_string()) sites_.push_back({&value, base});
    for (const Json& child : value) scan(child, base);
  }

  const Json* named(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  const Json* follow(const Json* value, std::string_view pointer) {
    while (value && pointer.starts_with('/')) {
      const std::string_view step = pointer.substr(1, pointer.find('/', 1) - 1);
      value = child(*value, replaced(replaced(step, "~1", "/"), "~0", "~"));
      pointer.remove_prefix(1 + step.size());
    }
    return pointer.empty() ? value : nullptr;
  }

  /// Json's own look-up is linear, which is too slow for thousands of references into one `$defs`.
  const Json* child(const Json& parent, const std::string& key) {
    const auto [children, is_new] = children_.try_emplace(&parent);
    if (is_new && parent.is_structured())
      for (const auto& item : parent.items()) children->second.emplace(item.key(), &item.value());
    const auto found = children->second.find(key);
    return found == children->second.end() ? nullptr : found->second;
  }

  using ByName = std::unordered_map<std::string, const Json*>;
  std::vector<Site> sites_;
  ByName by_name_;
  std::unordered_map<const Json*, ByName> children_;
};

}  // namespace

References::References(const Json& root) {
  Resolver resolver(root);
  for (const Resolver::Site& site : resolver.sites()) {
    const Json* target = resolver.resolve(site);
    targets_.emplace(site.schema, target);
    ++uses_[target];
  }
}

const Json* References::target_of(const Json& schema) const {
  const auto found = targets_.find(&schema);
  return found == targets_.end() ? nullptr : found->second;
}

bool References::is_shared(const Json& target) const {
  const auto found = uses_.find(&target);
  return found != uses_.end() && found->second > 1;
}

}  // namespace toolcell::catalog
