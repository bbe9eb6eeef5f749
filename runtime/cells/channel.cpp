#include "cells/channel.hpp"

#include <sys/socket.h>

namespace toolcell::cells {

using Wait = boost::asio::posix::descriptor_base;

Channel::Channel(const boost::asio::any_io_executor& executor, Descriptor socket, std::size_t max_frame_bytes)
    : socket_(executor, socket.release()), reader_(max_frame_bytes) {}

void Channel::listen(Listener& listener) {
  listener_ = &listener;
  await_input();
}

void Channel::await_input() {
  // One read for each wake-up, so that a cell which floods its socket takes its turn with the others.
  socket_.async_wait(Wait::wait_read, [self = shared_from_this()](const auto&) {
    if (self->listener_ == nullptr) return;
    if (self->read_once() != Progress::ended) {
      self->await_input();
    } else if (Listener* listener = std::exchange(self->listener_, nullptr)) {
      listener->on_hang_up(self->input_unread_);
    }
  });
}

Channel::Progress Channel::read_once() {
  try {
    const std::span<char> space = reader_.space();
    const auto count = TEMP_FAILURE_RETRY(::recv(socket_.native_handle(), space.data(), space.size(), MSG_DONTWAIT));
    if (count < 0 && errno == EAGAIN) return Progress::blocked;
    if (count < 0) input_unread_ = true;
    if (count <= 0) return Progress::ended;

    reader_.received(static_cast<std::size_t>(count));
    while (listener_ != nullptr) {
      std::optional<protocol::Event> event = reader_.next<protocol::Event>();
      if (!event) return Progress::more;
      listener_->on_event(std::move(*event));
    }
  } catch (const protocol::Violation& violation) {
    if (Listener* listener = std::exchange(listener_, nullptr)) listener->on_violation(violation);
  }
  return Progress::ended;
}

void Channel::drain() {
  const auto keep_alive = shared_from_this();
  ::shutdown(socket_.native_handle(), SHUT_RDWR);
  while (listener_ != nullptr && read_once() == Progress::more) {
  }
}

void Channel::close() {
  listener_ = nullptr;
  unsent_.clear();
  boost::system::error_code ignored;
  std::ignore = socket_.close(ignored);
}

void Channel::send(std::string frame) {
  backlog_ += frame.size();
  unsent_.push_back(std::move(frame));
  if (!awaiting_room_) flush();
}

void Channel::send_urgently(std::string frame) {
  const bool first_is_under_way = sent_ > 0;
  backlog_ += frame.size();
  unsent_.insert(unsent_.begin() + (first_is_under_way ? 1 : 0), std::move(frame));
  frames_until_urgent_sent_ = first_is_under_way ? 2 : 1;
  if (!awaiting_room_) flush();
}

void Channel::flush() {
  while (!unsent_.empty()) {
    const std::string_view rest = std::string_view(unsent_.front()).substr(sent_);
    const auto count =
        TEMP_FAILURE_RETRY(::send(socket_.native_handle(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
    if (count < 0 && errno == EAGAIN) {
      awaiting_room_ = true;
      socket_.async_wait(Wait::wait_write, [self = shared_from_this()](const auto&) {
        self->awaiting_room_ = false;
        self->flush();
      });
      return;
    }
    // If the cell has gone, what it wrote first is still to be read, and reading will find the end.
    if (count < 0) input_unread_ = true;
    sent_ += count < 0 ? rest.size() : static_cast<std::size_t>(count);
    if (sent_ == unsent_.front().size()) {
      backlog_ -= std::exchange(sent_, 0);
      unsent_.pop_front();
      if (frames_until_urgent_sent_ > 0) --frames_until_urgent_sent_;
    }
  }
}

}  // namespace toolcell::cells
