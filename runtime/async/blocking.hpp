#pragma once

// The bridge from any asynchronous operation to its blocking form: `return async_exec(source, Blocking{});`.

#include <exception>
#include <future>
#include <tuple>
#include <type_traits>
#include <utility>

#include <boost/asio/async_result.hpp>

#include "async/spin.hpp"

namespace toolcell {

/// A completion token that blocks the calling thread, and returns the operation's last result. If the first result is
/// an exception, as with co_spawn, it is thrown. The caller makes sure that some other thread runs the operation.
struct Blocking {};

namespace detail {

template <class... Results>
auto last_result(Results... results) {
  if constexpr (sizeof...(Results) > 0) return std::move(std::get<sizeof...(Results) - 1>(std::tie(results...)));
}

template <class... Results>
auto last_result(std::exception_ptr thrown, Results... results) {
  if (thrown) std::rethrow_exception(std::move(thrown));
  return last_result(std::move(results)...);
}

}  // namespace detail
}  // namespace toolcell

template <class... Results>
struct boost::asio::async_result<toolcell::Blocking, void(Results...)> {
  template <class Initiation, class... Arguments>
  static auto initiate(Initiation&& initiation, toolcell::Blocking, Arguments&&... arguments) {
    std::promise<std::tuple<Results...>> promise;
    auto future = promise.get_future();
    std::forward<Initiation>(initiation)(
        [promise = std::move(promise)](Results... results) mutable { promise.set_value({std::move(results)...}); },
        std::forward<Arguments>(arguments)...);
    toolcell::spin_until(std::chrono::microseconds(500),
                         [&] { return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    return std::apply([](Results... results) { return toolcell::detail::last_result(std::move(results)...); },
                      future.get());
  }
};
