#pragma once

#include <functional>
#include <utility>

#include <boost/asio/any_completion_executor.hpp>
#include <boost/asio/dispatch.hpp>

#include <toolcell/async.hpp>

namespace toolcell {

/// A handler that waits for its result. Until then its executor is kept from running out of work.
template <class Signature>
class Completion {
 public:
  Completion(detail::Handler<Signature> handler, const boost::asio::any_io_executor& fallback)
      : executor_(boost::asio::prefer(boost::asio::get_associated_executor(handler, fallback),
                                      boost::asio::execution::outstanding_work_t::tracked)),
        handler_(std::move(handler)) {}

  /// Calls `cancel`, on the handler's executor, if the operation is cancelled. Use it in the initiating function.
  void on_cancel(std::function<void()> cancel) {
    auto slot = boost::asio::get_associated_cancellation_slot(handler_);
    if (slot.is_connected()) slot.assign([cancel = std::move(cancel)](boost::asio::cancellation_type) { cancel(); });
  }

  template <class... Results>
  void complete(Results... results) && {
    const boost::asio::any_completion_executor executor = std::move(executor_);
    boost::asio::dispatch(executor, [handler = std::move(handler_), ... results = std::move(results)]() mutable {
      boost::asio::get_associated_cancellation_slot(handler).clear();
      std::move(handler)(std::move(results)...);
    });
  }

 private:
  boost::asio::any_completion_executor executor_;
  detail::Handler<Signature> handler_;
};

}  // namespace toolcell
