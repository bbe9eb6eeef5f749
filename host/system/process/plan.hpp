#pragma once

// What the library and toolcell-spawn agree on.
//
// toolcell-spawn starts one program and stays as its parent. It talks to the library over a socket: first it reads a
// Plan, then single bytes, each a signal for the program's group. The end of that stream, which also comes when the
// harness dies, tells it to kill every descendant. It answers with the lines below, and exits when none is left.
//
// As the init process of a container it starts no program. Its input is a socket, over which it first sends the plan's
// directory. Each message that comes in holds the descriptors of a new toolcell-spawn, which it forks.

#include <sys/types.h>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

namespace toolcell::process {

/// The descriptors that toolcell-spawn starts with. Its standard error is the socket too, so that any error that it,
/// its loader or a wrapper prints reaches the library as the reason for a failure.
enum SpawnDescriptor { control_fd, output_fd, start_error_fd, input_fd, error_fd, first_wrapper_fd };

constexpr std::string_view started_report = "started";
/// Is followed by the exit code, or by 128 plus the number of the signal that killed the program.
constexpr std::string_view exited_report = "exited ";

/// With this argument toolcell-spawn only prints the argument and then its variables, with a NUL after each.
constexpr std::string_view print_variables_flag = "--print-variables";

/// With this argument, a user and a group, toolcell-spawn only makes a user namespace and runs its other arguments
/// there.
constexpr std::string_view map_user_flag = "--map-user";

/// Starts the error for a path of Plan::read_only that cannot be mounted.
constexpr std::string_view inner_mount_failure = "cannot mount over";

/// The versions of Landlock that first have what the sandbox uses.
constexpr long landlock_with_renames = 2, landlock_with_truncation = 3, landlock_with_device_ioctls = 5,
               landlock_with_scopes = 6, landlock_with_unix_sockets = 9;
constexpr long landlock_create_ruleset = 444;

/// Negative if this kernel has no Landlock.
long landlock_version();

/// Whether this process has the capabilities that running a program as Plan::Switches::user takes.
bool can_change_user();

enum class Confinement : char {
  none,
  /// The program has namespaces of its own.
  bubblewrap,
  /// It has none, so more system calls are refused.
  landlock,
};

struct Plan {
  struct Switches {
    /// Makes the program's input its controlling terminal.
    bool terminal = false;
    /// When the program ends, so does its group. This ends the descendants that have left the group too.
    bool kill_daemons = false;
    /// The program's group goes on when the program ends.
    bool keep_jobs = false;
    bool container_init = false;

    /// The switches below matter only if there is one.
    Confinement confinement = Confinement::none;
    /// Allows only `readable` and `writable`.
    bool landlock_rules = false;
    /// Allows every socket. Otherwise only those that a network namespace contains, and perhaps Unix sockets.
    bool network = false;
    bool unix_sockets = false;
    /// Allows changing the mode, owner, times and attributes of files.
    bool may_change_metadata = true;
    /// Whom the program runs as, or 0 to change nothing.
    uid_t user = 0;
    gid_t group = 0;
  };

  /// The first is looked for on the PATH of `variables`. With none, everything is done but running a program.
  std::vector<std::string> arguments{};
  /// Each is `NAME=value`.
  std::vector<std::string> variables{};
  std::string directory = "/";
  Switches switches{};
  /// Paths without links. Those that do not exist are skipped.
  std::vector<std::string> readable{};
  std::vector<std::string> writable{};
  /// Folders whose files cannot be read, although they are below one of `readable`.
  std::vector<std::string> hidden{};
  /// Under bubblewrap, what toolcell-spawn mounts read-only on itself. A link stays in place, and a device usable.
  std::vector<std::string> read_only{};
  /// If not empty, toolcell-spawn stays until it is told to kill, and then removes this folder.
  std::string owned_folder{};
};

/// Throws std::invalid_argument if any text has a NUL in it.
std::string encode(const Plan& plan);

/// Reads what `encode` made from a blocking descriptor, and no more.
Plan read_plan(int fd);

/// Opens a path, to refer to it, or returns no descriptor if it does not exist. Throws std::system_error if it leads
/// through a link: a command may have put that there to have the next command's sandbox follow it.
Descriptor open_without_links(const std::filesystem::path& path);

/// Sends at most `first_wrapper_fd` descriptors as one message, without waiting. Throws std::system_error.
void send_descriptors(int socket, std::span<const int> descriptors);

/// The descriptors of the next message, without waiting. There are none at the end of the stream.
std::vector<Descriptor> receive_descriptors(int socket);

}  // namespace toolcell::process
