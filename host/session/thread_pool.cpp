#include "session/thread_pool.hpp"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/quiet_thread.hpp"

namespace toolcell::dispatch {
namespace {

constexpr std::chrono::seconds idle_life{10};

struct Thread {
  std::thread handle{};
  std::condition_variable wake{};
  std::function<void()> task{};
  bool retired = false;
};

}  // namespace

/// The threads share this, since one of them may be the one to destroy the pool.
struct ThreadPool::State {
  pid_t creator = ::getpid();
  std::mutex mutex;
  std::list<Thread> threads;
  /// The last to become idle is the first to be woken, which keeps its caches warm and lets the others retire.
  std::vector<Thread*> idle;
  bool stopping = false;

  void work(Thread& self) {
    std::unique_lock lock(mutex);
    while (self.wake.wait_for(lock, idle_life, [&] { return self.task || stopping; }) && self.task) {
      std::function<void()> task = std::exchange(self.task, nullptr);
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
      idle.push_back(&self);
    }
    std::erase(idle, &self);
    self.retired = true;
  }
};

ThreadPool::ThreadPool() : state_(std::make_shared<State>()) {}

ThreadPool::~ThreadPool() {
  // A fork has the handles but not the threads. The threads' share keeps the state from being destroyed there.
  if (::getpid() != state_->creator) return;
  {
    const std::scoped_lock lock(state_->mutex);
    state_->stopping = true;
    for (Thread* thread : state_->idle) thread->wake.notify_one();
  }
  for (Thread& thread : state_->threads) {
    if (thread.handle.get_id() == std::this_thread::get_id()) {
      thread.handle.detach();
    } else {
      thread.handle.join();
    }
  }
}

void ThreadPool::run(std::function<void()> task) {
  std::unique_lock lock(state_->mutex);
  if (!state_->idle.empty()) {
    Thread& thread = *state_->idle.back();
    state_->idle.pop_back();
    thread.task = std::move(task);
    lock.unlock();
    thread.wake.notify_one();
    return;
  }
  for (Thread& thread : state_->threads) {
    if (thread.retired) thread.handle.join();
  }
  state_->threads.remove_if([](const Thread& thread) { return thread.retired; });

  std::list<Thread> fresh(1);
  Thread& thread = fresh.front();
  thread.task = std::move(task);
  thread.handle = quiet_thread([state = state_, &thread] { state->work(thread); });
  state_->threads.splice(state_->threads.end(), fresh);
}

}  // namespace toolcell::dispatch
