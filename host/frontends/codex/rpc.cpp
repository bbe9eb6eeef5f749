#include "codex/rpc.hpp"

#include <google/protobuf/message_lite.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include <boost/endian/conversion.hpp>

#include "base/utf8.hpp"

namespace toolcell::codex {
namespace {

/// A byte that says whether the message is compressed, then its size.
constexpr std::size_t prefix_bytes = 5;

constexpr std::size_t max_arriving_bytes = 1024 * mebibyte;
/// For one connection, so that a client which stops reading holds up no other, and for all of them together.
constexpr std::size_t max_unread_bytes = 256 * mebibyte;
constexpr std::size_t max_unsent_bytes = 8 * max_unread_bytes;
/// Clients refuse large header blocks, and encoding can triple this.
constexpr std::size_t max_status_bytes = 2048;

std::string percent_encoded(std::string_view text) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string encoded;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte > ' ' && byte <= '~' && byte != '%') {
      encoded += character;
    } else {
      encoded += {'%', digits[byte / 16], digits[byte % 16]};
    }
  }
  return encoded;
}

}  // namespace

Rpc::Rpc(Load& load, Meter unread_bytes, std::function<void()> on_reply)
    : load_(&load), unread_bytes_(std::move(unread_bytes)), on_reply_(std::move(on_reply)) {
  ++load_->requests;
}

void Rpc::receive(std::string_view bytes) {
  if (is_open() && prefix_.size() < prefix_bytes) {
    const std::string_view part = bytes.substr(0, prefix_bytes - prefix_.size());
    prefix_ += part;
    bytes.remove_prefix(part.size());
    if (prefix_.size() == prefix_bytes) expect_body();
  }
  if (bytes.size() > announced_ - body_.size()) finish(Code::internal, "the request has more than one message");
  if (is_open()) body_ += bytes;
}

void Rpc::expect_body() {
  const std::size_t size = boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(&prefix_[1]));
  if (prefix_[0] != 0) {
    finish(Code::unimplemented, "compressed messages are not supported");
  } else if (size > max_message_bytes) {
    finish(Code::out_of_range, "the request is over 64 MiB");
  } else if (load_->arriving_bytes + size > max_arriving_bytes) {
    finish(Code::resource_exhausted, "too many large requests are arriving at once");
  } else {
    body_.reserve(size);
    announced_ = size;
    load_->arriving_bytes += size;
  }
}

std::string Rpc::release_body() {
  load_->arriving_bytes -= std::exchange(announced_, 0);
  return std::exchange(body_, {});
}

void Rpc::read(Message& request) {
  if (prefix_.size() < prefix_bytes || body_.size() < announced_) {
    throw RpcError(Code::internal, "the request ended before its message did");
  }
  if (!request.ParseFromString(release_body())) throw RpcError(Code::internal, "the request cannot be decoded");
}

void Rpc::begin() {
  if (is_open()) on_reply_();
}

bool Rpc::send(const Message& message) {
  const std::size_t size = message.ByteSizeLong();
  if (size > max_message_bytes) return false;
  if (!is_open()) return true;
  auto* const frame = reinterpret_cast<std::uint8_t*>(replies_.emplace_back(prefix_bytes + size, '\0').data());
  boost::endian::store_big_u32(frame + 1, static_cast<std::uint32_t>(size));
  message.SerializeWithCachedSizesToArray(frame + prefix_bytes);
  queued_ += prefix_bytes + size;
  load_->unsent_bytes += prefix_bytes + size;
  *unread_bytes_ += prefix_bytes + size;
  on_reply_();
  return true;
}

void Rpc::finish(Code code, std::string_view text) {
  if (!is_open()) return;
  status_ = {code, percent_encoded(utf8_head(text, max_status_bytes))};
  on_reset_ = nullptr;
  release_body();
  on_reply_();
}

void Rpc::abort(Code code, std::string_view text) {
  const std::function<void()> on_reset = std::exchange(on_reset_, nullptr);
  finish(code, text);
  if (on_reset) on_reset();
}

void Rpc::reply(const Message& message) {
  if (!send(message)) finish(Code::out_of_range, "the reply is over 64 MiB, and is lost");
  finish();
}

void Rpc::on_reset(std::function<void()> handler) { on_reset_ = std::move(handler); }

bool Rpc::is_congested() const { return *unread_bytes_ > max_unread_bytes || load_->unsent_bytes > max_unsent_bytes; }

std::size_t Rpc::take(std::span<std::uint8_t> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size() && !replies_.empty()) {
    const std::string_view part = std::string_view(replies_.front()).substr(taken_of_first_, buffer.size() - filled);
    std::memcpy(&buffer[filled], part.data(), part.size());
    filled += part.size();
    taken_of_first_ += part.size();
    if (taken_of_first_ == replies_.front().size()) {
      replies_.pop_front();
      taken_of_first_ = 0;
    }
  }
  taken_ += filled;
  load_->unsent_bytes -= filled;
  *unread_bytes_ -= filled;
  return filled;
}

std::function<void()> Rpc::detach() {
  if (is_open()) status_ = {Code::cancelled, ""};
  release_body();
  replies_.clear();
  *unread_bytes_ -= queued_ - taken_;
  load_->unsent_bytes -= queued_ - std::exchange(taken_, queued_);
  --load_->requests;
  return std::exchange(on_reset_, nullptr);
}

}  // namespace toolcell::codex
