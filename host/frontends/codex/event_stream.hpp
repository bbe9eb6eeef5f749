#pragma once

#include <chrono>
#include <memory>

#include <boost/asio/steady_timer.hpp>

#include "codex/rpc.hpp"

namespace toolcell::codex {

/// A response that stays open, and sends a heartbeat whenever it has been silent for a while.
class EventStream : public std::enable_shared_from_this<EventStream> {
 public:
  /// An `interval` of 0 means no heartbeats.
  static std::shared_ptr<EventStream> open(const boost::asio::any_io_executor& executor, RpcPtr rpc,
                                           std::chrono::seconds interval, std::unique_ptr<const Message> heartbeat);

  /// False if the message is too large.
  bool send(const Message& event);
  Rpc& rpc() const { return *rpc_; }

 private:
  using Clock = std::chrono::steady_clock;

  EventStream(const boost::asio::any_io_executor& executor, RpcPtr rpc, std::chrono::seconds interval,
              std::unique_ptr<const Message> heartbeat);
  void keep_alive();

  RpcPtr rpc_;
  std::chrono::seconds interval_;
  std::unique_ptr<const Message> heartbeat_;
  boost::asio::steady_timer timer_;
  Clock::time_point silent_since_ = Clock::now();
};

}  // namespace toolcell::codex
