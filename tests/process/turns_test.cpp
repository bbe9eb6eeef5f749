#include "process/turns.hpp"

#include <thread>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <gtest/gtest.h>

namespace toolcell::process {
namespace {

namespace asio = boost::asio;

class Turns : public ::testing::Test {
 public:
  /// The first letter of `name` is its session. When its turn comes, it leaves a dot for the strand to write.
  void ask(const std::string& name, const std::stop_token& stop = {}) {
    asio::co_spawn(strand, take_turn(name, stop), [this, name](const std::exception_ptr& cancelled) {
      if (cancelled) cancellations += name;
    });
  }

  Awaitable<> take_turn(std::string name, std::stop_token stop) {
    co_await wait_for_turn_to_start(name.substr(0, 1), stop);
    order += name;
    asio::post(strand, [this] { order += '.'; });
  }

  std::string order;
  std::string cancellations;
  asio::io_context io;
  asio::any_io_executor strand = asio::make_strand(io);
};

TEST_F(Turns, AlternateAmongSessionsWithOtherWorkInBetween) {
  for (const char* name : {"a1", "a2", "a3", "b1", "b2", "c1"}) ask(name);
  io.run();
  EXPECT_EQ(order, "a1.b1.c1.a2.b2.a3.");
}

TEST_F(Turns, NeverComeForWhatIsCancelledFirst) {
  std::stop_source stop;
  ask("a1", stop.get_token());
  ask("a2");
  ask("a3", stop.get_token());
  ask("a4");
  asio::post(strand, [&] { stop.request_stop(); });
  io.run();
  EXPECT_EQ(order, "a2.a4.");
  EXPECT_EQ(cancellations, "a1a3");
}

TEST_F(Turns, ComeEvenIfEarlierStartsNeverFinish) {
  std::vector<Turn> hanging;
  const std::size_t count = std::thread::hardware_concurrency() + 3;
  const auto start_all = [&]() -> Awaitable<> {
    const std::stop_token unstoppable;
    while (hanging.size() < count) hanging.push_back(co_await wait_for_turn_to_start("a", unstoppable));
  };
  asio::co_spawn(strand, start_all, [](const std::exception_ptr&) {});
  io.run();
  EXPECT_EQ(hanging.size(), count);
}

TEST_F(Turns, OfAnotherStrandAreNotWaitedFor) {
  for (const char* name : {"a1", "a2", "a3"}) ask(name);
  asio::co_spawn(asio::make_strand(io), take_turn("a4", {}), [](const std::exception_ptr&) {});
  io.run();
  EXPECT_LT(order.find("a4"), order.find("a3"));
}

}  // namespace
}  // namespace toolcell::process
