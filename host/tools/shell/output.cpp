#include "shell/output.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "base/utf8.hpp"

namespace toolcell::shell {
namespace {

constexpr std::size_t longest_character = 4;

/// How many bytes at the end are the start of a character that needs more.
std::size_t unfinished_bytes(std::string_view bytes) {
  for (std::size_t have = 1; have < longest_character && have <= bytes.size(); ++have) {
    const char byte = bytes[bytes.size() - have];
    if (is_utf8_continuation(byte)) continue;
    const auto needs = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(byte)));
    return needs > have && needs <= longest_character ? have : 0;
  }
  return 0;
}

/// How many bytes at the start are the rest of a character.
std::size_t orphaned_bytes(std::string_view bytes) {
  const auto start = bytes.substr(0, longest_character - 1);
  return static_cast<std::size_t>(std::ranges::find_if_not(start, is_utf8_continuation) - start.begin());
}

std::string omission(std::size_t bytes) { return concat("... ", bytes, " bytes omitted ..."); }
std::string omission_line(std::size_t bytes) { return concat('\n', omission(bytes), '\n'); }

std::size_t offset_of_character(std::string_view text, std::size_t index) {
  const auto* found =
      std::ranges::find_if(text, [&](char byte) { return !is_utf8_continuation(byte) && index-- == 0; });
  return static_cast<std::size_t>(found - text.begin());
}

void cut_to_characters(Output& output, std::size_t limit) {
  const std::string_view text = output.text;
  const std::size_t length = count_characters(text);
  if (length <= limit) return;

  // The marker that says how much is missing is used only if it leaves most of the room to the text.
  const std::size_t full_marker = omission_line(output.raw_bytes).size();
  const bool roomy = limit >= 2 * full_marker;
  const std::size_t kept = roomy ? limit - full_marker : limit - std::min<std::size_t>(limit, 1);
  const auto head = text.substr(0, offset_of_character(text, kept - (kept / 2)));
  const auto tail = text.substr(offset_of_character(text, length - (kept / 2)));
  output.omitted_bytes = output.raw_bytes - std::min(output.raw_bytes, head.size() + tail.size());
  const std::string short_marker = limit > 0 ? "…" : "";
  output.text = concat(head, roomy ? omission_line(output.omitted_bytes) : short_marker, tail);
}

}  // namespace

void OutputBuffer::append(std::string_view bytes) {
  const std::size_t room = std::min(half_ - head_.size(), bytes.size());
  head_ += bytes.substr(0, room);
  tail_ += bytes.substr(room);
  // Trimming only at twice the size keeps the cost per byte constant.
  if (tail_.size() > 2 * half_) trim_tail();
}

void OutputBuffer::trim_tail() {
  const std::size_t excess = tail_.size() - std::min(tail_.size(), half_);
  tail_.erase(0, excess);
  omitted_ += excess;
}

Output OutputBuffer::take(bool ended) {
  trim_tail();
  std::size_t raw_bytes = head_.size() + omitted_ + tail_.size();
  std::string head = std::exchange(head_, {});
  std::string tail = std::exchange(tail_, {});
  std::size_t omitted = std::exchange(omitted_, 0);

  if (omitted > 0) {
    head.resize(head.size() - unfinished_bytes(head));
    tail.erase(0, orphaned_bytes(tail));
    omitted = raw_bytes - head.size() - tail.size();
    head += omission_line(omitted);
  }
  std::string text = std::move(head) + tail;
  if (!ended) {
    const std::size_t held = unfinished_bytes(text);
    append(std::string_view(text).substr(text.size() - held));
    text.resize(text.size() - held);
    raw_bytes -= held;
  }
  return {repair_utf8(std::move(text)), raw_bytes, omitted};
}

std::string fit_to_tokens(const Output& output, std::optional<std::size_t> budget) {
  if (!budget || output.text.size() <= bytes_in(*budget)) return output.text;
  const std::string detail = output.omitted_bytes > 0 ? omission(output.omitted_bytes) : total_lines(output.text);
  return truncation_warning(tokens_in(output.raw_bytes), detail) + cut_middle(output.text, *budget);
}

void fit_to_characters(Output& first, Output& second, std::size_t characters) {
  // Each has a right to half, and may use what the other does not.
  const std::size_t reserved_for_second = std::min(count_characters(second.text), characters / 2);
  cut_to_characters(first, characters - reserved_for_second);
  cut_to_characters(second, characters - count_characters(first.text));
}

void explain_refused_socket(Output& output, std::optional<int> exit_code) {
  if (exit_code.value_or(0) == 0) return;
  const std::string text = lower_case(output.text);
  const auto has = [&](const char* words) { return text.find(words) != std::string::npos; };
  if (!has("operation not permitted") && !has("eperm")) return;
  if (!has("socket") && !has("listen") && !has("unix")) return;
  output.text += concat(text.ends_with('\n') ? "" : "\n",
                        "Note: with the network off, the sandbox refuses Unix sockets, because this kernel cannot keep "
                        "those outside out of reach. Do without them (in Python, use the \"fork\" or \"spawn\" start "
                        "method), or ask for require_escalated.\n");
}

std::string as_text(const Chunk& chunk) {
  std::array<char, 32> seconds{};
  std::to_chars(seconds.begin(), seconds.end(), chunk.wall_time.count(), std::chars_format::fixed, 4);
  const std::string state = chunk.exit_code ? concat("exited with code ", *chunk.exit_code)
                                            : concat("running with session ID ", chunk.session_id);
  return concat("Chunk ID: ", chunk.id, "\nWall time: ", seconds.data(), " seconds\nProcess ", state,
                "\nOriginal token count: ", chunk.original_tokens, "\nOutput:\n", chunk.output);
}

}  // namespace toolcell::shell
