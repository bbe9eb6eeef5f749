#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <system_error>
#include <unordered_map>
#include <utility>

namespace toolcell::cells {

/// An id that no other call has had in this process, and that another process is unlikely to make.
std::string new_call_id();

/// Why `call_id` is not among the pending calls. The id itself tells, so nothing is remembered of calls that have
/// ended.
std::error_code why_not_pending(const std::string& call_id);

/// The calls that wait for an answer. Whoever takes a call out is the one who ends it, so that an answer and a
/// cancellation may race. May be used from any thread.
template <class Call>
class PendingCalls {
 public:
  void add(std::string call_id, Call call) {
    const std::scoped_lock lock(mutex_);
    calls_.emplace(std::move(call_id), std::move(call));
  }

  std::optional<Call> find(const std::string& call_id) const {
    const std::scoped_lock lock(mutex_);
    const auto entry = calls_.find(call_id);
    return entry == calls_.end() ? std::nullopt : std::optional(entry->second);
  }

  std::optional<Call> take(const std::string& call_id) {
    const std::scoped_lock lock(mutex_);
    auto entry = calls_.extract(call_id);
    return entry.empty() ? std::nullopt : std::optional(std::move(entry.mapped()));
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::string, Call> calls_;
};

}  // namespace toolcell::cells
