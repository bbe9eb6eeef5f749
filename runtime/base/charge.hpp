#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

namespace toolcell {

/// A total of the bytes that some objects hold. They may outlive its owner, and be destroyed on any thread.
using Meter = std::shared_ptr<std::atomic<std::size_t>>;

inline Meter make_meter() { return std::make_shared<std::atomic<std::size_t>>(0); }

/// Adds `amount` to a meter for as long as it lives.
class Charge {
 public:
  Charge(Meter meter, std::size_t amount) : meter_(std::move(meter)), amount_(amount) { *meter_ += amount_; }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { *meter_ -= amount_; }

 private:
  Meter meter_;
  std::size_t amount_;
};

}  // namespace toolcell
