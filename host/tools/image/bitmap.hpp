#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>

namespace toolcell::image_error {
inline constexpr const char* invalid = "image_invalid";
inline constexpr const char* too_large = "image_too_large";
inline constexpr const char* unreadable = "image_unreadable";
}  // namespace toolcell::image_error

namespace toolcell::image {

/// Red, green, blue and alpha; the colours are not multiplied by the alpha.
using Pixel = std::array<std::uint8_t, 4>;

/// Throws ToolError unless an image of this size may be decoded.
void check_size(std::uint64_t width, std::uint64_t height);
[[noreturn]] void fail_invalid();

class Bitmap {
 public:
  /// Transparent at first. Checks the size before it takes any memory.
  Bitmap(std::uint32_t width, std::uint32_t height);

  std::uint32_t width() const { return width_; }
  std::uint32_t height() const { return height_; }
  std::span<Pixel> pixels() const { return {pixels_.get(), std::size_t{width_} * height_}; }
  std::span<Pixel> row(std::size_t y) const { return pixels().subspan(y * width_, width_); }
  std::uint8_t* bytes() const { return reinterpret_cast<std::uint8_t*>(pixels_.get()); }

 private:
  std::uint32_t width_;
  std::uint32_t height_;
  std::unique_ptr<Pixel, decltype(&std::free)> pixels_{nullptr, std::free};
};

/// Resamples to a size that is no larger, with a triangle filter.
Bitmap shrink(const Bitmap& source, std::uint32_t width, std::uint32_t height);

/// Turns and mirrors as an EXIF orientation from 1 to 8 says.
Bitmap upright(const Bitmap& source, unsigned orientation);

}  // namespace toolcell::image
