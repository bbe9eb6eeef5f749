#pragma once

#include <string>
#include <string_view>

namespace toolcell::cli {

/// `text` with its control characters spelled out, so that a script cannot move the cursor to hide or forge what a
/// person is asked to approve.
std::string printable(std::string_view text);

/// Takes the errno value with which standard output failed. Says why on standard error, unless the reader has simply
/// gone, and returns the code to exit with.
int exit_code_for_output_error(int error);

/// Standard output and standard error, with a status line below them if that is a terminal.
class Console {
 public:
  /// A write that has to wait gives up when `interruption` is readable.
  explicit Console(int interruption);

  /// Waits for the reader, which in turn makes the script wait.
  void out(std::string_view text);
  void err(std::string_view text);
  /// 0, or the errno value with which standard output failed. Nothing is written to it after that.
  int output_error() const { return output_error_; }

  bool shows_status() const { return shows_status_; }
  /// Shows `line` until the next write. It must have no control characters.
  void set_status(std::string_view line);
  void clear_status();

 private:
  /// Returns 0 or an errno value.
  int write(int fd, std::string_view text) const;

  int interruption_;
  bool shows_status_;
  bool status_is_shown_ = false;
  int output_error_ = 0;
};

}  // namespace toolcell::cli
