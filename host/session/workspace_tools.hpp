#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include <toolcell/session.hpp>

#include "session/tool_set.hpp"

namespace toolcell::shell {
class Shell;
}

namespace toolcell::dispatch {

/// The tools that a workspace brings, and the commands that they have started.
class WorkspaceTools {
 public:
  /// Throws std::invalid_argument if the workspace is not a folder. `warn` gets the sandbox's warnings, on the strand.
  WorkspaceTools(boost::asio::any_io_executor strand, const SessionOptions& options,
                 const std::filesystem::path& helper_dir, std::function<void(const std::string&)> warn);

  const std::vector<ToolPointer>& tools() const { return tools_; }

  /// Kills every command, and calls back on the strand when no descendant of any is left.
  void close(std::function<void()> done);

 private:
  boost::asio::any_io_executor strand_;
  std::shared_ptr<shell::Shell> shell_;
  std::vector<ToolPointer> tools_;
};

}  // namespace toolcell::dispatch
