#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "async/clock.hpp"
#include "base/random.hpp"

namespace toolcell::mcp_server {

/// What the server keeps between requests, under names that cannot be guessed.
template <class Value>
class HandleTable {
 public:
  using Pointer = std::shared_ptr<Value>;

  /// Each handle starts with `prefix`.
  explicit HandleTable(std::size_t capacity, std::string prefix = {})
      : capacity_(capacity), prefix_(std::move(prefix)) {}

  bool empty() const { return entries_.empty(); }
  bool full() const { return entries_.size() >= capacity_; }

  /// There must be room.
  std::string add(Pointer value) {
    std::string handle = prefix_ + random_hex(32);
    entries_.emplace(handle, std::make_shared<Entry>(Entry{std::move(value)}));
    return handle;
  }

  /// The value, or null. It is in use, and so not idle, for as long as a copy of the result lives.
  Pointer use(const std::string& handle) {
    const auto found = entries_.find(handle);
    if (found == entries_.end()) return nullptr;
    const std::shared_ptr<Entry>& entry = found->second;
    return Pointer(entry->value.get(), [entry](Value*) { entry->idle_since = Clock::now(); });
  }

  /// A value that fits, or null. That does not count as a use.
  Pointer find_if(const auto& fits) const {
    for (const auto& [handle, entry] : entries_) {
      if (fits(*entry->value)) return entry->value;
    }
    return nullptr;
  }

  void remove(const std::string& handle) { entries_.erase(handle); }

  /// If the table is full, removes the value that has been idle longest of those that `can_go`. Returns whether there
  /// is room.
  bool make_room(auto can_go) {
    if (!full()) return true;
    auto oldest = entries_.end();
    Time oldest_time = Time::max();
    for (auto each = entries_.begin(); each != entries_.end(); ++each) {
      if (!is_idle_since(each->second, oldest_time) || !can_go(*each->second->value)) continue;
      oldest = each;
      oldest_time = each->second->idle_since;
    }
    if (oldest != entries_.end()) entries_.erase(oldest);
    return !full();
  }

  /// Removes and returns the values that nobody has used after `time`.
  std::vector<Pointer> take_idle_since(Time time) {
    return take_if([time](const std::shared_ptr<Entry>& entry) { return is_idle_since(entry, time); });
  }

  std::vector<Pointer> take_all() {
    return take_if([](const std::shared_ptr<Entry>&) { return true; });
  }

 private:
  struct Entry {
    Pointer value;
    Time idle_since = Clock::now();
  };

  /// Each use holds a share of the entry.
  static bool is_idle_since(const std::shared_ptr<Entry>& entry, Time time) {
    return entry.use_count() == 1 && entry->idle_since <= time;
  }

  std::vector<Pointer> take_if(auto wanted) {
    std::vector<Pointer> taken;
    std::erase_if(entries_, [&](const auto& each) {
      if (!wanted(each.second)) return false;
      taken.push_back(each.second->value);
      return true;
    });
    return taken;
  }

  std::size_t capacity_;
  std::string prefix_;
  std::unordered_map<std::string, std::shared_ptr<Entry>> entries_;
};

}  // namespace toolcell::mcp_server
