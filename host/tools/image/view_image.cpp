#include <fcntl.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include <toolcell/image.hpp>

#include "base/base64.hpp"
#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "base/file.hpp"
#include "base/json_fields.hpp"
#include "base/paths.hpp"
#include "files/state_folder.hpp"
#include "image/bitmap.hpp"

namespace toolcell {
namespace {

namespace fs = std::filesystem;
using Roots = std::vector<fs::path>;

constexpr const char* description =
    "Loads a PNG, JPEG, WebP or GIF file so that you can see it. In a script, pass the result to `image()`.";

constexpr std::string_view parameters = R"({
  "type": "object",
  "properties": {
    "path": {"type": "string", "description": "The image file: absolute, or relative to the workspace."},
    "detail": {"type": ["string", "null"], "enum": ["high", "original", null],
               "description": "`high`, the default, shrinks a large image more than `original` does."}
  },
  "required": ["path"]
})";

constexpr std::string_view output_schema = R"({
  "type": "object",
  "properties": {
    "image_url": {"type": "string", "description": "The image as a data URL."},
    "detail": {"type": "string", "enum": ["high", "original"]}
  },
  "required": ["image_url", "detail"],
  "additionalProperties": false
})";

std::string path_argument(const Json& arguments) {
  const Json& path = field(arguments, "path");
  if (!path.is_string() || text_of(path).find('\0') != std::string_view::npos)
    throw ToolError("view_image.path must be a string without NUL", call_error::invalid_arguments);
  return path;
}

ImageDetail detail_argument(const Json& arguments) {
  const Json& detail = field(arguments, "detail");
  if (detail.is_null() || detail == "high") return ImageDetail::high;
  if (detail == "original") return ImageDetail::original;
  throw ToolError("view_image.detail only supports `high` or `original`; leave it out for `high`",
                  call_error::invalid_arguments);
}

std::string data_url(const PreparedImage& image) {
  return concat("data:", image.mime_type, ";base64,", to_base64(image.bytes));
}

class ImageViewer {
 public:
  /// Nothing in `hidden` is read, unless it is in the workspace or one of `roots`.
  ImageViewer(const fs::path& workspace, const Roots& roots, fs::path hidden)
      : workspace_(fs::canonical(workspace)), roots_{workspace_}, hidden_(std::move(hidden)) {
    for (const fs::path& root : roots) roots_.push_back(fs::weakly_canonical(workspace_ / root));
  }

  Json view(const Json& arguments, const std::stop_token& stop) {
    const fs::path path = workspace_ / path_argument(arguments);
    const ImageDetail detail = detail_argument(arguments);
    const std::scoped_lock lock(decoding_);
    if (stop.stop_requested()) throw ToolError("the call was cancelled", call_error::cancelled);
    Json result;
    result["image_url"] = data_url(prepare_image(read(path), detail));
    result["detail"] = detail == ImageDetail::high ? "high" : "original";
    return result;
  }

 private:
  std::string read(const fs::path& path) const {
    try {
      // Checking by name first keeps the errors from telling what exists outside the roots.
      check_readable(fs::weakly_canonical(path), path);
      // O_PATH pins the file without opening it, which for a FIFO or device could block or act. The check that counts
      // is then of the very file that is read, whatever happens to its path meanwhile.
      const Descriptor pinned(check(::open(path.c_str(), O_PATH | O_CLOEXEC), "open"));
      const fs::path handle = concat("/proc/self/fd/", pinned.get());
      check_readable(fs::read_symlink(handle), path);
      if (!fs::is_regular_file(handle)) fail(path, "is not a file", image_error::unreadable);
      if (fs::file_size(handle) > max_image_bytes) {
        fail(path, concat("is over the limit of ", max_image_bytes, " bytes"), image_error::too_large);
      }
      // A few of the kernel's own files look regular and yet wait for data.
      const Descriptor file(check(::open(handle.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "open"));
      return read_all(file.get(), path, max_image_bytes);
    } catch (const std::system_error& error) {
      throw ToolError(concat("unable to locate image at `", path.native(), "`: ", error.code().message()),
                      image_error::unreadable);
    }
  }

  void check_readable(const fs::path& real, const fs::path& path) const {
    if (files::is_in_state_folder(real)) fail(path, "is among toolcell's credentials", image_error::unreadable);
    const auto holds_it = [&](const fs::path& root) { return is_within(real, root); };
    if (holds_it(hidden_) && std::ranges::none_of(roots_, holds_it))
      fail(path, "is outside the readable folders; save it in the workspace", image_error::unreadable);
  }

  [[noreturn]] static void fail(const fs::path& path, std::string_view fault, const char* code) {
    throw ToolError(concat("image path `", path.native(), "` ", fault), code);
  }

  fs::path workspace_;
  Roots roots_;
  fs::path hidden_;
  /// One image is decoded at a time, to bound the memory.
  std::mutex decoding_;
};

Tool tool_for(std::shared_ptr<ImageViewer> viewer) {
  return function_tool({.name = "view_image",
                        .description = description,
                        .parameters = parse_json(parameters),
                        .output_schema = parse_json(output_schema)},
                       [viewer = std::move(viewer)](const Json& arguments, const CallContext& context) {
                         return viewer->view(arguments, context.stop);
                       });
}

}  // namespace

Tool view_image_tool(const ViewImageOptions& options) {
  if (!options.readable_roots) return tool_for(std::make_shared<ImageViewer>(options.workspace, Roots(), ""));
  return tool_for(std::make_shared<ImageViewer>(options.workspace, *options.readable_roots, "/"));
}

Tool view_image_tool(const fs::path& workspace, const SandboxOptions& sandbox) {
  const bool is_confined = sandbox.readable_roots || sandbox.private_tmp;
  if (!is_confined || sandbox.mode == SandboxMode::danger_full_access) return view_image_tool({workspace});
  Roots roots = sandbox.readable_roots.value_or(Roots());
  roots.insert(roots.end(), sandbox.writable_roots.begin(), sandbox.writable_roots.end());
  for (const std::string& name : sandbox.read_only_names) {
    if (name.starts_with('/')) roots.emplace_back(name);
  }
  // With a private /tmp, the files that commands write there are not in this process's /tmp.
  return tool_for(std::make_shared<ImageViewer>(workspace, roots, sandbox.readable_roots ? "/" : "/tmp"));
}

}  // namespace toolcell
