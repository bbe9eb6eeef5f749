#include <stdexcept>

#include <png.h>

#include "base/concat.hpp"
#include "image/codecs.hpp"

namespace toolcell::image {
namespace {

struct Png : png_image {
  Png() : png_image{} { version = PNG_IMAGE_VERSION; }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { png_image_free(this); }
};

}  // namespace

Bitmap decode_png(std::string_view file) {
  Png png;
  if (!png_image_begin_read_from_memory(&png, file.data(), file.size())) fail_invalid();
  Bitmap bitmap(png.width, png.height);
  png.format = PNG_FORMAT_RGBA;
  // Otherwise libpng takes 16-bit samples to be linear, which viewers do not, and brightens them.
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  if (!png_image_finish_read(&png, nullptr, bitmap.bytes(), 0, nullptr)) fail_invalid();
  return bitmap;
}

std::string encode_png(const Bitmap& bitmap) {
  Png png;
  png.width = bitmap.width();
  png.height = bitmap.height();
  png.format = PNG_FORMAT_RGBA;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string file(size, '\0');
  if (!png_image_write_to_memory(&png, file.data(), &size, 0, bitmap.bytes(), 0, nullptr)) {
    throw std::runtime_error(concat("cannot encode a PNG: ", png.message));
  }
  file.resize(size);
  return file;
}

}  // namespace toolcell::image
