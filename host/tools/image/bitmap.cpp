#include "image/bitmap.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>
#include <vector>

#include <toolcell/image.hpp>

#include "base/concat.hpp"

namespace toolcell::image {
namespace {

/// A weighted sum of pixels. Colours are weighted by alpha too, so that invisible ones do not bleed into the rest.
using Sum = std::array<float, 4>;

/// The source pixels, along one axis, that make one pixel of the result.
struct Taps {
  std::size_t first = 0;
  std::vector<float> weights{};
};

std::vector<Taps> taps_for(std::uint32_t from, std::uint32_t to) {
  const double radius = static_cast<double>(from) / to;
  std::vector<Taps> all(to);
  for (std::uint32_t i = 0; i < to; ++i) {
    auto& [first, weights] = all[i];
    const double centre = (i + 0.5) * radius - 0.5;
    first = static_cast<std::size_t>(std::max(0.0, std::ceil(centre - radius)));
    for (auto at = first; at < from && static_cast<double>(at) < centre + radius; ++at) {
      weights.push_back(static_cast<float>(radius - std::abs(static_cast<double>(at) - centre)));
    }
    const auto total = static_cast<float>(std::accumulate(weights.begin(), weights.end(), 0.0));
    for (float& weight : weights) weight /= total;
  }
  return all;
}

void add_row(std::span<Sum> sums, std::span<const Pixel> row, float weight) {
  for (std::size_t x = 0; x < row.size(); ++x) {
    const auto [red, green, blue, alpha] = row[x];
    const float share = weight * static_cast<float>(alpha);
    const Sum colour{static_cast<float>(red), static_cast<float>(green), static_cast<float>(blue), 1};
    for (std::size_t c = 0; c < colour.size(); ++c) sums[x][c] += share * colour[c];
  }
}

Pixel blend(std::span<const Sum> columns, const Taps& taps) {
  Sum sum{};
  for (std::size_t i = 0; i < taps.weights.size(); ++i) {
    for (std::size_t c = 0; c < sum.size(); ++c) sum[c] += taps.weights[i] * columns[taps.first + i][c];
  }
  const auto [red, green, blue, alpha] = sum;
  if (alpha <= 0) return {};
  const auto to_byte = [](float value) { return static_cast<std::uint8_t>(std::min(value + 0.5F, 255.0F)); };
  return {to_byte(red / alpha), to_byte(green / alpha), to_byte(blue / alpha), to_byte(alpha)};
}

}  // namespace

Bitmap::Bitmap(std::uint32_t width, std::uint32_t height) : width_(width), height_(height) {
  check_size(width, height);
  // calloc touches no page, so a file that declares more than it holds costs only what it holds.
  pixels_.reset(static_cast<Pixel*>(std::calloc(std::size_t{width} * height, sizeof(Pixel))));
  if (!pixels_) throw std::bad_alloc();
}

Bitmap shrink(const Bitmap& source, std::uint32_t width, std::uint32_t height) {
  const auto across = taps_for(source.width(), width);
  const auto down = taps_for(source.height(), height);
  Bitmap result(width, height);
  std::vector<Sum> columns(source.width());
  for (std::size_t y = 0; y < height; ++y) {
    std::ranges::fill(columns, Sum{});
    for (auto row = down[y].first; const float weight : down[y].weights) add_row(columns, source.row(row++), weight);
    std::ranges::transform(across, result.row(y).begin(), [&](const Taps& taps) { return blend(columns, taps); });
  }
  return result;
}

Bitmap upright(const Bitmap& source, unsigned orientation) {
  const bool swaps_axes = orientation >= 5;
  const bool mirrors_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool mirrors_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Bitmap result = swaps_axes ? Bitmap(source.height(), source.width()) : Bitmap(source.width(), source.height());
  for (std::size_t y = 0; y < source.height(); ++y) {
    const auto row = source.row(mirrors_y ? source.height() - 1 - y : y);
    for (std::size_t x = 0; x < row.size(); ++x) {
      (swaps_axes ? result.row(x)[y] : result.row(y)[x]) = row[mirrors_x ? row.size() - 1 - x : x];
    }
  }
  return result;
}

void fail_invalid() {
  throw ToolError("unable to process image: invalid or unsupported image data", image_error::invalid);
}

void check_size(std::uint64_t width, std::uint64_t height) {
  if (width == 0 || height == 0) fail_invalid();
  if (width * height <= max_image_pixels) return;
  throw ToolError(
      concat("unable to process image: ", width, 'x', height, " is over the limit of ", max_image_pixels, " pixels"),
      image_error::too_large);
}

}  // namespace toolcell::image
