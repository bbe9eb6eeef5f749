#include "protocol/frames.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"

namespace toolcell::protocol {
namespace {

using Length = std::uint32_t;

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

constexpr ItemKind last_of(ItemKind) { return ItemKind::audio; }
constexpr ImageDetail last_of(ImageDetail) { return ImageDetail::original; }
constexpr Topic last_of(Topic) { return Topic::notify; }
constexpr TypeScript last_of(TypeScript) { return TypeScript::always; }
/// The causes after this one are for the host alone to declare.
constexpr Cause last_of(Cause) { return Cause::limit; }

/// Counts a message's bytes in place of storing them.
struct ByteCounter {
  std::size_t size = 0;
  void append(const char*, std::size_t count) { size += count; }
};

/// Copying a string of this size takes longer than a further system call.
constexpr std::size_t large_string_bytes = std::size_t{64} << 10U;

/// Gathers a message's small parts, and writes its large strings from where they are.
struct DescriptorSink {
  int descriptor;
  std::string gathered{};

  void append(const char* bytes, std::size_t count) {
    if (count < large_string_bytes) {
      gathered.append(bytes, count);
      return;
    }
    write_all(descriptor, std::exchange(gathered, {}));
    write_all(descriptor, {bytes, count});
  }
};

template <class Sink>
class Writer {
 public:
  explicit Writer(Sink& sink) : sink_(&sink) {}

  template <class T>
  void write(const T& value) {
    if constexpr (Number<T>) {
      sink_->append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      boost::pfr::for_each_field(value, [this](const auto& field) { this->write(field); });
    }
  }
  void write(const std::string& text) {
    write(static_cast<Length>(text.size()));
    sink_->append(text.data(), text.size());
  }
  template <class T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }
  template <class T, std::size_t Size>
  void write(const std::array<T, Size>& values) {
    for (const T& value : values) write(value);
  }
  template <class T>
  void write(const std::vector<T>& values) {
    write(static_cast<std::uint8_t>(values.size()));
    for (const T& value : values) write(value);
  }
  template <class... Alternatives>
  void write(const std::variant<Alternatives...>& message) {
    write(static_cast<std::uint8_t>(message.index()));
    std::visit([this](const auto& alternative) { this->write(alternative); }, message);
  }

