#pragma once

// Starting a helper program without forking the harness. Failures are std::system_error.

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

#include "base/descriptor.hpp"

namespace toolcell {

/// Both of these give descriptors that are closed on exec.
Descriptor duplicate(int fd, int lowest = 0);
std::pair<Descriptor, Descriptor> socket_pair(int type);

/// Closes `first` and every higher descriptor.
void close_descriptors_from(int first);

/// The array that `exec` takes, pointing into `strings`.
std::vector<char*> c_strings(std::vector<std::string>& strings);

/// Starts a program with no variables, with `descriptors` as 0 and up, and in a session of its own, where signals from
/// the harness's terminal do not reach it.
pid_t spawn_program(std::vector<std::string> arguments, std::vector<int> descriptors);

}  // namespace toolcell
