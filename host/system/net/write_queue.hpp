#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace toolcell::net {

/// Bytes on their way to a client. Those that are being written stay where they are while more are added.
class WriteQueue {
 public:
  std::size_t size() const { return writing_.size() - written_ + queued_.size(); }

  /// Returns whether the queue was empty, so that the caller must start to write.
  [[nodiscard]] bool add(std::string_view bytes) {
    queued_ += bytes;
    return size() == bytes.size();
  }

  /// What to write next. It stays valid until consume().
  std::string_view next() {
    if (writing_.empty()) writing_.swap(queued_);
    return std::string_view(writing_).substr(written_);
  }

  void consume(std::size_t bytes) {
    written_ += bytes;
    if (written_ < writing_.size()) return;
    // Clearing would keep the memory of the largest message for good.
    std::string().swap(writing_);
    written_ = 0;
  }

 private:
  std::string writing_;
  std::size_t written_ = 0;
  std::string queued_;
};

}  // namespace toolcell::net
