#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/post.hpp>

#include "base/quiet_thread.hpp"

namespace toolcell::lines {

/// Is given what some work has thrown, or null.
using Done = std::function<void(const std::exception* error)>;

inline void run_here(const std::function<void()>& work, const Done& then) {
  try {
    work();
  } catch (const std::exception& error) {
    then(&error);
    return;
  }
  then(nullptr);
}

/// Runs `work` on a thread of its own, and destroys it there. Then calls `then` on `strand`. Call it on `strand`, and
/// keep that running until then.
inline void run_in_background(const boost::asio::any_io_executor& strand, std::function<void()> work, Done then) {
  struct Job {
    std::function<void()> work;
    Done then;
    std::exception_ptr thrown{};
    std::thread thread{};
  };
  const auto job = std::make_shared<Job>(Job{std::move(work), std::move(then)});
  const auto run = [strand](std::shared_ptr<Job> running) {
    try {
      std::exchange(running->work, nullptr)();
    } catch (...) {
      running->thrown = std::current_exception();
    }
    boost::asio::post(strand, [done = std::move(running)] {
      if (done->thread.joinable()) done->thread.join();
      const auto outcome = [&] {
        if (done->thrown) std::rethrow_exception(done->thrown);
      };
      run_here(outcome, done->then);
    });
  };
  try {
    job->thread = quiet_thread([run, shared = job]() mutable { run(std::move(shared)); });
  } catch (const std::system_error&) {
    // With no room for a thread, a pause is better than a server or container that is never stopped.
    run(job);
  }
}

}  // namespace toolcell::lines
