#include <stdexcept>

#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>

#include "image/codecs.hpp"

namespace toolcell::image {

// The demuxer presents a still image as an animation of one frame, and checks that frames lie within the canvas.
Bitmap decode_webp(std::string_view file) {
  const WebPData data{bytes_of(file), file.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> demuxer(WebPDemux(&data), WebPDemuxDelete);
  WebPIterator frame{};
  if (!demuxer || !WebPDemuxGetFrame(demuxer.get(), 1, &frame)) fail_invalid();
  const std::unique_ptr<WebPIterator, decltype(&WebPDemuxReleaseIterator)> owner(&frame, WebPDemuxReleaseIterator);

  Bitmap canvas(WebPDemuxGetI(demuxer.get(), WEBP_FF_CANVAS_WIDTH),
                WebPDemuxGetI(demuxer.get(), WEBP_FF_CANVAS_HEIGHT));
  const std::size_t stride = canvas.row(0).size_bytes();
  const std::size_t start =
      static_cast<std::size_t>(frame.y_offset) * stride + static_cast<std::size_t>(frame.x_offset) * sizeof(Pixel);
  if (!WebPDecodeRGBAInto(frame.fragment.bytes, frame.fragment.size, canvas.bytes() + start,
                          canvas.pixels().size_bytes() - start, static_cast<int>(stride))) {
    fail_invalid();
  }
  return canvas;
}

std::string encode_webp(const Bitmap& bitmap, bool lossless) {
  const auto width = static_cast<int>(bitmap.width());
  const auto height = static_cast<int>(bitmap.height());
  const auto stride = static_cast<int>(bitmap.row(0).size_bytes());
  std::uint8_t* bytes = nullptr;
  const std::size_t size = lossless ? WebPEncodeLosslessRGBA(bitmap.bytes(), width, height, stride, &bytes)
                                    : WebPEncodeRGBA(bitmap.bytes(), width, height, stride, lossy_quality, &bytes);
  const std::unique_ptr<void, decltype(&WebPFree)> owner(bytes, WebPFree);
  if (size == 0) throw std::runtime_error("cannot encode a WebP image");
  return {reinterpret_cast<const char*>(bytes), size};
}

bool is_lossy_webp(std::string_view file) {
  constexpr int lossy_format = 1;
  WebPBitstreamFeatures features{};
  return WebPGetFeatures(bytes_of(file), file.size(), &features) == VP8_STATUS_OK && features.format == lossy_format;
}

}  // namespace toolcell::image
