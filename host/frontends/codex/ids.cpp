#include "codex/ids.hpp"

#include <boost/endian/conversion.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "base/concat.hpp"
#include "base/random.hpp"
#include "codex/rpc_error.hpp"

namespace toolcell::codex {
namespace {

constexpr std::size_t longest_id = 256;
constexpr std::size_t remembered_ids = 4096;
/// The count takes the last six bytes of a UUID.
constexpr std::size_t count_offset = 10;

}  // namespace

void check_id(std::string_view field, std::string_view id) {
  if (id.empty() || id.size() > longest_id) {
    throw RpcError(Code::invalid_argument, concat(field, " must have 1 to ", longest_id, " bytes"));
  }
}

Uuid parse_uuid(std::string_view field, std::string_view text) {
  Uuid id;
  if (text.size() != 36 || !boost::uuids::from_chars(text.data(), text.data() + text.size(), id)) {
    throw RpcError(Code::invalid_argument, concat(field, " must be a UUID"));
  }
  return id;
}

Uuid random_uuid() {
  Uuid id;
  const std::span bytes(id.begin(), id.end());
  fill_random(std::as_writable_bytes(bytes));
  // Version 4, of the variant that RFC 9562 describes.
  bytes[6] = (bytes[6] & 0x0F) | 0x40;
  bytes[8] = (bytes[8] & 0x3F) | 0x80;
  return id;
}

std::string to_text(const Uuid& id) { return boost::uuids::to_string(id); }

Uuid UuidSeries::numbered(std::uint64_t number) const {
  Uuid id = start_;
  boost::endian::store_big_u48(id.begin() + count_offset, number);
  return id;
}

bool UuidSeries::has_issued(const Uuid& id) const {
  const std::uint64_t number = boost::endian::load_big_u48(id.begin() + count_offset);
  return number > 0 && number <= issued_ && id == numbered(number);
}

void RecentIds::add(const std::string& id) {
  const auto [entry, is_new] = ids_.insert(id);
  if (is_new) oldest_first_.push_back(&*entry);
  if (oldest_first_.size() <= remembered_ids) return;
  ids_.erase(ids_.find(*oldest_first_.front()));
  oldest_first_.pop_front();
}

}  // namespace toolcell::codex
