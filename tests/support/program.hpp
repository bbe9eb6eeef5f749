#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {

struct Outcome {
  int code = 0;
  std::string out{};
  std::string err{};
};

/// A program under test, in a session of its own. Its standard error is a terminal of the test's, or it has none.
class Program {
 public:
  Program(const std::vector<std::string>& argv, const std::filesystem::path& folder, const std::string& input = "",
          bool on_terminal = false);

  pid_t pid() const { return pid_; }
  std::string out() const { return streams_.read("out"); }
  /// Reads the terminal until it has shown `text`.
  void await_on_screen(std::string_view text);
  void type(std::string_view keys);
  Outcome finish();

 private:
  bool read_screen();

  ScratchFolder streams_;
  Descriptor terminal_;
  std::string screen_;
  pid_t pid_ = 0;
};

/// `toolcell` and then `arguments`.
std::vector<std::string> toolcell(std::vector<std::string> arguments);

}  // namespace toolcell::testing
