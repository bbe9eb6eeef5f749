#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include <toolcell/limits.hpp>
#include <toolcell/observation.hpp>

namespace toolcell::cells {

/// Output that there was no room for.
struct Gap {
  std::size_t text_bytes = 0;
  std::size_t texts = 0;
  std::size_t images = 0;
  std::size_t audios = 0;

  Gap& operator+=(const Gap& other);
  friend bool operator==(const Gap&, const Gap&) = default;
};

/// A text whose middle may be missing.
struct HeldText {
  std::string text{};
  /// What is missing at `gap_offset`, if anything.
  std::optional<Gap> gap{};
  std::size_t gap_offset = 0;
};

/// An OutputItem here is an image or an audio clip.
using HeldEntry = std::variant<HeldText, OutputItem, Gap>;

/// How much output is held between two observations.
struct Retention {
  std::size_t bytes = 0;
  std::size_t items = 0;
  /// If given, media have this much room of their own, and take none of `bytes`.
  std::optional<std::size_t> image_bytes{};
  std::optional<std::size_t> audio_bytes{};

  static Retention without_budget(const Limits& limits);
  /// A budget will keep far less anyway. These are the figures that models have seen in truncation warnings.
  static Retention with_budget(const Limits& limits);
};

/// Holds the head and the tail of a cell's output in bounded memory, and counts what falls between.
class OutputBuffer {
 public:
  explicit OutputBuffer(const Retention& retention) : retention_(retention) {}

  void add(OutputItem item);

  /// Everything since the last call, in order.
  std::vector<HeldEntry> take();

  /// The size of the texts and media that it holds.
  std::size_t bytes() const;

 private:
  using Entry = std::variant<OutputItem, Gap>;

  /// What is left of the room that this kind of item has to itself, or null if it has none.
  std::size_t* own_room(ItemKind kind);
  std::size_t weight(const Entry& entry);
  void add_gap(const Gap& gap);
  void add_entry(Entry entry);
  void trim_tail();
  void drop_from_tail();

  Retention retention_;
  Retention room_ = retention_;
  std::vector<Entry> head_;
  std::size_t head_bytes_ = 0;
  Gap middle_;
  std::deque<Entry> tail_;
  std::size_t tail_bytes_ = 0;
  bool head_closed_ = false;
  /// The last text of the head and the first of the tail are parts of one.
  bool split_ = false;
  /// The start of the tail's first text that has gone to the middle. Erasing it at once would be quadratic.
  std::size_t tail_skip_ = 0;
};

}  // namespace toolcell::cells
