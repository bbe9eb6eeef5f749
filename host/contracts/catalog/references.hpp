#pragma once

#include <cstddef>
#include <unordered_map>

#include <toolcell/json.hpp>

namespace toolcell::catalog {

/// Where each `$ref` of a schema leads: by pointer, `$anchor` or `$id`, and never outside it. The schema must outlive
/// it.
class References {
 public:
  explicit References(const Json& root);

  /// What the `$ref` of `schema` names, or null if there is no such thing.
  const Json* target_of(const Json& schema) const;
  bool is_shared(const Json& target) const;

 private:
  std::unordered_map<const Json*, const Json*> targets_;
  std::unordered_map<const Json*, std::size_t> uses_;
};

}  // namespace toolcell::catalog
