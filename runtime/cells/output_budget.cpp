#include "cells/output_budget.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/concat.hpp"
#include "base/overloaded.hpp"
#include "base/tokens.hpp"
#include "base/utf8.hpp"
#include "protocol/wav.hpp"

namespace toolcell::cells {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t most_marked_gaps = 4;
constexpr double audio_tokens_per_second = 10;

OutputItem text_item(std::string text) { return {.content = std::move(text)}; }

OutputItem gap_item(const Gap& gap, std::string_view scope = "") {
  return text_item(concat("[Code Mode session output limit reached: ", scope, "omitted ", gap.text_bytes,
                          " text bytes; discarded ", gap.texts, " text segments, ", gap.images, " images, ", gap.audios,
                          " audio items]"));
}

/// Adds the text, cut to `tokens`, and split in two around the mark for its gap. The mark is free.
void add_text(std::vector<OutputItem>& items, HeldText held, std::size_t tokens, std::string_view heading = "") {
  const std::size_t size = held.text.size();
  if (size > bytes_in(tokens)) {
    const std::size_t head_size = utf8_head(held.text, bytes_in(tokens) / 2).size();
    const std::size_t tail_size = utf8_tail(held.text, bytes_in(tokens) / 2).size();
    held.text = concat(heading, cut_middle(held.text, tokens));
    // A gap in the part that was cut is marked straight after the cut.
    held.gap_offset = held.gap_offset < head_size ? heading.size() + held.gap_offset
                                                  : held.text.size() - std::min(size - held.gap_offset, tail_size);
  }
  if (!held.gap) {
    items.push_back(text_item(std::move(held.text)));
    return;
  }
  if (held.gap_offset > 0) items.push_back(text_item(held.text.substr(0, held.gap_offset)));
  items.push_back(gap_item(*held.gap));
  if (held.gap_offset < held.text.size()) items.push_back(text_item(held.text.substr(held.gap_offset)));
}

std::vector<OutputItem> without_cutting(std::vector<HeldEntry> held) {
  std::vector<OutputItem> items;
  for (HeldEntry& entry : held) {
    std::visit(Overloaded{
                   [&](HeldText& text) { add_text(items, std::move(text), unlimited); },
                   [&](OutputItem& media) { items.push_back(std::move(media)); },
                   [&](Gap& gap) { items.push_back(gap_item(gap)); },
               },
               entry);
  }
  return items;
}

/// Text alone is cut as a whole. It has one gap at most, between its head and its tail.
std::vector<OutputItem> cut_as_one_text(std::vector<HeldEntry> held, std::size_t tokens) {
  HeldText joined;
  for (const HeldEntry& entry : held) {
    if (const auto* gap = std::get_if<Gap>(&entry)) {
      joined.gap = *gap;
      joined.gap_offset = joined.text.size();
      continue;
    }
    const auto& piece = std::get<HeldText>(entry);
    if (!joined.text.empty()) joined.text += '\n';
    if (piece.gap) {
      joined.gap = piece.gap;
      joined.gap_offset = joined.text.size() + piece.gap_offset;
    }
    joined.text += piece.text;
  }
  if (joined.text.size() <= bytes_in(tokens)) return without_cutting(std::move(held));

  const std::string warning = truncation_warning(tokens_in(joined.text.size()), total_lines(joined.text));
  std::vector<OutputItem> items;
  add_text(items, std::move(joined), tokens, warning);
  return items;
}

std::size_t cost_of(const OutputItem& media) {
  if (media.kind == ItemKind::image) return 0;
  const std::optional<double> seconds = protocol::wav_seconds(media.content);
  return seconds ? static_cast<std::size_t>(std::ceil(*seconds * audio_tokens_per_second))
                 : tokens_in(media.content.size());
}

/// With media among them, the items spend the budget in order.
std::vector<OutputItem> cut_item_by_item(std::vector<HeldEntry> held, std::size_t tokens) {
  std::vector<OutputItem> items;
  std::size_t omitted_texts = 0;
  std::size_t omitted_audios = 0;
  const auto spend_on_text = [&](HeldText& text) {
    const std::size_t cost = tokens_in(text.text.size());
    if (cost > 0 && tokens > 0) {
      add_text(items, std::move(text), tokens);
      tokens -= std::min(cost, tokens);
    } else if (cost > 0) {
      ++omitted_texts;
      if (text.gap) items.push_back(gap_item(*text.gap));
    }
  };
  const auto spend_on_media = [&](OutputItem& media) {
    if (const std::size_t cost = cost_of(media); cost <= tokens) {
      tokens -= cost;
      items.push_back(std::move(media));
    } else {
      ++omitted_audios;
    }
  };
  for (HeldEntry& entry : held) {
    std::visit(Overloaded{spend_on_text, spend_on_media, [&](Gap& gap) { items.push_back(gap_item(gap)); }}, entry);
  }
  if (omitted_texts > 0) items.push_back(text_item(concat("[omitted ", omitted_texts, " text items ...]")));
  if (omitted_audios > 0) items.push_back(text_item(concat("[omitted ", omitted_audios, " audio items ...]")));
  return items;
}

/// The gap that an entry is or has.
const Gap* gap_in(const HeldEntry& entry) {
  const auto* text = std::get_if<HeldText>(&entry);
  return text != nullptr && text->gap ? &*text->gap : std::get_if<Gap>(&entry);
}

bool is_or_was_media(const HeldEntry& entry) {
  const Gap* gap = gap_in(entry);
  return std::holds_alternative<OutputItem>(entry) || (gap != nullptr && gap->images + gap->audios > 0);
}

/// Takes the gaps out and returns their sum, if there are too many to mark one by one.
std::optional<Gap> gather_many_gaps(std::vector<HeldEntry>& held) {
  if (std::cmp_less_equal(std::ranges::count_if(held, gap_in), most_marked_gaps)) return std::nullopt;
  Gap total;
  for (HeldEntry& entry : held) {
    if (const Gap* gap = gap_in(entry)) total += *gap;
    if (auto* text = std::get_if<HeldText>(&entry)) text->gap.reset();
  }
  std::erase_if(held, gap_in);
  return total;
}

}  // namespace

