#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/json.hpp>

namespace toolcell {

enum class ItemKind : std::uint8_t { text, image, audio };
enum class ImageDetail : std::uint8_t { automatic, low, high, original };

/// One piece of a script's output.
struct OutputItem {
  ItemKind kind = ItemKind::text;
  /// The text, or the `data:` URL of an image or audio clip. Always valid UTF-8.
  std::string content{};
  /// For images only.
  ImageDetail detail = ImageDetail::high;

  friend bool operator==(const OutputItem&, const OutputItem&) = default;
};

enum class Status : std::uint8_t {
  /// The script ran to its end, or called `exit()`.
  completed,
  failed,
  /// The cell is still running. Wait for it again, or terminate it.
  yielded,
  terminated,
  /// The request was not carried out, and no cell was changed.
  refused,
};

/// Why a cell did not complete, or why a request was refused.
enum class Cause : std::uint8_t {
  none,
  /// The script did not compile, or has an import. None of it ran.
  syntax,
  /// It threw.
  script,
  /// It did not catch a tool's failure.
  tool,
  /// It waited for something that nothing could bring about.
  stalled,
  cpu,
  memory,
  /// Any other member of Limits, or a shortage of processes or descriptors.
  limit,
  terminated,
  /// Its process was killed, or broke the protocol. The fault is not the script's.
  crashed,
  /// The source or its pragma is malformed.
  bad_request,
  /// The session has no live cell with that id.
  unknown_cell,
  /// Someone else is waiting for the cell.
  already_observed,
  session_closed,
};

/// What a cell has used since it started.
struct Usage {
  std::chrono::microseconds wall_time{};
  std::chrono::microseconds cpu_time{};
  std::size_t calls = 0;
};

/// The answer to one `exec`, `wait` or `terminate`.
struct Observation {
  Status status = Status::completed;
  Cause cause = Cause::none;
  /// Empty if `exec` was refused.
  std::string cell_id{};
  /// The output made since the previous observation.
  std::vector<OutputItem> items{};
  /// What went wrong, if the status is `failed` or `refused`.
  std::string error{};
  /// A budget was applied, so `items` already has the error as a model should read it.
  bool budgeted = false;
  /// What the script passed to `notify()`, unless the harness takes notifications as they come.
  std::vector<std::string> notifications{};
  /// Whatever else may help a model to mend its script, most useful first.
  std::vector<std::string> notes{};
  /// How long this request took.
  std::chrono::microseconds elapsed{};
  Usage usage{};

  /// The text items, joined by newlines.
  std::string text() const;

  /// The notes as one text of at most 2 KiB that starts with `[toolcell]`, or an empty one if there are none.
  std::string notes_text() const;

  /// All that a model should read: a header with the status, the output, the error, notifications and notes.
  std::vector<OutputItem> to_model_items() const;

  /// The same as the `output` of a Responses API tool call: a string, or an array of input parts.
  Json to_model_output() const;
};

/// An item as an input part of the Responses API.
Json to_input_part(const OutputItem& item);

/// The text by which a model learns that its script failed with `error`.
std::string script_error_text(std::string_view error);

/// The enumerators' own names; `automatic` is "auto".
std::string_view to_string(Status status);
std::string_view to_string(Cause cause);
std::string_view to_string(ImageDetail detail);

}  // namespace toolcell
