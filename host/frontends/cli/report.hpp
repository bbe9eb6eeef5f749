#pragma once

#include <memory>
#include <string>

#include <toolcell/observation.hpp>

#include "cli/console.hpp"

namespace toolcell::cli {

/// How `toolcell run` shows its scripts. Output is passed on as it is made, so none piles up here.
class Report {
 public:
  virtual ~Report() = default;

  virtual void begin(const std::string& script) = 0;
  virtual void item(const OutputItem& item) = 0;
  /// Returns false if it has no room for the notification.
  virtual bool notification(const std::string& text) = 0;
  virtual void end(const Observation& last) = 0;
};

/// Text items on standard output, and all else on standard error.
std::unique_ptr<Report> text_report(Console& console);

/// One line of JSON on standard output for each script.
std::unique_ptr<Report> json_report(Console& console, std::size_t notification_bytes);

}  // namespace toolcell::cli
