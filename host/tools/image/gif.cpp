#include <algorithm>
#include <array>
#include <vector>

#include <gif_lib.h>

#include "image/codecs.hpp"

namespace toolcell::image {
namespace {

using Palette = std::array<Pixel, 256>;

struct CloseGif {
  void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
};

void check(int result) {
  if (result == GIF_ERROR) fail_invalid();
}

int read_bytes(GifFileType* gif, GifByteType* out, int wanted) {
  auto& rest = *static_cast<std::string_view*>(gif->UserData);
  const auto count = rest.copy(reinterpret_cast<char*>(out), static_cast<std::size_t>(wanted));
  rest.remove_prefix(count);
  return static_cast<int>(count);
}

/// Reads up to the first frame's pixels, and returns the colour that is transparent in it.
int seek_first_frame(GifFileType* gif) {
  GraphicsControlBlock control{};
  control.TransparentColor = NO_TRANSPARENT_COLOR;
  GifRecordType record{};
  for (check(DGifGetRecordType(gif, &record)); record == EXTENSION_RECORD_TYPE;
       check(DGifGetRecordType(gif, &record))) {
    int code = 0;
    GifByteType* block = nullptr;
    check(DGifGetExtension(gif, &code, &block));
    if (code == GRAPHICS_EXT_FUNC_CODE && block) check(DGifExtensionToGCB(block[0], block + 1, &control));
    while (block) check(DGifGetExtensionNext(gif, &block));
  }
  if (record != IMAGE_DESC_RECORD_TYPE) fail_invalid();
  check(DGifGetImageHeader(gif));
  return control.TransparentColor;
}

Palette palette_of(const GifFileType& gif, int transparent) {
  const ColorMapObject* map = gif.Image.ColorMap ? gif.Image.ColorMap : gif.SColorMap;
  if (!map) fail_invalid();
  Palette palette{};
  for (int i = 0; i < map->ColorCount; ++i) {
    const auto [red, green, blue] = map->Colors[i];
    if (i != transparent) palette.at(static_cast<std::size_t>(i)) = {red, green, blue, 255};
  }
  return palette;
}

/// The frame's rows in the order in which the file has them.
std::vector<int> row_order(const GifImageDesc& frame) {
  struct Pass {
    int first, step;
  };
  const auto passes = frame.Interlace ? std::vector<Pass>{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : std::vector<Pass>{{0, 1}};
  std::vector<int> rows;
  for (const auto [first, step] : passes) {
    for (int row = first; row < frame.Height; row += step) rows.push_back(row);
  }
  return rows;
}

}  // namespace

Bitmap decode_gif(std::string_view file) {
  const std::unique_ptr<GifFileType, CloseGif> gif(DGifOpen(&file, read_bytes, nullptr));
  if (!gif) fail_invalid();
  const int transparent = seek_first_frame(gif.get());
  const Palette palette = palette_of(*gif, transparent);
  const GifImageDesc& frame = gif->Image;
  if (frame.Width == 0 || frame.Height == 0) fail_invalid();

  // As in browsers, the canvas grows to hold a first frame that sticks out of it.
  Bitmap canvas(static_cast<std::uint32_t>(std::max(gif->SWidth, frame.Left + frame.Width)),
                static_cast<std::uint32_t>(std::max(gif->SHeight, frame.Top + frame.Height)));
  std::vector<GifPixelType> colours(static_cast<std::size_t>(frame.Width));
  for (const int row : row_order(frame)) {
    check(DGifGetLine(gif.get(), colours.data(), frame.Width));
    const int y = frame.Top + row;
    std::ranges::transform(colours, canvas.row(static_cast<std::size_t>(y)).begin() + frame.Left,
                           [&](GifPixelType colour) { return palette[colour]; });
  }
  return canvas;
}

}  // namespace toolcell::image
