#include "cli/output_queue.hpp"

#include <fcntl.h>

#include <boost/asio/post.hpp>

namespace toolcell::cli {

using boost::asio::posix::descriptor_base;

OutputQueue::OutputQueue(const boost::asio::any_io_executor& executor, Descriptor descriptor, std::size_t full_bytes,
                         std::function<void(int)> on_error)
    : flags_(check(::fcntl(descriptor.get(), F_GETFL), "fcntl")),
      stream_(executor, descriptor.release()),
      full_bytes_(full_bytes),
      on_error_(std::move(on_error)) {
  ::fcntl(stream_.native_handle(), F_SETFL, flags_ | O_NONBLOCK);
}

OutputQueue::~OutputQueue() { ::fcntl(stream_.native_handle(), F_SETFL, flags_); }

void OutputQueue::write(std::string line) {
  constexpr std::size_t joined_bytes = std::size_t{1} << 16U;
  if (failed_) return;
  queued_ += line.size();
  if (!chunks_.empty() && chunks_.back().size() + line.size() <= joined_bytes) {
    chunks_.back() += line;
  } else {
    chunks_.push_back(std::move(line));
  }
  flush_soon();
}

void OutputQueue::when_written(std::function<void(bool)> callback) {
  waiters_.push_back({queued_, std::move(callback)});
  flush_soon();
}

void OutputQueue::when_closed(std::function<void()> callback) {
  // For a regular file, which has no reader to lose, the wait fails.
  stream_.async_wait(descriptor_base::wait_error, [callback = std::move(callback)](const auto& error) {
    if (!error) callback();
  });
}

void OutputQueue::flush_soon() {
  if (std::exchange(flush_is_due_, true)) return;
  boost::asio::post(stream_.get_executor(), [this] {
    flush_is_due_ = false;
    flush();
  });
}

void OutputQueue::flush() {
  while (!chunks_.empty()) {
    const std::string_view rest = std::string_view(chunks_.front()).substr(offset_);
    const auto count = TEMP_FAILURE_RETRY(::write(stream_.native_handle(), rest.data(), rest.size()));
    if (count < 0 && errno == EAGAIN) break;
    if (count < 0) {
      const int error = errno;
      failed_ = true;
      chunks_.clear();
      queued_ = written_;
      on_error_(error);
      break;
    }
    written_ += static_cast<std::size_t>(count);
    offset_ += static_cast<std::size_t>(count);
    if (offset_ < chunks_.front().size()) continue;
    chunks_.pop_front();
    offset_ = 0;
  }
  if (!chunks_.empty() && !std::exchange(flush_is_due_, true)) {
    stream_.async_wait(descriptor_base::wait_write, [this](const auto& error) {
      if (error == boost::asio::error::operation_aborted) return;
      flush_is_due_ = false;
      flush();
    });
  }
  while (!waiters_.empty() && (failed_ || waiters_.front().position <= written_)) {
    const Waiter waiter = std::move(waiters_.front());
    waiters_.pop_front();
    waiter.callback(!failed_);
  }
}

}  // namespace toolcell::cli
