#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include <toolcell/events.hpp>

namespace toolcell::dispatch {

/// Those who watch all of a host's sessions. Any thread may use it.
class Subscribers {
 public:
  /// One handler. It is called under a lock, so that ending the subscription can wait for a call that is under way.
  class Subscriber {
   public:
    Subscriber(std::uint64_t id, EventHandler handler) : id_(id), handler_(std::move(handler)) {}

    std::uint64_t id() const { return id_; }

    void operator()(const Event& event) {
      const std::scoped_lock lock(mutex_);
      if (!ended_) handler_(event);
    }

    void end() {
      const std::scoped_lock lock(mutex_);
      ended_ = true;
    }

   private:
    std::uint64_t id_;
    EventHandler handler_;
    /// Recursive, so that a handler can end its own subscription.
    std::recursive_mutex mutex_;
    bool ended_ = false;
  };

  using List = std::vector<std::shared_ptr<Subscriber>>;

  Subscription add(EventHandler handler) {
    const std::scoped_lock lock(mutex_);
    auto longer = std::make_shared<List>(*list_);
    longer->push_back(std::make_shared<Subscriber>(++last_id_, std::move(handler)));
    list_ = std::move(longer);
    return {last_id_};
  }

  bool remove(Subscription subscription) {
    std::unique_lock lock(mutex_);
    auto shorter = std::make_shared<List>(*list_);
    const auto found = std::ranges::find(*shorter, subscription.id, &Subscriber::id);
    if (found == shorter->end()) return false;
    const std::shared_ptr<Subscriber> subscriber = std::move(*found);
    shorter->erase(found);
    list_ = std::move(shorter);
    lock.unlock();
    subscriber->end();
    return true;
  }

  std::shared_ptr<const List> snapshot() const {
    const std::scoped_lock lock(mutex_);
    return list_;
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const List> list_ = std::make_shared<List>();
  std::uint64_t last_id_ = 0;
};

}  // namespace toolcell::dispatch
