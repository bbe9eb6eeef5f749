#include "protocol/frames.hpp"

#include <algorithm>
#include <string>

#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "protocol/wav.hpp"

namespace toolcell::fuzz {
namespace {

/// The frames that come of `bytes` in reads of at most `step`, written out again, up to the first violation.
template <class Message>
std::string reread(std::string_view bytes, std::size_t step) {
  std::string written;
  protocol::FrameReader reader(20'000);
  accepts<protocol::Violation>([&] {
    while (!bytes.empty()) {
      const std::span<char> space = reader.space();
      const std::size_t count = bytes.copy(space.data(), std::min(space.size(), step));
      bytes.remove_prefix(count);
      reader.received(count);
      while (const auto message = reader.next<Message>()) protocol::append_frame(written, *message);
    }
  });
  return written;
}

template <class Message>
void try_frames(std::string_view bytes) {
  const std::string written = reread<Message>(bytes, bytes.size());
  require(bytes.starts_with(written), "a message has one form as bytes");
  require(reread<Message>(bytes, 3) == written, "it does not matter how the bytes arrive");
}

template <class Message>
void try_packet(std::string_view bytes) {
  accepts<protocol::Violation>([&] {
    require(protocol::to_frame(protocol::from_frame<Message>(bytes)) == bytes, "a message has one form as bytes");
  });
}

}  // namespace

void frames(std::string_view input) {
  try_frames<protocol::Event>(input);
  try_frames<protocol::Command>(input);
  try_packet<protocol::Order>(input);
  try_packet<protocol::Report>(input);
  // Inputs are short, and a large frame is read in another way.
  const std::string large =
      protocol::to_frame<protocol::Event>(protocol::Call{1, std::string(input), std::string(4096, ' ')});
  require(reread<protocol::Event>(large + large, input.size() + 1) == large + large, "a large frame arrives whole");
  try_frames<protocol::Event>(large + std::string(input));
  require(protocol::wav_seconds(input).value_or(0) >= 0, "a clip's length is a number, and not negative");
}

}  // namespace toolcell::fuzz
