#include "support/program.hpp"

#include <fcntl.h>
#include <pty.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/spawn.hpp"

namespace toolcell::testing {

Program::Program(const std::vector<std::string>& argv, const std::filesystem::path& folder, const std::string& input,
                 bool on_terminal) {
  const std::array<std::filesystem::path, 3> files = {streams_.write("in", input), streams_.write("out", ""),
                                                      streams_.write("err", "")};
  std::vector<std::string> words = argv;
  const std::vector<char*> pointers = c_strings(words);

  int terminal = -1;
  pid_ = check(on_terminal ? ::forkpty(&terminal, nullptr, nullptr, nullptr) : ::fork(), "fork");
  terminal_.reset(terminal);
  if (pid_ != 0) return;
  ::setsid();
  for (std::size_t fd = 0; fd < (on_terminal ? 2U : 3U); ++fd)
    ::dup2(::open(files.at(fd).c_str(), O_RDWR | O_CLOEXEC), static_cast<int>(fd));
  ::setenv("TERM", "xterm", 1);
  if (::chdir(folder.c_str()) == 0) ::execvp(pointers[0], pointers.data());
  ::_exit(127);
}

bool Program::read_screen() {
  std::array<char, 4096> chunk{};
  const auto count = ::read(terminal_.get(), chunk.data(), chunk.size());
  if (count > 0) screen_.append(chunk.data(), static_cast<std::size_t>(count));
  return count > 0;
}

void Program::await_on_screen(std::string_view text) {
  while (screen_.find(text) == std::string::npos) {
    if (!read_screen()) throw std::runtime_error(concat("the terminal never showed ", text, ", only ", screen_));
  }
}

void Program::type(std::string_view keys) { write_all(terminal_.get(), keys); }

Outcome Program::finish() {
  while (terminal_ && read_screen()) {
  }
  int status = 0;
  ::waitpid(pid_, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), out(),
          terminal_ ? screen_ : streams_.read("err")};
}

std::vector<std::string> toolcell(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), TOOLCELL_BINARY_DIR "/bin/toolcell");
  return arguments;
}

}  // namespace toolcell::testing
