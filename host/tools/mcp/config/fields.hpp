#pragma once

// Taking fields out of an entry. Errors are std::invalid_argument, and never show a value, which may be a credential.

#include <chrono>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "catalog/entry.hpp"

namespace toolcell::mcp::config {

using catalog::Entry;
using Warnings = std::vector<std::string>;

/// An entry that is well-formed, but of no use here.
struct Unusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Splits a text at white space, such as one of the lists in spellings.hpp.
std::vector<std::string> words_in(std::string_view list);
/// The first of the spellings that the entry has, or else the first of all.
std::string spelling_in(const Entry& entry, std::string_view spellings);

/// A string, or a number or boolean as text. `name` is the field that it comes from.
std::string as_text(const Json& value, const Entry& entry, std::string_view name);
/// Empty if the field is absent.
std::string take_any_text(Entry& entry, std::string_view spellings);
std::vector<std::string> take_words(Entry& entry, std::string_view name);
/// Merges the objects of all the spellings. The earlier wins.
std::map<std::string, std::string> take_pairs(Entry& entry, std::string_view spellings);
/// Sets `target` if the entry has the field, which is a number of `unit`s.
void take_time(Entry& entry, std::chrono::milliseconds unit, std::string_view name, std::chrono::milliseconds& target);

/// People whose JSON cannot have comments write them as members.
bool is_comment(std::string_view name);
/// Whether a setting has a value that could have any effect.
bool is_set(const Json& value);
/// Takes the fields that are left. Refuses a misspelt restriction, and warns of each other field that may matter.
void take_other_fields(Entry& entry, Warnings& warnings);

}  // namespace toolcell::mcp::config
