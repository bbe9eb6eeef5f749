#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "base/descriptor.hpp"
#include "lines/input_line.hpp"

namespace toolcell::cli {

/// Reads and parses the lines of standard input on a thread of its own, so that a large one holds up no session.
class InputReader {
 public:
  /// Is called on that thread, with the lines that have come together.
  using Handler = std::function<void(std::vector<lines::InputLine> lines)>;

  InputReader(lines::InputLimits limits, Handler handler);
  InputReader(const InputReader&) = delete;
  InputReader& operator=(const InputReader&) = delete;
  ~InputReader();

 private:
  void read_to_the_end();

  lines::LineSplitter splitter_;
  Handler handler_;
  Descriptor stop_;
  std::thread thread_;
};

}  // namespace toolcell::cli
