#pragma once

#include <deque>
#include <memory>
#include <string>

#include <boost/asio/posix/stream_descriptor.hpp>

#include "base/descriptor.hpp"
#include "protocol/frames.hpp"

namespace toolcell::cells {

/// The host's end of a cell's socket. It never blocks and never stops reading, so the two sides cannot deadlock.
class Channel : public std::enable_shared_from_this<Channel> {
 public:
  class Listener {
   public:
    /// May throw protocol::Violation.
    virtual void on_event(protocol::Event event) = 0;
    // After either of these, nothing more is heard.
    /// `input_unread` says that the process went without reading all that it was sent.
    virtual void on_hang_up(bool input_unread) = 0;
    virtual void on_violation(const protocol::Violation& violation) = 0;

   protected:
    ~Listener() = default;
  };

  Channel(const boost::asio::any_io_executor& executor, Descriptor socket, std::size_t max_frame_bytes);

  void listen(Listener& listener);

  void send(std::string frame);
  /// Sends ahead of frames that are still queued.
  void send_urgently(std::string frame);
  bool urgent_frame_is_queued() const { return frames_until_urgent_sent_ > 0; }
  /// Bytes that are queued because the cell is not reading.
  std::size_t backlog() const { return backlog_; }

  /// Lets the cell write no more, and gives the listener the events that it has written already.
  void drain();
  /// The listener hears nothing after this.
  void close();

 private:
  enum class Progress { more, blocked, ended };

  void await_input();
  Progress read_once();
  void flush();

  boost::asio::posix::stream_descriptor socket_;
  Listener* listener_ = nullptr;
  protocol::FrameReader reader_;
  std::deque<std::string> unsent_;
  /// How much of the first unsent frame has gone.
  std::size_t sent_ = 0;
  std::size_t backlog_ = 0;
  std::size_t frames_until_urgent_sent_ = 0;
  bool awaiting_room_ = false;
  bool input_unread_ = false;
};

}  // namespace toolcell::cells
