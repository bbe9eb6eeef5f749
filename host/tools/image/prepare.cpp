#include <algorithm>
#include <array>
#include <cmath>

#include <toolcell/image.hpp>

#include "base/base64.hpp"
#include "base/concat.hpp"
#include "image/codecs.hpp"

namespace toolcell {
namespace {

using image::Bitmap;

constexpr std::uint64_t patch_side = 32;

/// A larger file is encoded again even if its pixels fit, so that its data URL stays under the limit for one result.
constexpr std::size_t max_passed_bytes = std::size_t{45} << 20;

struct Format {
  std::string_view signature;
  std::string_view mime_type;
  Bitmap (*decode)(std::string_view file);
  /// Encodes a new bitmap with the same settings as `file`.
  std::string (*encode)(const Bitmap& bitmap, std::string_view file);
  bool is_accepted_by_models = true;
};

std::string as_png(const Bitmap& bitmap, std::string_view) { return encode_png(bitmap); }

/// The new file has no EXIF data to say which way is up.
std::string as_jpeg(const Bitmap& bitmap, std::string_view file) {
  return encode_jpeg(upright(bitmap, image::jpeg_orientation(file)));
}

std::string as_webp(const Bitmap& bitmap, std::string_view file) {
  return encode_webp(bitmap, !image::is_lossy_webp(file));
}

constexpr std::array formats{
    Format{"\x89PNG", "image/png", image::decode_png, as_png},
    Format{"\xFF\xD8\xFF", "image/jpeg", image::decode_jpeg, as_jpeg},
    Format{"RIFF", "image/webp", image::decode_webp, as_webp},
    Format{"GIF8", "image/png", image::decode_gif, as_png, false},
};

ImageSize at_least_one_pixel(std::uint64_t width, std::uint64_t height) {
  return {std::max(static_cast<std::uint32_t>(width), 1U), std::max(static_cast<std::uint32_t>(height), 1U)};
}

ImageSize fit_longest_side(ImageSize size, std::uint64_t limit) {
  const std::uint64_t longest = std::max(size.width, size.height);
  if (longest <= limit) return size;
  const auto scaled = [&](std::uint64_t side) { return (side * limit + longest / 2) / longest; };
  return at_least_one_pixel(scaled(size.width), scaled(size.height));
}

// Scales to the area of `limit` patches, then further until one side is a whole number of them. It works in integers,
// because in floating point that side can come out a pixel short.
ImageSize fit_patches(ImageSize size, std::uint64_t limit) {
  const std::uint64_t width = size.width;
  const std::uint64_t height = size.height;
  const auto patches = [](std::uint64_t side) { return (side + patch_side - 1) / patch_side; };
  if (patches(width) * patches(height) <= limit) return size;

  const auto whole_patches = [&](std::uint64_t side, std::uint64_t other_side) {
    const std::uint64_t square = limit * side / other_side;
    return static_cast<std::uint64_t>(std::sqrt(square)) * patch_side;
  };
  const auto most_width = whole_patches(width, height);
  const auto most_height = whole_patches(height, width);
  return at_least_one_pixel(std::min(most_width, width * most_height / height),
                            std::min(most_height, height * most_width / width));
}

const Format& format_of(std::string_view bytes) {
  const auto* format = std::ranges::find_if(formats, [&](const Format& f) { return bytes.starts_with(f.signature); });
  if (format == formats.end()) image::fail_invalid();
  return *format;
}

}  // namespace

ImageSize fit_image(ImageSize size, ImageDetail detail) {
  const bool is_high = detail != ImageDetail::original;
  return fit_patches(fit_longest_side(size, is_high ? 2048 : 6000), is_high ? 2500 : 10'000);
}

PreparedImage prepare_image(std::string_view bytes, ImageDetail detail) {
  const Format& format = format_of(bytes);
  Bitmap bitmap = format.decode(bytes);
  const ImageSize size{bitmap.width(), bitmap.height()};
  const ImageSize fitted = fit_image(size, detail);
  if (fitted != size) bitmap = shrink(bitmap, fitted.width, fitted.height);
  const bool passes = fitted == size && format.is_accepted_by_models && bytes.size() <= max_passed_bytes;
  return {std::string(format.mime_type), passes ? std::string(bytes) : format.encode(bitmap, bytes)};
}

std::optional<std::string> shrink_image_url(std::string_view url, std::size_t max_bytes) try {
  const std::string bytes = from_base64(url.substr(url.find(',') + 1)).bytes;
  const Format& format = format_of(bytes);
  const Bitmap bitmap = format.decode(bytes);
  ImageSize size = fit_image({bitmap.width(), bitmap.height()}, ImageDetail::original);
  while (true) {
    const std::string file = format.encode(shrink(bitmap, size.width, size.height), bytes);
    std::string smaller = concat("data:", format.mime_type, ";base64,", to_base64(file));
    if (smaller.size() <= max_bytes) return smaller;
    if (size == ImageSize{1, 1}) return std::nullopt;
    // A file's size goes roughly with its area. Aiming a little low makes one more try enough.
    const double scale = 0.9 * std::sqrt(static_cast<double>(max_bytes) / static_cast<double>(smaller.size()));
    size = at_least_one_pixel(static_cast<std::uint64_t>(size.width * scale),
                              static_cast<std::uint64_t>(size.height * scale));
  }
} catch (const ToolError&) {
  return std::nullopt;
}

}  // namespace toolcell
