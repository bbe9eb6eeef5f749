#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "items/caps.hpp"

namespace toolcell::responses {

/// The latest `max_remembered_ids` ids, each with a value. Only a 64-bit hash of an id is kept, however long it is.
template <class Value = std::monostate>
class RecentIds {
 public:
  /// Adds the id if it is new, and returns its value.
  Value& remember(std::string_view id) {
    const auto [entry, is_new] = values_.try_emplace(hash_of(id));
    if (is_new) oldest_first_.push_back(entry->first);
    if (oldest_first_.size() > max_remembered_ids) {
      values_.erase(oldest_first_.front());
      oldest_first_.pop_front();
    }
    return entry->second;
  }

  void forget(std::string_view id) {
    if (values_.erase(hash_of(id)) > 0) std::erase(oldest_first_, hash_of(id));
  }

  bool contains(std::string_view id) const { return values_.contains(hash_of(id)); }

  /// Null if the id is not remembered.
  const Value* find(std::string_view id) const {
    const auto entry = values_.find(hash_of(id));
    return entry == values_.end() ? nullptr : &entry->second;
  }

 private:
  static std::size_t hash_of(std::string_view id) { return std::hash<std::string_view>()(id); }

  std::unordered_map<std::size_t, Value> values_;
  std::deque<std::size_t> oldest_first_;
};

}  // namespace toolcell::responses
