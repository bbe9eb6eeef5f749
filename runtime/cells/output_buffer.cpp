#include "cells/output_buffer.hpp"

#include <algorithm>
#include <utility>

#include "base/utf8.hpp"

namespace toolcell::cells {
namespace {

Gap gap_for(const OutputItem& item) {
  if (item.kind == ItemKind::text) return {.text_bytes = item.content.size(), .texts = 1};
  return item.kind == ItemKind::image ? Gap{.images = 1} : Gap{.audios = 1};
}

std::string* text_of(std::variant<OutputItem, Gap>& entry) {
  auto* item = std::get_if<OutputItem>(&entry);
  return item != nullptr && item->kind == ItemKind::text ? &item->content : nullptr;
}

void append(std::vector<HeldEntry>& held, std::variant<OutputItem, Gap> entry) {
  if (std::string* text = text_of(entry)) {
    held.emplace_back(HeldText{.text = std::move(*text)});
  } else if (auto* media = std::get_if<OutputItem>(&entry)) {
    held.emplace_back(std::move(*media));
  } else if (Gap* earlier = held.empty() ? nullptr : std::get_if<Gap>(&held.back())) {
    *earlier += std::get<Gap>(entry);
  } else {
    held.emplace_back(std::get<Gap>(entry));
  }
}

}  // namespace

Gap& Gap::operator+=(const Gap& other) {
  text_bytes += other.text_bytes;
  texts += other.texts;
  images += other.images;
  audios += other.audios;
  return *this;
}

Retention Retention::without_budget(const Limits& limits) { return {limits.output_bytes, limits.output_items}; }

Retention Retention::with_budget(const Limits& limits) {
  return {.bytes = mebibyte, .items = limits.output_items, .image_bytes = 8 * mebibyte, .audio_bytes = 62 * mebibyte};
}

std::size_t* OutputBuffer::own_room(ItemKind kind) {
  auto& room = kind == ItemKind::image ? room_.image_bytes : room_.audio_bytes;
  return kind != ItemKind::text && room ? &*room : nullptr;
}

std::size_t OutputBuffer::weight(const Entry& entry) {
  const auto* item = std::get_if<OutputItem>(&entry);
  return item != nullptr && own_room(item->kind) == nullptr ? item->content.size() : 0;
}

std::size_t OutputBuffer::bytes() const {
  return head_bytes_ + tail_bytes_ + (retention_.image_bytes.value_or(0) - room_.image_bytes.value_or(0)) +
         (retention_.audio_bytes.value_or(0) - room_.audio_bytes.value_or(0));
}

void OutputBuffer::add(OutputItem item) {
  std::size_t* room = own_room(item.kind);
  if (item.kind != ItemKind::text && item.content.size() > (room != nullptr ? *room : retention_.bytes - head_bytes_)) {
    add_gap(gap_for(item));
    return;
  }
  if (room != nullptr) *room -= item.content.size();
  add_entry(std::move(item));
}

void OutputBuffer::add_gap(const Gap& gap) {
  Entry* last = nullptr;
  if (!tail_.empty()) last = &tail_.back();
  if (!head_closed_ && !head_.empty()) last = &head_.back();
  if (Gap* earlier = std::get_if<Gap>(last)) {
    *earlier += gap;
  } else {
    add_entry(gap);
  }
}

void OutputBuffer::add_entry(Entry entry) {
  if (!head_closed_ && head_.size() < retention_.items / 2) {
    const std::size_t room = retention_.bytes / 2 - head_bytes_;
    if (weight(entry) <= room) {
      head_bytes_ += weight(entry);
      head_.push_back(std::move(entry));
      return;
    }
    std::string* text = text_of(entry);
    if (text != nullptr && !utf8_head(*text, room).empty()) {
      const std::string_view start = utf8_head(*text, room);
      head_bytes_ += start.size();
      head_.emplace_back(OutputItem{.content = std::string(start)});
      text->erase(0, start.size());
      split_ = true;
    }
  }
  head_closed_ = true;
  tail_bytes_ += weight(entry);
  tail_.push_back(std::move(entry));
  trim_tail();
}

void OutputBuffer::trim_tail() {
  // The mark for the middle is an item too.
  while (!tail_.empty() && head_.size() + tail_.size() + (middle_ == Gap{} ? 0 : 1) > retention_.items)
    drop_from_tail();

  while (head_bytes_ + tail_bytes_ > retention_.bytes) {
    const std::size_t excess = head_bytes_ + tail_bytes_ - retention_.bytes;
    std::string* text = text_of(tail_.front());
    if (text == nullptr || text->size() - tail_skip_ <= excess) {
      drop_from_tail();
      continue;
    }
    const std::size_t kept = utf8_tail(*text, text->size() - tail_skip_ - excess).size();
    const std::size_t cut = text->size() - tail_skip_ - kept;
    tail_skip_ += cut;
    tail_bytes_ -= cut;
    middle_.text_bytes += cut;
    if (tail_skip_ > kept) *text = text->substr(std::exchange(tail_skip_, 0));
  }
}

void OutputBuffer::drop_from_tail() {
  Entry entry = std::move(tail_.front());
  tail_.pop_front();
  if (std::string* text = text_of(entry)) text->erase(0, std::exchange(tail_skip_, 0));
  tail_bytes_ -= weight(entry);
  split_ = false;
  if (const auto* item = std::get_if<OutputItem>(&entry)) {
    if (std::size_t* room = own_room(item->kind)) *room += item->content.size();
    middle_ += gap_for(*item);
  } else {
    middle_ += std::get<Gap>(entry);
  }
}

std::vector<HeldEntry> OutputBuffer::take() {
  std::vector<HeldEntry> held;
  for (Entry& entry : head_) append(held, std::move(entry));
  if (tail_skip_ > 0) text_of(tail_.front())->erase(0, tail_skip_);
  if (split_) {
    auto& rejoined = std::get<HeldText>(held.back());
    if (middle_ != Gap{}) rejoined.gap = middle_;
    rejoined.gap_offset = rejoined.text.size();
    rejoined.text += *text_of(tail_.front());
    tail_.pop_front();
  } else if (middle_ != Gap{}) {
    append(held, middle_);
  }
  for (Entry& entry : tail_) append(held, std::move(entry));
  *this = OutputBuffer(retention_);
  return held;
}

}  // namespace toolcell::cells
