#include "codex/event_stream.hpp"

#include <google/protobuf/message_lite.h>

#include <utility>

namespace toolcell::codex {

EventStream::EventStream(const boost::asio::any_io_executor& executor, RpcPtr rpc, std::chrono::seconds interval,
                         std::unique_ptr<const Message> heartbeat)
    : rpc_(std::move(rpc)), interval_(interval), heartbeat_(std::move(heartbeat)), timer_(executor) {}

std::shared_ptr<EventStream> EventStream::open(const boost::asio::any_io_executor& executor, RpcPtr rpc,
                                               std::chrono::seconds interval,
                                               std::unique_ptr<const Message> heartbeat) {
  std::shared_ptr<EventStream> stream(new EventStream(executor, std::move(rpc), interval, std::move(heartbeat)));
  stream->rpc_->begin();
  if (interval.count() > 0) stream->keep_alive();
  return stream;
}

bool EventStream::send(const Message& event) {
  silent_since_ = Clock::now();
  return rpc_->send(event);
}

void EventStream::keep_alive() {
  if (const Clock::time_point now = Clock::now(); now >= silent_since_ + interval_) {
    // Behind messages that the client has not taken, a heartbeat would only lengthen the queue.
    if (rpc_->taken() == rpc_->queued()) rpc_->send(*heartbeat_);
    silent_since_ = now;
  }
  timer_.expires_at(silent_since_ + interval_);
  timer_.async_wait([weak = weak_from_this()](boost::system::error_code) {
    if (const auto self = weak.lock()) self->keep_alive();
  });
}

}  // namespace toolcell::codex
