#pragma once

// What lets the library's operations take any Asio completion token while their bodies stay out of the headers.

#include <utility>

#include <boost/asio/any_completion_handler.hpp>
#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/system/error_code.hpp>
#include <boost/version.hpp>

#include <toolcell/observation.hpp>

// Asio's objects cross into the compiled libraries, and their layout differs from one Boost to the next.
#if defined(TOOLCELL_BOOST_VERSION) && TOOLCELL_BOOST_VERSION != BOOST_VERSION
#error "toolcell was built with another Boost: put its include/toolcell/third_party first on the include path"
#endif

namespace toolcell {

/// The completion signature of `exec`, `wait` and `terminate`. The only error is `operation_aborted`, when the
/// operation is cancelled; that leaves the cell running and its output uncollected. All else is in the observation.
using Observed = void(boost::system::error_code, Observation);

namespace detail {

template <class Signature>
using Handler = boost::asio::any_completion_handler<Signature>;

template <class Start>
struct Initiation {
  using executor_type = boost::asio::any_io_executor;

  executor_type executor;
  Start start;

  executor_type get_executor() const noexcept { return executor; }
  void operator()(auto&& handler, auto&&... arguments) const {
    start(std::forward<decltype(handler)>(handler), std::forward<decltype(arguments)>(arguments)...);
  }
};

/// Calls `start(handler, arguments...)` when the token says so.
template <class Signature, class Token, class Start, class... Arguments>
auto initiate(boost::asio::any_io_executor executor, Token& token, Start start, Arguments... arguments) {
  return boost::asio::async_initiate<Token, Signature>(Initiation<Start>{std::move(executor), start}, token,
                                                       std::move(arguments)...);
}

}  // namespace detail
}  // namespace toolcell
