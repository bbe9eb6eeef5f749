#pragma once

// From the bytes that a command prints to the text that a caller gets.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace toolcell::shell {

struct Output {
  /// UTF-8, with a marker in place of what was omitted.
  std::string text{};
  /// All that the command printed, whether kept or not.
  std::size_t raw_bytes = 0;
  std::size_t omitted_bytes = 0;
};

inline constexpr std::size_t max_stream_bytes = 1U << 20U;

/// Keeps the start and the end of a stream, however long it is.
class OutputBuffer {
 public:
  explicit OutputBuffer(std::size_t capacity = max_stream_bytes) : half_(capacity / 2) {}

  void append(std::string_view bytes);
  /// Empties the buffer. Unless the stream has ended, the start of an unfinished character stays for the next time.
  Output take(bool ended);

 private:
  void trim_tail();

  std::size_t half_;
  std::string head_;
  std::size_t omitted_ = 0;
  std::string tail_;
};

/// The text or, if it is over the budget, a warning and its two ends.
std::string fit_to_tokens(const Output& output, std::optional<std::size_t> budget);

/// Cuts the middles out of two streams, so that with the markers they have at most `characters` between them.
void fit_to_characters(Output& first, Output& second, std::size_t characters);

/// For a command that the sandbox refuses Unix sockets: adds a line that says so, if it has failed for that reason.
void explain_refused_socket(Output& output, std::optional<int> exit_code);

/// The result of `exec_command` and `write_stdin`.
struct Chunk {
  std::string id{};
  std::chrono::duration<double> wall_time{};
  std::optional<int> exit_code{};
  /// Has a meaning only while there is no exit code.
  std::uint64_t session_id = 0;
  std::size_t original_tokens = 0;
  std::string output{};
};

/// The form that a direct call gets.
std::string as_text(const Chunk& chunk);

}  // namespace toolcell::shell
