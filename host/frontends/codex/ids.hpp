#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_set>

#include <boost/uuid/uuid.hpp>

namespace toolcell::codex {

using Uuid = boost::uuids::uuid;

/// Throws RpcError, naming `field`, unless `id` has 1 to 256 bytes.
void check_id(std::string_view field, std::string_view id);

/// Throws RpcError, naming `field`, unless `text` is a UUID with its hyphens.
Uuid parse_uuid(std::string_view field, std::string_view text);
Uuid random_uuid();
std::string to_text(const Uuid& id);

/// UUIDs with one random start that end in a count, so that it takes no memory to know which have been issued.
class UuidSeries {
 public:
  Uuid next() { return numbered(++issued_); }
  bool has_issued(const Uuid& id) const;

 private:
  Uuid numbered(std::uint64_t number) const;

  Uuid start_ = random_uuid();
  std::uint64_t issued_ = 0;
};

/// The latest 4,096 ids that were added.
class RecentIds {
 public:
  void add(const std::string& id);
  bool contains(const std::string& id) const { return ids_.contains(id); }

 private:
  std::unordered_set<std::string> ids_;
  std::deque<const std::string*> oldest_first_;
};

}  // namespace toolcell::codex
