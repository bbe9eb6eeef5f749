#pragma once

// One item that a provider refuses costs the whole request, and every later one in that conversation.

#include <cstddef>
#include <string>
#include <string_view>

#include <toolcell/observation.hpp>

namespace toolcell {

// OpenAI counts characters. Counting bytes is never too lax.
inline constexpr std::size_t max_provider_text_bytes = 10'485'760;
inline constexpr std::size_t max_openai_image_url_bytes = 20'971'520;
inline constexpr std::size_t max_anthropic_image_url_bytes = 5'242'880;

/// The text that stands in for an image or audio item.
OutputItem left_out(const OutputItem& item, std::string_view why);

/// An image or audio item whose URL is exactly `data:<type>;base64,<padded digits>`, or else a text that says why it
/// was left out. A script can put anything after `data:`. A text is returned as it is.
OutputItem with_clean_url(OutputItem item);

/// As with_clean_url, and also cuts a text that is too long. An image must be PNG, JPEG, GIF or WebP, and gets the type
/// that its content has.
OutputItem accepted_by_provider(OutputItem item, std::size_t max_image_url_bytes = max_openai_image_url_bytes);

// The parts of a clean URL.
std::string_view media_type_of(std::string_view url);
std::string_view base64_of(std::string_view url);

}  // namespace toolcell
