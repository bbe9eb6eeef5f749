#pragma once

// Images for a model to look at. Link toolcell::image.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/observation.hpp>
#include <toolcell/tool.hpp>
#include <toolcell/workspace.hpp>

namespace toolcell {

/// A larger file is refused before it is read.
inline constexpr std::size_t max_image_bytes = std::size_t{64} << 20;
/// An image that declares more is refused before it is decoded.
inline constexpr std::uint64_t max_image_pixels = std::uint64_t{128} << 20;

struct ImageSize {
  std::uint32_t width = 0;
  std::uint32_t height = 0;

  friend bool operator==(const ImageSize&, const ImageSize&) = default;
};

struct PreparedImage {
  std::string mime_type{};
  std::string bytes{};
};

/// The size at which a model is shown an image of `size`. It is never larger. `original` allows 6,000 pixels a side and
/// 10,000 patches of 32 by 32; any other detail 2,048 and 2,500.
ImageSize fit_image(ImageSize size, ImageDetail detail);

/// Checks a PNG, JPEG, WebP or GIF by decoding it. One that fits is passed on as it is, and any other is shrunk and
/// keeps its format; a GIF always becomes a PNG of its first frame. Throws ToolError with the code `image_invalid` or
/// `image_too_large`.
PreparedImage prepare_image(std::string_view bytes, ImageDetail detail);

/// The image of a Base64 `data:` URL, scaled down until its URL has at most `max_bytes`. Empty if it cannot be decoded.
/// It suits SessionOptions::shrink_image.
std::optional<std::string> shrink_image_url(std::string_view url, std::size_t max_bytes);

struct ViewImageOptions {
  /// What relative paths start from.
  std::filesystem::path workspace = ".";
  /// If given, a file must really be in the workspace or one of these, wherever symbolic links lead.
  std::optional<std::vector<std::filesystem::path>> readable_roots{};
};

/// `view_image({path, detail})`, which resolves to `{image_url, detail}`. Besides those of prepare_image, its errors
/// have the codes `image_unreadable` and `invalid_arguments`. Calls decode one at a time, to bound their memory. Throws
/// std::filesystem::filesystem_error if the workspace does not exist.
Tool view_image_tool(const ViewImageOptions& options);

/// The same, confined to the folders that a session's `sandbox` gives its commands.
Tool view_image_tool(const std::filesystem::path& workspace, const SandboxOptions& sandbox);

}  // namespace toolcell
