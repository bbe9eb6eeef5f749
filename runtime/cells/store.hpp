#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <toolcell/json.hpp>
#include <toolcell/limits.hpp>

#include "base/charge.hpp"

namespace toolcell::cells {

/// A session's stored values, as JSON text. May be used from any thread.
class Store {
  using Values = std::map<std::string, std::shared_ptr<const std::string>>;

 public:
  /// One cell's view: the store as it was when this began, and its own writes. Beginning costs the same however large
  /// the store is. The writes are dropped unless they are committed.
  class Transaction {
   public:
    explicit Transaction(Store& store);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    /// Null if nothing is stored under the key.
    const std::string* load(const std::string& key) const;
    /// If the write would break a limit, this returns the refusal and changes nothing.
    std::optional<std::string> write(std::string key, std::string json);
    bool has_written() const { return !writes_.empty(); }
    /// Merges the written keys into the store. Nothing else may be called afterwards.
    void commit();

   private:
    void release_claim();

    Store* store_;
    std::shared_ptr<const Values> snapshot_;
    Values writes_;
    std::size_t written_bytes_ = 0;
    /// What the written keys took up in the store when they were first written.
    std::size_t replaced_bytes_ = 0;
  };

  explicit Store(const Limits& limits) : limits_(limits) {}

  bool empty() const;
  JsonText export_values() const;
  /// Throws std::invalid_argument, and then changes nothing.
  void import_values(const JsonText& object);

 private:
  Limits limits_;
  mutable std::mutex mutex_;
  /// Copied on a commit if a transaction still reads it.
  std::shared_ptr<Values> values_ = std::make_shared<Values>();
  std::size_t committed_bytes_ = 0;
  /// By how much the open transactions would grow the store. Replacing a value is possible even when it is full.
  std::size_t claimed_bytes_ = 0;
  /// All that is in memory, which is bounded too: it includes the replacements that many cells may be holding for one
  /// value, and the old values and tables that their snapshots keep alive.
  Meter held_bytes_ = make_meter();
};

}  // namespace toolcell::cells
