#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "shell/launcher.hpp"
#include "shell/output.hpp"
#include "shell/requests.hpp"

namespace toolcell::shell {

/// `exec_command` and `write_stdin`, and the commands that live on between their calls. The arguments of its coroutines
/// must outlive them.
class Sessions {
 public:
  Awaitable<Chunk> exec(Launcher& launcher, const ExecRequest& request, const Caller& caller);
  Awaitable<Chunk> write(const WriteRequest& request, std::stop_token stop);

  /// The script of a session, if it has a terminal and runs outside the sandbox.
  std::optional<std::string> escalated_terminal(std::uint64_t id) const;
  /// Forgets all sessions.
  void clear() { by_last_use_.clear(); }

 private:
  struct Session;

  std::shared_ptr<Session> find(std::uint64_t id) const;
  void admit(const std::shared_ptr<Session>& session);

  /// The most recent is last.
  std::vector<std::shared_ptr<Session>> by_last_use_;
};

}  // namespace toolcell::shell
