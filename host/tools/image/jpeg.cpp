#include <turbojpeg.h>

#include <algorithm>
#include <array>
#include <new>
#include <stdexcept>

#include "base/concat.hpp"
#include "image/codecs.hpp"

namespace toolcell::image {
namespace {

using namespace std::string_view_literals;
using Handle = std::unique_ptr<void, decltype(&tj3Destroy)>;

constexpr char app1 = '\xE1';
constexpr char start_of_scan = '\xDA';
constexpr std::string_view end_of_image = "\xFF\xD9";

/// Each scan of a progressive file costs a pass over the image, however few bytes it has. Real ones have about ten.
constexpr int max_scans = 100;

Handle open_codec(TJINIT purpose) {
  Handle handle(tj3Init(purpose), tj3Destroy);
  if (!handle) throw std::bad_alloc();
  return handle;
}

/// JPEG files store their inks inverted, as Photoshop did.
void convert_from_cmyk(const Bitmap& bitmap) {
  for (Pixel& pixel : bitmap.pixels()) {
    const auto darkened = [&](std::uint8_t value) { return static_cast<std::uint8_t>(value * pixel[3] / 255); };
    pixel = {darkened(pixel[0]), darkened(pixel[1]), darkened(pixel[2]), 255};
  }
}

/// Reads as much of an unsigned number as `bytes` has.
std::size_t number_at(std::string_view bytes, std::size_t offset, std::size_t length, bool big_endian = true) {
  bytes = bytes.substr(std::min(offset, bytes.size()), length);
  std::size_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    number = number << 8 | static_cast<std::uint8_t>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return number;
}

/// The rest of the file after the start of the first segment with this marker and signature, or nothing.
std::string_view find_segment(std::string_view file, char marker, std::string_view signature = "") {
  for (auto at = file.find('\xFF', 2); at != std::string_view::npos && at + 4 <= file.size();) {
    const auto rest = file.substr(at + 4);
    if (file[at + 1] == marker && rest.starts_with(signature)) return rest.substr(signature.size());
    if (file[at + 1] == start_of_scan) break;
    const bool is_padding = file[at + 1] == '\xFF' || file[at + 1] == '\0';
    at = file.find('\xFF', at + (is_padding ? 1 : 2 + number_at(file, at + 2, 2)));
  }
  return {};
}

/// The library only warns of a file that is cut short or corrupt, but it also warns of quirks that cameras have. It
/// reports just its first warning, so a quirk could hide that the end is missing.
void check_decoded(int result, const Handle& handle, std::string_view file) {
  if (result == 0) return;
  constexpr std::array quirks{"extraneous bytes before marker"sv, "Invalid SOS parameters"sv, "JFIF revision"sv};
  const std::string_view message = tj3GetErrorStr(handle.get());
  if (std::ranges::none_of(quirks, [&](auto text) { return message.find(text) != std::string_view::npos; }) ||
      find_segment(file, start_of_scan).find(end_of_image) == std::string_view::npos) {
    fail_invalid();
  }
}

}  // namespace

Bitmap decode_jpeg(std::string_view file) {
  const Handle handle = open_codec(TJINIT_DECOMPRESS);
  const auto get = [&](TJPARAM parameter) { return std::max(tj3Get(handle.get(), parameter), 0); };
  tj3Set(handle.get(), TJPARAM_SCANLIMIT, max_scans);
  tj3Set(handle.get(), TJPARAM_SAVEMARKERS, 0);
  check_decoded(tj3DecompressHeader(handle.get(), bytes_of(file), file.size()), handle, file);
  Bitmap bitmap(static_cast<std::uint32_t>(get(TJPARAM_JPEGWIDTH)),
                static_cast<std::uint32_t>(get(TJPARAM_JPEGHEIGHT)));
  const bool is_cmyk = get(TJPARAM_COLORSPACE) == TJCS_CMYK || get(TJPARAM_COLORSPACE) == TJCS_YCCK;
  const int format = is_cmyk ? TJPF_CMYK : TJPF_RGBA;
  check_decoded(tj3Decompress8(handle.get(), bytes_of(file), file.size(), bitmap.bytes(), 0, format), handle, file);
  if (is_cmyk) convert_from_cmyk(bitmap);
  return bitmap;
}

std::string encode_jpeg(const Bitmap& bitmap) {
  const Handle handle = open_codec(TJINIT_COMPRESS);
  tj3Set(handle.get(), TJPARAM_QUALITY, lossy_quality);
  // Subsampling would blur coloured text.
  tj3Set(handle.get(), TJPARAM_SUBSAMP, TJSAMP_444);
  unsigned char* bytes = nullptr;
  std::size_t size = 0;
  const int result = tj3Compress8(handle.get(), bitmap.bytes(), static_cast<int>(bitmap.width()), 0,
                                  static_cast<int>(bitmap.height()), TJPF_RGBA, &bytes, &size);
  const std::unique_ptr<void, decltype(&tj3Free)> owner(bytes, tj3Free);
  if (result != 0) throw std::runtime_error(concat("cannot encode a JPEG: ", tj3GetErrorStr(handle.get())));
  return {reinterpret_cast<const char*>(bytes), size};
}

unsigned jpeg_orientation(std::string_view file) {
  constexpr std::size_t orientation_tag = 0x0112;
  constexpr std::size_t entry_bytes = 12;
  const auto tiff = find_segment(file, app1, "Exif\0\0"sv);
  const auto number = [&](std::size_t at, std::size_t length) {
    return number_at(tiff, at, length, tiff.starts_with("MM"));
  };
  const auto directory = number(4, 4);
  for (std::size_t i = 0, count = number(directory, 2); i < count; ++i) {
    const auto entry = directory + 2 + i * entry_bytes;
    const auto value = static_cast<unsigned>(number(entry + 8, 2));
    if (number(entry, 2) == orientation_tag && value >= 1 && value <= 8) return value;
  }
  return 1;
}

}  // namespace toolcell::image
