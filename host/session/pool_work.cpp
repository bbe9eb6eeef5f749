#include "session/pool_work.hpp"

#include <boost/asio/post.hpp>

namespace toolcell::dispatch {

void PoolWork::run(std::function<ToolResult()> work, Delivery then) {
  const std::shared_ptr<HostCore> host = host_.lock();
  if (!host) throw cancellation();
  host->threads.run([self = shared_from_this(), work = std::move(work), then = std::move(then)]() mutable {
    ToolResult result = result_of(std::exchange(work, nullptr));
    // Everything moves to the strand, so that nothing of the session's is still held here once it has closed.
    const boost::asio::any_io_executor strand = self->strand_;
    boost::asio::post(strand, [self = std::move(self), then = std::move(then), result = std::move(result)]() mutable {
      then(std::move(result));
      self->ended();
    });
  });
  began();
}

std::shared_ptr<Json> PoolWork::share_large(Json value) const {
  const auto destroy = [weak_host = host_, strand = strand_](Json* unused) {
    std::shared_ptr<Json> last(unused);
    if (!last->is_structured()) return;
    // Only the strand may hold the host for a moment: one of its other threads could end up destroying it.
    boost::asio::post(strand, [weak_host, last = std::move(last)]() mutable {
      // If there is no thread for it, it is destroyed here.
      result_of([&] {
        if (const auto host = weak_host.lock()) host->threads.run([destroyed_there = std::move(last)] {});
        return ToolResult(JsonText());
      });
    });
  };
  return {new Json(std::move(value)), destroy};
}

void PoolWork::ended() {
  if (--in_progress_ > 0) return;
  for (const auto& done : std::exchange(waiting_, {})) done();
}

void PoolWork::when_idle(std::function<void()> done) {
  waiting_.push_back(std::move(done));
  began();
  ended();
}

}  // namespace toolcell::dispatch
