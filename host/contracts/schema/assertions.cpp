// The keywords that look at a value and at no subschema.

#include <algorithm>
#include <unordered_map>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "schema/checker.hpp"

namespace toolcell::schema {
namespace {

/// It holds every 64-bit integer and every double exactly.
long double exactly(const Json& number) {
  if (number.is_number_float()) return number.get<double>();
  if (number.is_number_unsigned()) return static_cast<long double>(number.get<std::uint64_t>());
  return static_cast<long double>(number.get<std::int64_t>());
}

std::string counted(std::size_t count, Json::value_t of) {
  if (of == Json::value_t::object) return concat(count, count == 1 ? " property" : " properties");
  return concat(count, of == Json::value_t::array ? " item" : " character", count == 1 ? "" : "s");
}

/// What a missing property should hold, in brackets, if that is quickly said.
std::string hint_for(const Node& node, const std::string& name) {
  const auto* members = node.find<Members>();
  const auto* property = members != nullptr ? members->find(name) : nullptr;
  if (property == nullptr) return "";
  if (const auto* choice = property->schema->find<Choice>()) return concat(" (", list_of(choice->shown, "or"), ")");
  const auto* type = property->schema->find<Type>();
  return type != nullptr ? concat(" (", list_of(type_names(type->allowed), "or"), ")") : "";
}

}  // namespace

bool Checker::apply(const Never&, const Subject& subject) {
  return fail([&] { return concat("expected nothing here, got ", show(subject.value)); });
}

bool Checker::apply(const Type& type, const Subject& subject) {
  return (types_of(subject.value) & type.allowed) != 0 || fail([&] {
           const auto* choice = subject.node.find<Choice>();
           const bool is_choice = choice != nullptr && (choice->types & types_of(subject.value)) == 0;
           return concat("expected ", list_of(is_choice ? choice->shown : type_names(type.allowed), "or"), ", got ",
                         show(subject.value));
         });
}

bool Checker::apply(const Choice& choice, const Subject& subject) {
  if ((types_of(subject.value) & choice.types) != 0) {
    const std::string text = canonical(subject.value);
    charge(text.size() / 8);
    if (choice.canonical_values.contains(text)) return true;
  }
  if (choice.shown.empty()) return apply(Never{}, subject);
  return fail([&] { return concat("expected ", list_of(choice.shown, "or"), ", got ", show(subject.value)); });
}

bool Checker::apply(const Bound& bound, const Subject& subject) {
  if (!subject.value.is_number()) return true;
  const long double number = exactly(subject.value);
  const long double limit = exactly(bound.limit);
  if ((bound.is_upper ? number < limit : number > limit) || (number == limit && !bound.is_exclusive)) return true;
  return fail([&] {
    return concat("expected a number ", bound.is_upper ? '<' : '>', bound.is_exclusive ? " " : "= ", show(bound.limit),
                  ", got ", show(subject.value));
  });
}

bool Checker::apply(const MultipleOf& multiple, const Subject& subject) {
  return !subject.value.is_number() || is_multiple(subject.value, multiple.divisor) ||
         fail([&] { return concat("expected a multiple of ", show(multiple.divisor), ", got ", show(subject.value)); });
}

bool Checker::apply(const Size& size, const Subject& subject) {
  if (subject.value.type() != size.of) return true;
  std::size_t count = subject.value.size();
  if (subject.value.is_string()) {
    const auto& text = subject.value.get_ref<const std::string&>();
    charge(text.size() / 16);
    count = count_characters(text);
  }
  return (size.is_upper ? count <= size.limit : count >= size.limit) || fail([&] {
           return concat("expected at ", size.is_upper ? "most " : "least ", counted(size.limit, size.of), ", got ",
                         count);
         });
}

bool Checker::apply(const Pattern& pattern, const Subject& subject) {
  return !subject.value.is_string() || search(pattern, subject.value.get_ref<const std::string&>()) || fail([&] {
    return concat("expected a string matching /", abridged(pattern.source(), 300), "/, got ", show(subject.value));
  });
}

bool Checker::apply(const UniqueItems&, const Subject& subject) {
  if (!subject.value.is_array()) return true;
  std::unordered_map<std::string, std::size_t> seen;
  charge(4 * subject.value.size());
  seen.reserve(subject.value.size());
  for (std::size_t i = 0; i < subject.value.size(); ++i) {
    const auto entry = seen.emplace(canonical(subject.value[i]), i);
    charge(entry.first->first.size() / 8);
    if (!entry.second)
      return fail([&] {
        return concat("expected unique items, got ", show(subject.value[i]), " at both [", entry.first->second,
                      "] and [", i, "]");
      });
  }
  return true;
}

bool Checker::apply(const Required& required, const Subject& subject) {
  if (!subject.value.is_object()) return true;
  charge(subject.value.size() / 16);
  if (required.trigger && !subject.value.contains(*required.trigger)) return true;
  charge(subject.value.size() + required.names.size());
  const MemberIndex members(subject.value);
  std::vector<std::string> missing;
  for (const std::string& name : required.names) {
    if (members.find(name) != nullptr) continue;
    if (!explaining()) return false;
    missing.push_back(show_name(name) + hint_for(subject.node, name));
  }
  return missing.empty() || fail([&] {
           return concat("missing required ", missing.size() == 1 ? "property " : "properties ",
                         list_of(missing, "and"),
                         required.trigger ? concat(", since ", show_name(*required.trigger), " is given") : "");
         });
}

}  // namespace toolcell::schema
