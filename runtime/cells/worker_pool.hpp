#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <vector>

#include <toolcell/runtime.hpp>

#include "async/alarm.hpp"
#include "cells/template_process.hpp"

namespace toolcell::cells {

/// Hands out processes for cells, keeps spares ready, and replaces the template. Used on one strand.
class WorkerPool {
 public:
  /// Blocks until the first template is ready, and throws std::runtime_error if it cannot run, unless the options have
  /// an `on_start_failure`.
  WorkerPool(const boost::asio::any_io_executor& executor, const RuntimeOptions& options,
             DiagnosticHandler on_diagnostic);

  /// A spare with this profile, or else a new fork. Throws std::system_error if the system has no room for one,
  /// and HelperChanged if that takes a new template, whose program is no longer trusted.
  std::unique_ptr<Worker> take(const protocol::CellProfile& profile);

  /// Makes spares for a profile that is about to be needed.
  void expect(const protocol::CellProfile& profile);

  /// Has the present template compile the TypeScript stripper once for all its later forks.
  void load_stripper();

 private:
  std::unique_ptr<Worker> fork(const protocol::CellProfile& profile);
  void replace_template();
  void refill();

  boost::asio::any_io_executor executor_;
  std::filesystem::path program_;
  std::size_t wanted_spares_;
  DiagnosticHandler on_diagnostic_;
  // Each of these two states is reported once, when it begins.
  bool short_of_spares_ = false;
  bool cannot_replace_template_ = false;
  std::shared_ptr<TemplateProcess> template_;
  /// Oldest first.
  std::deque<std::unique_ptr<Worker>> spares_;
  /// The profile that was last asked for.
  protocol::CellProfile expected_;
  Alarm refill_alarm_;
};

}  // namespace toolcell::cells
