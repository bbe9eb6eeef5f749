#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <queue>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cells/call_outcome.hpp"

namespace toolcell::cells {

/// A call that has ended.
struct KeptCall {
  std::string tool{};
  /// JSON. Empty if there were none, or they were long.
  std::string arguments{};
  CallOutcome outcome = CallOutcome::succeeded;
  std::string error{};
  /// Its result, or its error's details, as the harness gave them. May be empty, or fail to be JSON.
  std::string value{};
  /// The value was too large to keep, and this is only its start.
  bool truncated = false;
};

/// What a session's latest scripts received and what a budget cut from their output, so that a script which is mended
/// need not repeat a call. Scripts read it with `load`, under keys that start with `@` and the cell's id.
///
/// When it is full, the oldest script loses its entries first, and of those the largest first: a receipt outlasts the
/// large download that followed it. Used on the runtime's strand.
class KeptResults {
 public:
  explicit KeptResults(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  void keep_call(const std::string& cell_id, std::uint64_t number, KeptCall call);
  /// Returns the text's key, or nothing if it is too large to keep.
  std::optional<std::string> keep_output(const std::string& cell_id, std::string text);
  /// For notes alone: scripts cannot load it.
  void keep_source(const std::string& cell_id, std::string source);

  /// The JSON under a key, if there is any. Throws std::length_error as soon as it has more than `max_bytes`.
  std::optional<std::string> load(std::string_view key, std::size_t max_bytes) const;
  /// Whether `key` has the form of these keys.
  static bool is_key(std::string_view key);

  /// Null if the call is not kept.
  const KeptCall* find_call(std::string_view cell_id, std::uint64_t number) const;
  /// How many of a script's calls have lost their value, or are not kept at all.
  std::size_t calls_lost(std::string_view cell_id) const;
  bool has_calls(std::string_view cell_id) const;

  struct Source {
    std::string_view cell_id{};
    std::string_view text{};
  };
  /// Newest first.
  std::vector<Source> sources() const;

 private:
  enum class Kind : std::uint8_t { call, output, source };
  using EntryId = std::pair<Kind, std::uint64_t>;
  /// An output or a source has only a `value`, which is plain text.
  using Entry = KeptCall;

  struct EntrySize {
    std::size_t bytes = 0;
    EntryId id{};

    /// The greatest is the largest, and of equals the oldest.
    bool operator<(const EntrySize& other) const { return std::pair(bytes, other.id) < std::pair(other.bytes, id); }
  };

  struct Script {
    std::string cell_id{};
    std::map<EntryId, Entry> entries{};
    std::priority_queue<EntrySize> sizes{};
    std::uint64_t last_call = 0;
    std::uint64_t outputs = 0;
    std::size_t calls_lost = 0;
  };

  /// Makes the script the newest, adding it if need be.
  Script& touch(const std::string& cell_id);
  const Script* find_script(std::string_view cell_id) const;
  const Entry* find(std::string_view cell_id, EntryId id) const;
  void add(Script& script, EntryId id, Entry entry);
  void drop_largest(Script& script);
  static std::string list_calls(const Script& script, std::size_t max_bytes);

  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  /// Newest first.
  std::list<Script> scripts_;
};

/// The expression with which a script reads what is kept under `key`.
std::string load_expression(std::string_view key);
/// The key of the list of a script's calls.
std::string calls_key(std::string_view cell_id);
std::string call_key(std::string_view cell_id, std::uint64_t number);
/// The key of a result in which integers that a number would round are strings.
std::string exact_key(std::string_view cell_id, std::uint64_t number);

}  // namespace toolcell::cells
