#include "protocol/wav.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include <boost/endian/conversion.hpp>

#include "base/base64.hpp"

namespace toolcell::protocol {
namespace {

/// Real files have their samples start well within this.
constexpr std::size_t header_characters = 1 << 16;

std::uint32_t number_at(std::string_view bytes, std::size_t offset) {
  return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(bytes.data()) + offset);
}

}  // namespace

std::optional<double> wav_seconds(std::string_view data_url) {
  const std::size_t comma = data_url.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const std::string_view encoded = data_url.substr(comma + 1);
  const std::size_t file_bytes = (encoded.find_last_not_of('=') + 1) * 3 / 4;

  const std::string header = from_base64(encoded.substr(0, header_characters)).bytes;
  if (header.size() < 12 || !header.starts_with("RIFF") || header.compare(8, 4, "WAVE") != 0) return std::nullopt;

  // Each chunk is a name, a size and that many bytes, padded to an even count.
  std::uint32_t bytes_per_second = 0;
  for (std::size_t at = 12; at + 8 <= header.size();) {
    const std::string_view chunk = std::string_view(header).substr(at);
    const std::size_t size = number_at(chunk, 4);
    at += 8;
    if (chunk.starts_with("fmt ") && chunk.size() >= 20) bytes_per_second = number_at(chunk, 16);
    // A file that was written as a stream claims more samples than it has.
    if (chunk.starts_with("data") && bytes_per_second > 0) {
      return static_cast<double>(std::min(size, file_bytes - at)) / bytes_per_second;
    }
    at += size + size % 2;
  }
  return std::nullopt;
}

}  // namespace toolcell::protocol
