#pragma once

// Each decoder takes a whole file, gives its first frame, and throws ToolError if it is damaged or too large.

#include <string>
#include <string_view>

#include "image/bitmap.hpp"

namespace toolcell::image {

inline constexpr int lossy_quality = 85;

Bitmap decode_png(std::string_view file);
std::string encode_png(const Bitmap& bitmap);

/// The pixels as stored, whatever the orientation.
Bitmap decode_jpeg(std::string_view file);
std::string encode_jpeg(const Bitmap& bitmap);
/// The EXIF orientation, from 1 to 8. It is 1, upright, if the file gives none that makes sense.
unsigned jpeg_orientation(std::string_view file);

Bitmap decode_webp(std::string_view file);
std::string encode_webp(const Bitmap& bitmap, bool lossless);
bool is_lossy_webp(std::string_view file);

Bitmap decode_gif(std::string_view file);

inline const std::uint8_t* bytes_of(std::string_view file) {
  return reinterpret_cast<const std::uint8_t*>(file.data());
}

}  // namespace toolcell::image
