#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "base/text.hpp"

namespace toolcell::schema {

/// Calls `visit` with each schema object directly inside `schema`, which need not be valid. Data that only looks like a
/// schema, as in `default` or `enum`, is not visited. `Value` is Json or const Json.
template <class Value>
void for_each_subschema(Value& schema, const auto& visit) {
  constexpr std::string_view with_one_or_a_list =
      " items additionalProperties anyOf oneOf allOf prefixItems additionalItems not if then else contains"
      " propertyNames unevaluatedItems unevaluatedProperties ";
  constexpr std::string_view with_a_map =
      " properties patternProperties $defs definitions dependentSchemas dependencies ";
  using Members = std::conditional_t<std::is_const_v<Value>, const Json::object_t, Json::object_t>;
  if (!schema.is_object()) return;
  for (auto& [keyword, value] : schema.template get_ref<Members&>()) {
    if (!value.is_structured()) continue;
    const bool is_map = value.is_object() && is_in(with_a_map, keyword);
    if (!is_map && !is_in(with_one_or_a_list, keyword)) continue;
    if (!is_map && value.is_object()) {
      visit(value);
      continue;
    }
    for (Value& member : value) {
      if (member.is_object()) visit(member);
    }
  }
}

}  // namespace toolcell::schema
