#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>

#include "codex/catalog.hpp"
#include "codex/rpc.hpp"

namespace toolcell::codex {

/// What one cell has written to a stream and the client has yet to take.
class UnreadBytes {
 public:
  std::size_t bytes(const Rpc& stream) {
    for (; !parts_.empty() && parts_.front().end <= stream.taken(); parts_.pop_front()) bytes_ -= parts_.front().size;
    return bytes_;
  }

  /// Counts what `stream` has queued since it was at `start`.
  void add(const Rpc& stream, std::uint64_t start) {
    bytes_ += parts_.emplace_back(Part{stream.queued(), stream.queued() - start}).size;
  }

 private:
  struct Part {
    std::uint64_t end;
    std::size_t size;
  };

  std::deque<Part> parts_;
  std::size_t bytes_ = 0;
};

/// A cell as the protocol knows it, from its Execute request until it is closed.
struct Execution {
  std::string id{};
  /// The model's id for the `exec` call.
  std::string tool_call_id{};
  /// Empty until the cell has started.
  std::string cell_id{};
  std::shared_ptr<const Catalog> catalog{};
  /// The Execute stream.
  RpcPtr rpc{};
  bool yield_on_start = false;
  /// `calls_made` also counts the calls that were rejected without being sent.
  std::uint64_t calls_made = 0;
  std::uint64_t calls_sent = 0;
  UnreadBytes notifications{};
};

}  // namespace toolcell::codex
