#include "schema/pattern.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <stdexcept>
#include <utility>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

namespace toolcell::schema {
namespace {

constexpr std::uint32_t match_limit = 10'000'000;
constexpr std::uint32_t heap_limit_kib = 128 * 1024;

template <class Object>
auto own(Object* object, void (*release)(Object*)) {
  if (object == nullptr) throw std::bad_alloc();
  return std::unique_ptr<Object, void (*)(Object*)>(object, release);
}

struct Meter {
  Steps* steps;
  std::size_t position = 0;
};

/// Runs before each item of the pattern. PCRE2's match limit is not enough: it starts anew at each place in the text,
/// and does not count the characters that a repeat runs over, so `[a-z]+\d` would be quadratic and unlimited.
int charge_step(pcre2_callout_block* block, void* data) {
  auto& meter = *static_cast<Meter*>(data);
  const auto before = std::exchange(meter.position, block->current_position);
  const auto distance = std::max(before, meter.position) - std::min(before, meter.position);
  return meter.steps->spend(1 + static_cast<std::int64_t>(distance / 16)) ? 0 : PCRE2_ERROR_CALLOUT;
}

}  // namespace

Pattern::Pattern(std::string source) : source_(std::move(source)) {
  constexpr std::uint32_t like_javascript = PCRE2_UTF | PCRE2_ALT_BSUX | PCRE2_DOLLAR_ENDONLY |
                                            PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF |
                                            PCRE2_NEVER_BACKSLASH_C;
  const auto context = own(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALT_BSUX);
  pcre2_set_newline(context.get(), PCRE2_NEWLINE_ANYCRLF);
  int error = 0;
  std::size_t offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source_.data()), source_.size(),
                            like_javascript | PCRE2_AUTO_CALLOUT, &error, &offset, context.get()),
              pcre2_code_free);
  if (code_) return;
  std::array<PCRE2_UCHAR, 256> reason{};
  pcre2_get_error_message(error, reason.data(), reason.size());
  throw std::invalid_argument(reinterpret_cast<const char*>(reason.data()));
}

std::optional<bool> Pattern::search(std::string_view text, Steps& steps) const {
  if (!steps.spend(std::ssize(text) / 16)) return std::nullopt;
  const auto context = own(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  const auto match = own(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  Meter meter{.steps = &steps};
  pcre2_set_callout(context.get(), charge_step, &meter);
  pcre2_set_match_limit(context.get(), match_limit);
  pcre2_set_heap_limit(context.get(), heap_limit_kib);
  const int result = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), 0, 0, match.get(),
                                 context.get());
  const bool is_not_text = result <= PCRE2_ERROR_UTF8_ERR1 && result >= PCRE2_ERROR_UTF8_ERR21;
  if (result < 0 && result != PCRE2_ERROR_NOMATCH && !is_not_text) return std::nullopt;
  return result >= 0;
}

}  // namespace toolcell::schema
