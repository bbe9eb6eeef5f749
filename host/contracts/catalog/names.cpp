#include "catalog/names.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "base/concat.hpp"
#include "base/script_name.hpp"
#include "base/text.hpp"
#include "catalog/script_tools.hpp"

namespace toolcell::catalog {
namespace {

constexpr std::size_t max_provider_name_bytes = 64;

/// `_` and eight hex digits of FNV-1a. Stored scripts and conversations hold these names, so this must never change.
std::string hash_suffix(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
  std::string suffix = "_";
  for (int shift = 28; shift >= 0; shift -= 4) suffix += "0123456789abcdef"[(hash >> shift) & 0xF];
  return suffix;
}

bool suits_providers(char c) { return is_alphanumeric(c) || c == '_' || c == '-'; }

/// The names other than its key by which a direct call can reach a tool, whether or not it has been renamed.
std::array<std::string, 4> other_names_of(const ToolSpec& spec) {
  const std::string name_space = spec.name_space.empty() ? "" : fit_for_provider(spec.name_space);
  return {qualified_name(spec.name_space, spec.name), qualified_name(name_space, fit_for_provider(spec.name)),
          flat_provider_name(spec), fit_for_provider(unique_name(spec.name_space, spec.name))};
}

template <class Map>
const auto* value_at(const Map& map, const std::string& key) {
  const auto entry = map.find(key);
  return entry == map.end() ? nullptr : &entry->second;
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
}

std::string unique_name(std::string_view name_space, std::string_view name) {
  return script_name(qualified_name(name_space, name)) + hash_suffix(concat(name_space, '\0', name));
}

std::string fit_for_provider(std::string_view name) {
  if (!name.empty() && name.size() <= max_provider_name_bytes && std::ranges::all_of(name, suits_providers))
    return std::string(name);
  const std::string suffix = hash_suffix(name);
  std::string start = script_name(name).substr(0, max_provider_name_bytes - suffix.size());
  std::ranges::replace(start, '$', '_');
  return start + suffix;
}

std::string flat_provider_name(const ToolSpec& spec) {
  std::string declared = qualified_name(spec.name_space, spec.name);
  if (spec.script_name.empty() && fit_for_provider(declared) == declared) return declared;
  // Without its letters, a name in another alphabet could be that of a tool which is added later.
  const bool lost_letters = spec.script_name.empty() && !is_ascii(declared);
  return fit_for_provider(lost_letters ? unique_name(spec.name_space, spec.name) : name_in_scripts(spec));
}

NameTable::Claim NameTable::claim_of(const ToolSpec& spec) {
  const std::string declared = qualified_name(spec.name_space, spec.name);
  if (!spec.script_name.empty() || (!is_remote(spec) && is_ascii(declared))) return Claim::fixed;
  return script_name(declared) == declared ? Claim::exact : Claim::respelled;
}

NameTable::Added NameTable::add(const ToolSpec& spec, const NameTable& outer) {
  const std::string spelling = name_in_scripts(spec);
  Owner tool{unique_name(spec.name_space, spec.name), qualified_name(spec.name_space, spec.name), spec.name_space,
             claim_of(spec)};
  const Owner* const outer_rival = value_at(outer.owners_, spelling);
  const Owner* const rival = outer_rival != nullptr ? outer_rival : value_at(owners_, spelling);
  const bool is_repeat =
      key_by_unique_name_.contains(tool.unique_name) || outer.key_by_unique_name_.contains(tool.unique_name);
  const bool rival_stays = outer_rival != nullptr || (rival != nullptr && rival->claim == Claim::fixed);
  if (is_repeat || (tool.claim == Claim::fixed && rival_stays)) {
    throw std::invalid_argument(concat("the tools `", is_repeat ? tool.declared_name : rival->declared_name, "` and `",
                                       tool.declared_name, "` would both be tools.", spelling));
  }

  Added added;
  bool is_beaten = rival_stays || (rival != nullptr && rival->claim >= tool.claim);
  if (rival != nullptr && !rival_stays && rival->claim <= tool.claim) {
    Owner loser = std::move(owners_.extract(spelling).mapped());
    note_clash(spelling, loser);
    const std::string key = loser.unique_name;
    added.renamed = key_by_unique_name_[key] = key;
    owners_.emplace(key, std::move(loser));
  }
  for (const Clash* clash : {value_at(clashes_, spelling), value_at(outer.clashes_, spelling)})
    is_beaten = is_beaten || (clash != nullptr && clash->best_claim >= tool.claim);
  if (is_beaten) note_clash(spelling, tool);
  if (outer_rival != nullptr || (is_beaten && outer.clashes_.contains(spelling))) clashes_.at(spelling).first.clear();

  added.key = key_by_unique_name_[tool.unique_name] = is_beaten ? tool.unique_name : spelling;
  for (std::string& name : other_names_of(spec)) {
    if (name != spelling && name != tool.unique_name) unique_by_other_name_.emplace(std::move(name), tool.unique_name);
  }
  owners_.emplace(added.key, std::move(tool));
  return added;
}

void NameTable::note_clash(const std::string& spelling, const Owner& loser) {
  Clash& clash = clashes_.try_emplace(spelling, Clash{loser.claim, loser.name_space, loser.unique_name}).first->second;
  clash.best_claim = std::max(clash.best_claim, loser.claim);
  // A name that belongs to a tool with a better claim must not lead elsewhere once that tool is removed.
  if (clash.name_space != loser.name_space || owners_.contains(spelling)) clash.first.clear();
}

void NameTable::remove(const ToolSpec& spec) {
  const std::string unique = unique_name(spec.name_space, spec.name);
  const auto key = key_by_unique_name_.extract(unique);
  if (!key) return;
  owners_.erase(key.mapped());
  if (const auto clash = clashes_.find(key.mapped()); clash != clashes_.end()) clash->second.first.clear();
  for (const std::string& name : other_names_of(spec)) {
    const std::string* owner = value_at(unique_by_other_name_, name);
    if (owner != nullptr && *owner == unique) unique_by_other_name_.erase(name);
  }
}

const std::string* NameTable::find_key(const std::string& key) const {
  if (const Owner* owner = value_at(owners_, key)) return &owner->unique_name;
  const Clash* clash = value_at(clashes_, key);
  const auto entry = key_by_unique_name_.find(clash != nullptr ? clash->first : key);
  return entry == key_by_unique_name_.end() ? nullptr : &entry->first;
}

const std::string* NameTable::find_other_name(const std::string& name) const {
  const std::string* unique = value_at(unique_by_other_name_, name);
  return unique != nullptr && key_by_unique_name_.contains(*unique) ? unique : nullptr;
}

}  // namespace toolcell::catalog
