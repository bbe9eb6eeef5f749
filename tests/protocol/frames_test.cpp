#include "protocol/frames.hpp"

#include <algorithm>
#include <random>

#include <gtest/gtest.h>

namespace toolcell::protocol {
namespace {

const Event full_event = Finished{.cause = Cause::tool,
                                  .error = std::string("a\0b", 3),
                                  .location = Location{3, 7, 40},
                                  .unhandled_rejections = {"one", ""},
                                  .cpu_microseconds = 12};

TEST(Frames, CarryEveryField) {
  const auto copy = std::get<Finished>(from_frame<Event>(to_frame(full_event)));
  EXPECT_EQ(copy.cause, Cause::tool);
  EXPECT_EQ(copy.error, std::string("a\0b", 3));
  EXPECT_EQ(copy.location->column, 7);
  EXPECT_EQ(copy.location->offset, 40);
  EXPECT_EQ(copy.unhandled_rejections, (std::vector<std::string>{"one", ""}));
  EXPECT_EQ(copy.cpu_microseconds, 12);
}

TEST(Frames, ACellCannotClaimACauseThatIsTheHostsToDeclare) {
  EXPECT_THROW(from_frame<Event>(to_frame<Event>(Finished{.cause = Cause::terminated})), Violation);
}

TEST(Frames, DamageIsRefusedOrReadAsAnotherWholeFrame) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable
  const std::string frame = to_frame(full_event);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string damaged = frame;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      EXPECT_EQ(to_frame(from_frame<Event>(damaged)), damaged);
    } catch (const Violation&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
  for (std::size_t size = 0; size < frame.size(); ++size)
    EXPECT_THROW(from_frame<Event>(frame.substr(0, size)), Violation);
}

TEST(FrameReader, FindsTheFramesHoweverTheBytesArrive) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): repeatable
  std::vector<std::string> sent;
  std::string stream;
  for (int i = 0; i < 300; ++i) {
    sent.emplace_back(random() % (i % 10 == 0 ? 200'000 : 100), static_cast<char>(i));
    append_frame<Event>(stream, Output{.content = sent.back()});
  }
  FrameReader reader(300'000);
  std::vector<std::string> received;
  for (std::string_view rest = stream; !rest.empty();) {
    const std::span<char> space = reader.space();
    const std::size_t count = rest.copy(space.data(), std::min<std::size_t>(space.size(), 1 + random() % 9000));
    ASSERT_GT(count, 0);
    rest.remove_prefix(count);
    reader.received(count);
    while (auto event = reader.next<Event>()) received.push_back(std::get<Output>(*event).content);
  }
  EXPECT_TRUE(received == sent);
}

TEST(FrameReader, KeepsTheFieldsAroundALargeString) {
  const std::string large(1'000'000, 'x');
  const std::string frame = to_frame<Command>(Reject{7, "message", "code", large, "details"});
  FrameReader reader(frame.size());
  std::optional<Command> command;
  for (std::string_view rest = frame; !command; command = reader.next<Command>()) {
    const std::span<char> space = reader.space();
    ASSERT_LT(space.size(), large.size() / 2) << "memory is taken only as the bytes arrive";
    const std::size_t count = rest.copy(space.data(), space.size());
    rest.remove_prefix(count);
    reader.received(count);
  }
  EXPECT_TRUE(to_frame(*command) == frame);
}

TEST(FrameReader, RefusesALargeFrameByItsLengthAlone) {
  FrameReader reader(100);
  reader.received(to_frame<Event>(Output{.content = std::string(100, 'x')}).copy(reader.space().data(), 4));
  EXPECT_THROW(reader.next<Event>(), Violation);
}

}  // namespace
}  // namespace toolcell::protocol
