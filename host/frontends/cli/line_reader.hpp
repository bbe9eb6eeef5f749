#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "base/descriptor.hpp"

namespace toolcell::cli {

/// A line of input that is not blank.
struct Line {
  /// Counts from 1.
  std::size_t number = 0;
  Json object{};
  /// Why it is not a JSON object, or empty.
  std::string fault{};
  /// How a faulty line began.
  std::string start{};
};

/// Reads JSON lines from standard input. It has a thread of its own, so that it goes on reading while a write blocks,
/// and a client that writes before it reads cannot deadlock with us.
class LineReader {
 public:
  /// Is called on that thread with the lines that have come together, and last with `ended`.
  using Handler = std::function<void(std::vector<Line> lines, bool ended)>;

  LineReader(std::size_t max_line_bytes, Handler handler);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

 private:
  void read_to_the_end();
  void append(std::string_view bytes);
  void end_line();

  std::size_t max_line_bytes_;
  Handler handler_;
  std::string text_;
  /// The line has been refused for its length, and the rest of it is skipped.
  bool skipping_ = false;
  std::size_t number_ = 1;
  std::vector<Line> lines_;
  Descriptor stop_;
  std::thread thread_;
};

}  // namespace toolcell::cli
