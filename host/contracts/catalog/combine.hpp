#pragma once

// Larger types from smaller ones.

#include <string_view>
#include <vector>

#include "catalog/type.hpp"

namespace toolcell::catalog {

Type labelled(std::string_view label, Type type);
Type array_of(Type element);
/// The open end of a tuple.
Type rest_of(Type element);
/// Of no members, it is `unknown`.
Type union_of(std::vector<Type> members);
Type or_null(Type type);
/// The notes of the parts become those of the whole.
Type intersection_of(std::vector<Type> parts);

bool admits_anything(const Type& type);

/// TypeScript refuses an alias that reaches itself without passing through an object or array, as in `type A = A | B`.
/// This makes the name that closes such a cycle `unknown`. The label of each alias is its name.
void break_bare_cycles(std::vector<Type>& aliases);

}  // namespace toolcell::catalog
