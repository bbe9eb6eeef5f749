#include <algorithm>
#include <random>

#include <gmock/gmock.h>

#include <toolcell/image.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "image/codecs.hpp"

namespace toolcell::image {
namespace {

using namespace std::string_literals;

constexpr Pixel red{255, 0, 0, 255};
constexpr Pixel green{0, 255, 0, 255};
constexpr Pixel blue{0, 0, 255, 255};
constexpr Pixel white{255, 255, 255, 255};

/// Red, green, blue and white, in reading order.
Bitmap quarters(std::uint32_t width, std::uint32_t height) {
  Bitmap bitmap(width, height);
  for (std::size_t y = 0; y < height; ++y) {
    std::ranges::fill(bitmap.row(y).first(width / 2), y < height / 2 ? red : blue);
    std::ranges::fill(bitmap.row(y).subspan(width / 2), y < height / 2 ? green : white);
  }
  return bitmap;
}

char letter_of(Pixel pixel) {
  for (const auto& [colour, letter] : {std::pair{red, 'R'}, {green, 'G'}, {blue, 'B'}, {white, 'W'}, {Pixel{}, '.'}}) {
    if (std::ranges::equal(pixel, colour, [](int a, int b) { return std::abs(a - b) < 24; })) return letter;
  }
  return '?';
}

/// The size, and the colours of the corners in reading order.
std::string describe(const Bitmap& bitmap) {
  const auto top = bitmap.row(0);
  const auto bottom = bitmap.row(bitmap.height() - 1);
  return concat(bitmap.width(), 'x', bitmap.height(), ' ', letter_of(top.front()), letter_of(top.back()),
                letter_of(bottom.front()), letter_of(bottom.back()));
}

std::string failure_of(std::string_view file) {
  try {
    prepare_image(file, ImageDetail::high);
  } catch (const ToolError& error) {
    return error.code();
  }
  return "none";
}

std::string sample(std::string_view name) {
  return read_file(concat(TOOLCELL_SOURCE_DIR "/tests/image/samples/", name), max_image_bytes);
}

std::vector<std::string> small_files() {
  const Bitmap bitmap = quarters(32, 32);
  return {encode_png(bitmap), encode_jpeg(bitmap), encode_webp(bitmap, true), encode_webp(bitmap, false),
          sample("interlaced.gif")};
}

TEST(ImageSizes, AreThoseThatModelsAreShown) {
  struct Example {
    ImageDetail detail;
    ImageSize size;
    std::string_view expected;
  };
  for (const auto& [detail, size, expected] : {Example{ImageDetail::high, {4096, 1024}, "2048x512 RGBW"},
                                               {ImageDetail::high, {2048, 2048}, "1600x1600 RGBW"},
                                               {ImageDetail::high, {4000, 3000}, "1824x1368 RGBW"},
                                               {ImageDetail::original, {8000, 500}, "6000x375 RGBW"},
                                               {ImageDetail::original, {4000, 3000}, "3669x2752 RGBW"}}) {
    const PreparedImage image = prepare_image(encode_jpeg(quarters(size.width, size.height)), detail);
    EXPECT_EQ(image.mime_type, "image/jpeg");
    EXPECT_EQ(describe(decode_jpeg(image.bytes)), expected);
  }
}

TEST(ImageSizes, RoundTheShortSideToNearestButNeverToNothing) {
  EXPECT_EQ(fit_image({3000, 1000}, ImageDetail::high), (ImageSize{2048, 683}));
  EXPECT_EQ(fit_image({1, 100'000}, ImageDetail::high), (ImageSize{1, 2048}));
  EXPECT_EQ(fit_image({1600, 1600}, ImageDetail::high), (ImageSize{1600, 1600}));
}

TEST(ImageSizes, AlwaysFitAndNeverGrow) {
  for (std::uint32_t width = 1; width < 9000; width += 61) {
    for (std::uint32_t height = 1; height < 9000; height += 67) {
      const auto [w, h] = fit_image({width, height}, ImageDetail::high);
      ASSERT_TRUE(w <= std::min(width, 2048U) && h <= std::min(height, 2048U)) << width << 'x' << height;
      ASSERT_LE((w + 31) / 32 * ((h + 31) / 32), 2500U) << width << 'x' << height;
    }
  }
}

TEST(ImageFormats, ThatFitArePassedOnUntouched) {
  const Bitmap bitmap = quarters(64, 32);
  for (const auto& [file, type] : {std::pair{encode_png(bitmap), "image/png"},
                                   {encode_jpeg(bitmap), "image/jpeg"},
                                   {encode_webp(bitmap, false), "image/webp"},
                                   {sample("animated.webp"), "image/webp"}}) {
    // Encoding afresh would lose the extra bytes.
    const PreparedImage image = prepare_image(file + "extra", ImageDetail::high);
    EXPECT_EQ(image.mime_type, type);
    EXPECT_EQ(image.bytes, file + "extra");
  }
}

TEST(ImageFormats, AreKeptWhenShrinking) {
  const Bitmap wide = quarters(4096, 64);
  EXPECT_EQ(describe(decode_png(prepare_image(encode_png(wide), ImageDetail::high).bytes)), "2048x32 RGBW");
  for (const bool lossless : {false, true}) {
    const auto shrunk = prepare_image(encode_webp(wide, lossless), ImageDetail::high).bytes;
    EXPECT_EQ(describe(decode_webp(shrunk)), "2048x32 RGBW");
    EXPECT_NE(is_lossy_webp(shrunk), lossless);
  }
  EXPECT_EQ(describe(decode_webp(sample("animated.webp"))), "16x16 RGBW");
}

TEST(ImageFormats, ABloatedFileIsEncodedAfresh) {
  const auto file = encode_png(quarters(8, 8));
  EXPECT_EQ(prepare_image(file + std::string(std::size_t{46} << 20, 'x'), ImageDetail::high).bytes, file);
}

TEST(ImageFormats, AGifBecomesAPngOfItsFirstFrame) {
  const PreparedImage image = prepare_image(sample("interlaced.gif"), ImageDetail::high);
  EXPECT_EQ(image.mime_type, "image/png");
  const Bitmap bitmap = decode_png(image.bytes);
  EXPECT_EQ(describe(bitmap), "16x16 RGB.");
  std::string first_column;
  for (std::size_t y = 0; y < bitmap.height(); ++y) first_column += letter_of(bitmap.row(y)[0]);
  EXPECT_EQ(first_column, "RRRRRRRRBBBBBBBB");
}

TEST(ImageFormats, RarerKindsKeepTheirColours) {
  EXPECT_EQ(describe(decode_jpeg(sample("cmyk.jpg"))), "16x16 RGBW");
  EXPECT_EQ(decode_png(sample("grey16.png")).row(0)[0], (Pixel{128, 128, 128, 255}));
}

TEST(ImageShrinking, AveragesWithoutShowingInvisibleColours) {
  const auto shrunk_stripes = [](Pixel even, Pixel odd) {
    const Bitmap stripes(16, 1);
    for (std::size_t x = 0; x < 16; ++x) stripes.row(0)[x] = x % 2 == 0 ? even : odd;
    return shrink(stripes, 8, 1).row(0)[4];
  };
  EXPECT_EQ(shrunk_stripes({200, 0, 0, 255}, {0, 0, 100, 255}), (Pixel{100, 0, 50, 255}));
  EXPECT_EQ(shrunk_stripes({200, 0, 0, 200}, {0, 255, 0, 0}), (Pixel{200, 0, 0, 100}));
}

TEST(ImageShrinking, TurnsAJpegUpright) {
  const auto stored = encode_jpeg(quarters(4096, 64));
  const std::array expected{"2048x32 RGBW", "2048x32 GRWB", "2048x32 WBGR", "2048x32 BWRG", "32x2048 RBGW",
                            "32x2048 BRWG", "32x2048 WGBR", "32x2048 GWRB", "2048x32 RGBW"};
  for (char orientation = 1; const char* description : expected) {
    const auto big_endian = "MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0"s + orientation + "\0\0"s;
    const auto little_endian = "II*\0\x08\0\0\0\1\0\x12\x01\3\0\1\0\0\0"s + orientation + "\0\0\0"s;
    for (const auto& tiff : {big_endian, little_endian}) {
      const auto file = std::string(stored).insert(2, "\xFF\xE1\0\x1E"s + "Exif\0\0"s + tiff);
      EXPECT_EQ(describe(decode_jpeg(prepare_image(file, ImageDetail::high).bytes)), description) << int{orientation};
    }
    ++orientation;
  }
}

TEST(ImageChecks, RefuseOtherFormatsAndFilesCutShort) {
  for (const char* file : {"", "BM", "II*", "<svg/>", "RIFF....WAVE"}) EXPECT_EQ(failure_of(file), "image_invalid");
  for (const auto& file : small_files()) {
    EXPECT_EQ(failure_of(file), "none");
    for (std::size_t size = 0; size < file.size() / 2; ++size) {
      ASSERT_EQ(failure_of(file.substr(0, size)), "image_invalid") << file.substr(0, 4) << ' ' << size;
    }
  }
}

TEST(ImageChecks, ForgiveStrayBytesInAJpegButNotAMissingEnd) {
  auto file = encode_jpeg(quarters(256, 256));
  EXPECT_EQ(failure_of(file.substr(0, file.size() - 200)), "image_invalid");
  file.insert(file.find("\xFF\xDB"), "stray");
  EXPECT_EQ(failure_of(file), "none");
  EXPECT_EQ(failure_of(file.substr(0, file.size() - 200)), "image_invalid");
}

TEST(ImageChecks, RefuseAHugeDeclaredSizeBeforeDecoding) {
  auto jpeg = encode_jpeg(quarters(8, 8));
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xF0\xF0\xF0\xF0");
  // None of these has the pixels that it declares, so decoding would have found it invalid.
  for (const auto& file : {jpeg, sample("interlaced.gif").replace(6, 4, "\xF0\xF0\xF0\xF0"),
                           sample("animated.webp").replace(24, 6, "\xF0\xF0\0\xF0\xF0\0"s), sample("huge.png")}) {
    EXPECT_EQ(failure_of(file), "image_too_large") << file.substr(0, 4);
  }
}

TEST(ImageChecks, TurnAnyDamageIntoAnImageOrACleanError) {
  for (const auto& file : small_files()) {
    for (unsigned seed = 0; seed < 100; ++seed) {
      std::mt19937 random(seed);
      auto damaged = file;
      damaged[random() % damaged.size()] = static_cast<char>(random());
      EXPECT_THAT(failure_of(damaged), ::testing::AnyOf("none", "image_invalid", "image_too_large"));
    }
  }
}

}  // namespace
}  // namespace toolcell::image
