// toolcell-worker: the template process, which the library starts with its socket as descriptor 3.

#include <sys/stat.h>

#include <exception>
#include <iostream>

#include "protocol/messages.hpp"
#include "worker/template.hpp"

int main() {
  struct stat control{};
  if (::fstat(toolcell::protocol::control_descriptor, &control) != 0 || !S_ISSOCK(control.st_mode)) {
    std::cerr << "toolcell-worker " << toolcell::protocol::version << " is started by toolcell, not by hand\n";
    return 2;
  }
  try {
    toolcell::worker::run_template();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
