#include "catalog/combine.hpp"

#include <algorithm>
#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace toolcell::catalog {
namespace {

using Kind = Type::Kind;

Type combined(Kind kind, std::vector<Type> parts) {
  if (parts.size() <= 1) return parts.empty() ? Type() : std::move(parts[0]);
  return compound(kind, std::move(parts));
}

void forget_name(Type& type) {
  type.kind = Kind::atom;
  type.text = "unknown";
}

void forget_names_in_lists(Type& type, bool in_list) {
  if (type.kind == Kind::object) return;
  if (type.kind == Kind::name && in_list) forget_name(type);
  for (Type& part : type.parts)
    forget_names_in_lists(part, in_list || type.kind == Kind::array || type.kind == Kind::tuple);
}

class CycleBreaker {
 public:
  void run(std::vector<Type>& aliases) {
    for (Type& alias : aliases) unvisited_.emplace(alias.label, &alias);
    for (const Type& alias : aliases) enter(alias.label);
  }

 private:
  void enter(const std::string& name) {
    const auto alias = unvisited_.extract(name);
    if (!alias) return;
    open_.insert(name);
    visit(*alias.mapped());
    open_.erase(name);
  }

  void visit(Type& type) {
    if (type.kind == Kind::name && open_.contains(type.text)) forget_name(type);
    if (type.kind == Kind::name) enter(type.text);
    if (type.kind == Kind::any_of || type.kind == Kind::all_of)
      for (Type& part : type.parts) visit(part);
  }

  std::unordered_map<std::string, Type*> unvisited_;
  std::unordered_set<std::string> open_;
};

}  // namespace

Type labelled(std::string_view label, Type type) {
  type.label = label;
  return type;
}

Type array_of(Type element) {
  std::vector<Type> parts;
  parts.push_back(std::move(element));
  return compound(Kind::array, std::move(parts));
}

Type rest_of(Type element) {
  // TypeScript resolves a list within a rest at once, so an alias there may close a cycle that it refuses.
  forget_names_in_lists(element, false);
  return labelled(rest_label, array_of(std::move(element)));
}

Type union_of(std::vector<Type> members) {
  const auto is_never = [](const Type& member) { return member.kind == Kind::atom && member.text == "never"; };
  if (!std::ranges::all_of(members, is_never)) std::erase_if(members, is_never);
  Type type = combined(Kind::any_of, std::move(members));
  // The notes on the T in `T | null` describe the whole union.
  if (type.kind == Kind::any_of && type.parts.size() == 2 && type.parts[1].text == "null")
    type.add_note(std::exchange(type.parts[0].notes, ""));
  return type;
}

Type or_null(Type type) {
  const auto is_null = [](const Type& member) { return member.kind == Kind::atom && member.text == "null"; };
  if (admits_anything(type) || is_null(type)) return type;
  if (type.kind == Kind::any_of && std::ranges::any_of(type.parts, is_null)) return type;
  std::vector<Type> members;
  members.push_back(std::move(type));
  members.push_back(atom("null"));
  return union_of(std::move(members));
}

Type intersection_of(std::vector<Type> parts) {
  Type combined_notes;
  for (Type& part : parts) combined_notes.add_note(std::exchange(part.notes, ""));
  std::erase_if(parts, std::mem_fn(&Type::is_unknown));
  Type type = combined(Kind::all_of, std::move(parts));
  type.notes = std::move(combined_notes.notes);
  return type;
}

bool admits_anything(const Type& type) {
  return type.is_unknown() || (type.kind == Kind::any_of && std::ranges::any_of(type.parts, admits_anything));
}

void break_bare_cycles(std::vector<Type>& aliases) { CycleBreaker().run(aliases); }

}  // namespace toolcell::catalog
