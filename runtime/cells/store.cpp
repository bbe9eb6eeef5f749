#include "cells/store.hpp"

#include <stdexcept>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "protocol/limit_text.hpp"

namespace toolcell::cells {
namespace {

/// Without a fixed cost for each entry, a store of tiny entries would take many times its limit.
constexpr std::size_t entry_overhead = 64;

/// How many full stores may be in memory at once.
constexpr std::size_t versions_held = 4;

/// Shares `value`, and counts `bytes` on the meter until the last of its holders lets go.
template <class Value>
std::shared_ptr<Value> charged(Value value, const Meter& meter, std::size_t bytes) {
  const auto both = std::make_shared<std::pair<Value, std::optional<Charge>>>(std::move(value), std::nullopt);
  both->second.emplace(meter, bytes);
  return {both, &both->first};
}

std::size_t charge(const std::string& key, const std::string* json) {
  return json == nullptr ? 0 : key.size() + json->size() + entry_overhead;
}

const std::string* find(const auto& values, const std::string& key) {
  const auto entry = values.find(key);
  return entry == values.end() ? nullptr : entry->second.get();
}

std::size_t growth(std::size_t written, std::size_t replaced) { return written > replaced ? written - replaced : 0; }

}  // namespace

Store::Transaction::Transaction(Store& store) : store_(&store) {
  const std::scoped_lock lock(store.mutex_);
  snapshot_ = store.values_;
}

Store::Transaction::~Transaction() {
  const std::scoped_lock lock(store_->mutex_);
  release_claim();
}

void Store::Transaction::release_claim() {
  store_->claimed_bytes_ -= growth(written_bytes_, replaced_bytes_);
  written_bytes_ = 0;
  snapshot_.reset();
}

const std::string* Store::Transaction::load(const std::string& key) const {
  const std::string* own = find(writes_, key);
  return own != nullptr ? own : find(*snapshot_, key);
}

std::optional<std::string> Store::Transaction::write(std::string key, std::string json) {
  const std::scoped_lock lock(store_->mutex_);
  const std::string* own = find(writes_, key);
  const std::size_t size = charge(key, &json);
  const std::size_t written = written_bytes_ + size - charge(key, own);
  const std::size_t replaced = replaced_bytes_ + (own != nullptr ? 0 : charge(key, find(*store_->values_, key)));
  const std::size_t claimed =
      store_->claimed_bytes_ + growth(written, replaced) - growth(written_bytes_, replaced_bytes_);

  const std::size_t limit = store_->limits_.store_bytes;
  if (claimed > store_->claimed_bytes_ && store_->committed_bytes_ + claimed > limit) {
    return protocol::over_limit("the store", protocol::bytes_text(limit), "store_bytes");
  }
  if ((*store_->held_bytes_ + size - charge(key, own)) / versions_held > limit) {
    return protocol::over_limit("the versions of the store that running cells hold",
                                concat(versions_held, " times ", protocol::bytes_text(limit)), "store_bytes");
  }
  store_->claimed_bytes_ = claimed;
  written_bytes_ = written;
  replaced_bytes_ = replaced;
  writes_[std::move(key)] = charged(std::move(json), store_->held_bytes_, size);
  return std::nullopt;
}

void Store::Transaction::commit() {
  const std::scoped_lock lock(store_->mutex_);
  release_claim();
  if (writes_.empty()) return;
  if (store_->values_.use_count() > 1) {
    std::size_t table_bytes = 0;
    for (const auto& [key, json] : *store_->values_) table_bytes += key.size() + entry_overhead;
    store_->values_ = charged(Values(*store_->values_), store_->held_bytes_, table_bytes);
  }
  for (const auto& [key, json] : writes_) {
    auto& stored = (*store_->values_)[key];
    store_->committed_bytes_ += charge(key, json.get()) - charge(key, stored.get());
    stored = json;
  }
}

bool Store::empty() const {
  const std::scoped_lock lock(mutex_);
  return values_->empty();
}

JsonText Store::export_values() const {
  // Checking the values takes a while, and the host's thread needs the lock.
  const Values values = [&] {
    const std::scoped_lock lock(mutex_);
    return *values_;
  }();
  std::string object = "{";
  for (const auto& [key, json] : values) {
    if (object.size() > 1) object += ',';
    // A cell wrote this text, and it is not trusted to be one whole value.
    object.append(JsonText(Json(key)).text()).append(":").append(Json::accept(*json) ? *json : "null");
  }
  return JsonText::adopt(std::move(object) + '}');
}

void Store::import_values(const JsonText& object) {
  const Json values = object.parse();
  if (!values.is_object()) throw std::invalid_argument("a store to import must be a JSON object");
  Transaction transaction(*this);
  for (const auto& [key, value] : values.items()) {
    std::string json = JsonText(value).release();
    auto refusal = protocol::value_refusal("the value", json, {limits_.value_bytes, limits_.value_depth});
    if (!refusal) refusal = transaction.write(key, std::move(json));
    if (refusal) throw std::invalid_argument(concat("cannot import \"", key, "\": ", *refusal));
  }
  transaction.commit();
}

}  // namespace toolcell::cells