std::vector<OutputItem> to_items(std::vector<HeldEntry> held, std::optional<std::size_t> max_tokens) {
  const auto cut = std::ranges::any_of(held, is_or_was_media) ? cut_item_by_item : cut_as_one_text;
  const std::optional<Gap> total = gather_many_gaps(held);
  std::vector<OutputItem> items = max_tokens ? cut(std::move(held), *max_tokens) : without_cutting(std::move(held));
  if (total) items.push_back(gap_item(*total, "across this observation, "));
  return items;
}

bool exceeds_budget(const std::vector<HeldEntry>& held, std::size_t max_tokens) {
  std::size_t joined_bytes = 0;
  std::size_t item_tokens = 0;
  for (const HeldEntry& entry : held) {
    if (const auto* media = std::get_if<OutputItem>(&entry)) item_tokens += cost_of(*media);
    if (const auto* text = std::get_if<HeldText>(&entry)) {
      joined_bytes += text->text.size() + (joined_bytes > 0 ? 1 : 0);
      item_tokens += tokens_in(text->text.size());
    }
  }
  const bool by_item = std::ranges::any_of(held, is_or_was_media);
  return joined_bytes > 0 && (by_item ? item_tokens > max_tokens : joined_bytes > bytes_in(max_tokens));
}

UncutText uncut_text(const std::vector<HeldEntry>& held) {
  UncutText uncut;
  std::vector<HeldEntry> texts;
  for (const HeldEntry& entry : held) {
    if (const Gap* gap = gap_in(entry)) uncut.lost_bytes += gap->text_bytes;
    if (!std::holds_alternative<OutputItem>(entry)) texts.push_back(entry);
  }
  uncut.text = Observation{.items = without_cutting(std::move(texts))}.text();
  return uncut;
}

}  // namespace toolcell::cells
