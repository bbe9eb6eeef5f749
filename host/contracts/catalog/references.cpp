#include "catalog/references.hpp"

#include <string>
#include <string_view>
#include <vector>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "schema/reference.hpp"

namespace toolcell::catalog {
namespace {

class Resolver {
 public:
  struct Site {
    const Json* schema;
    /// That of the nearest schema around it with an `$id`.
    const std::string* document;
  };

  explicit Resolver(const Json& root) { scan(root, by_uri_.emplace("", &root).first->first); }

  const std::vector<Site>& sites() const { return sites_; }

  const Json* resolve(const Site& site) {
    const auto [document, fragment] = schema::resolve(*site.document, text_field(*site.schema, "$ref"));
    if (!fragment.empty() && !fragment.starts_with('/')) return named(concat(document, '#', fragment));
    const Json* const root = named(document);
    return root == nullptr ? nullptr : pointers_.follow(*root, fragment);
  }

 private:
  void scan(const Json& value, const std::string& outer) {
    if (!value.is_structured()) return;
    const std::string* document = &outer;
    std::string anchor(text_field(value, "$anchor"));
    if (const std::string_view id = text_field(value, "$id"); !id.empty()) {
      schema::Reference name = schema::resolve(outer, id);
      document = &by_uri_.emplace(std::move(name.document), &value).first->first;
      if (!name.fragment.empty()) anchor = std::move(name.fragment);
    }
    if (!anchor.empty()) by_uri_.emplace(concat(*document, '#', anchor), &value);
    if (field(value, "$ref").is_string()) sites_.push_back({&value, document});
    for (const Json& child : value) scan(child, *document);
  }

  const Json* named(const std::string& uri) const {
    const auto found = by_uri_.find(uri);
    return found == by_uri_.end() ? nullptr : found->second;
  }

  std::vector<Site> sites_;
  std::unordered_map<std::string, const Json*> by_uri_;
  schema::PointerFollower pointers_;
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