 private:
  Sink* sink_;
};

template <class Message>
Length length_of(const Message& message) {
  ByteCounter counter;
  Writer(counter).write(message);
  if (counter.size > std::numeric_limits<Length>::max()) throw std::length_error("a message of more than 4 GiB");
  return static_cast<Length>(counter.size);
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  /// Reads a whole frame. If `storage` holds its bytes, a string that is most of them takes it over in place of a copy.
  template <class Message>
  Message read_frame(std::string* storage) {
    if (const auto length = read<Length>(); length != rest_.size()) throw Violation("a frame of the wrong length");
    if (storage != nullptr) most_ = storage->size() / 2;
    Message message;
    fill(message);
    if (!rest_.empty()) throw Violation("a frame with bytes left over");
    if (storage != nullptr && largest_ != nullptr) {
      const auto start = static_cast<std::size_t>(largest_text_.data() - storage->data());
      storage->resize(start + largest_text_.size());
      *largest_ = std::move(storage->erase(0, start));
    }
    return message;
  }

  template <class T>
  T read() {
    T value{};
    fill(value);
    return value;
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw Violation("a frame that ends too early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class T>
  void fill(T& value) {
    if constexpr (Number<T>) {
      std::ranges::copy(take(sizeof value), reinterpret_cast<char*>(&value));
      if constexpr (std::is_enum_v<T>) {
        if (value > last_of(value)) throw Violation("a frame with an unknown value");
      }
    } else {
      boost::pfr::for_each_field(value, [this](auto& field) { this->fill(field); });
    }
  }
  void fill(bool& value) {
    const auto byte = read<std::uint8_t>();
    if (byte > 1) throw Violation("a frame with an unknown value");
    value = byte == 1;
  }
  void fill(std::string& text) {
    const std::string_view bytes = take(read<Length>());
    if (bytes.size() <= most_) {
      text = bytes;
      return;
    }
    largest_ = &text;
    largest_text_ = bytes;
  }
  template <class T>
  void fill(std::optional<T>& value) {
    if (read<bool>()) fill(value.emplace());
  }
  template <class T, std::size_t Size>
  void fill(std::array<T, Size>& values) {
    for (T& value : values) fill(value);
  }
  template <class T>
  void fill(std::vector<T>& values) {
    values.resize(read<std::uint8_t>());
    for (T& value : values) fill(value);
  }
  template <class... Alternatives>
  void fill(std::variant<Alternatives...>& message) {
    const std::size_t index = read<std::uint8_t>();
    if (index >= sizeof...(Alternatives)) throw Violation("a frame of an unknown kind");
    boost::mp11::mp_with_index<sizeof...(Alternatives)>(
        index, [&](auto known) { this->fill(message.template emplace<decltype(known)::value>()); });
  }

  std::string_view rest_;
  /// A string that is longer than this is left for the end, when `largest_` is to get `largest_text_`.
  std::size_t most_ = std::numeric_limits<std::size_t>::max();
  std::string* largest_ = nullptr;
  std::string_view largest_text_;
};

/// Holds many ordinary frames, yet costs little while a cell is parked.
constexpr std::size_t usual_buffer_bytes = 4096;
/// About what a socket holds.
constexpr std::size_t most_bytes_read = std::size_t{256} << 10U;

}  // namespace

template <class Message>
void append_frame(std::string& out, const Message& message) {
  const Length length = length_of(message);
  out.reserve(out.size() + sizeof length + length);
  Writer writer(out);
  writer.write(length);
  writer.write(message);
}

void write_frame(int descriptor, const Event& event) {
  DescriptorSink sink{descriptor};
  const Length length = length_of(event);
  sink.gathered.reserve(std::min(sizeof length + length, large_string_bytes));
  Writer writer(sink);
  writer.write(length);
  writer.write(event);
  write_all(descriptor, sink.gathered);
}

template <class Message>
Message from_frame(std::string_view frame) {
  return Reader(frame).read_frame<Message>(nullptr);
}

template <class Message>
std::optional<Message> FrameReader::next() {
  const std::optional<std::size_t> size = announced_size();
  if (!size || *size > unread().size()) return std::nullopt;
  if (*size <= usual_buffer_bytes) {
    begin_ += *size;
    return from_frame<Message>(std::string_view(buffer_).substr(begin_ - *size, *size));
  }
  // space() has made the buffer fit this frame exactly.
  std::string frame = std::exchange(buffer_, {});
  end_ = 0;
  return Reader(frame).read_frame<Message>(&frame);
}

template void append_frame(std::string&, const Command&);
template void append_frame(std::string&, const Event&);
template void append_frame(std::string&, const Order&);
template void append_frame(std::string&, const Report&);
template Command from_frame(std::string_view);
template Event from_frame(std::string_view);
template Order from_frame(std::string_view);
template Report from_frame(std::string_view);
template std::optional<Command> FrameReader::next();
template std::optional<Event> FrameReader::next();

std::span<char> FrameReader::space() {
  buffer_.erase(0, begin_);
  end_ -= std::exchange(begin_, 0);
  // A large frame gets its address space at once, but takes memory only as fast as its bytes arrive.
  const std::size_t wanted = std::max(announced_size().value_or(0), usual_buffer_bytes);
  buffer_.reserve(wanted);
  buffer_.resize(std::max(buffer_.size(), std::min(wanted, end_ + most_bytes_read)));
  return std::span(buffer_).subspan(end_);
}

std::optional<std::size_t> FrameReader::announced_size() const {
  if (unread().size() < sizeof(Length)) return std::nullopt;
  const std::size_t size = Reader(unread()).read<Length>();
  if (size > max_frame_bytes_) throw Violation(concat("a frame of ", size, " bytes"));
  return sizeof(Length) + size;
}

}  // namespace toolcell::protocol
