#pragma once

#include <functional>
#include <string>
#include <vector>

#include <toolcell/items.hpp>

namespace toolcell::responses {

/// Offers each item to ItemOptions::on_item, and keeps those that it leaves for run(). Used on the host's strand.
class Outbox {
 public:
  /// `on_change` is called for each item.
  Outbox(std::function<bool(const Json&)> on_item, DiagnosticHandler diagnose, std::function<void()> on_change)
      : on_item_(std::move(on_item)), diagnose_(std::move(diagnose)), on_change_(std::move(on_change)) {}

  /// Returns false if the harness has failed to take this item or an earlier one. The session must then close.
  bool send(Json item);
  /// For an item that the harness must act on before the session can go on.
  void send_request(Json item);

  bool has_failed() const { return failed_; }
  bool has_items() const { return !kept_.empty(); }
  std::vector<Json> take_items() { return std::exchange(kept_, {}); }
  /// Whether a request has been sent since the last clear_request().
  bool has_request() const { return has_request_; }
  void clear_request() { has_request_ = false; }

 private:
  void fail(const std::string& why);

  std::function<bool(const Json&)> on_item_;
  DiagnosticHandler diagnose_;
  std::function<void()> on_change_;
  std::vector<Json> kept_;
  bool has_request_ = false;
  bool failed_ = false;
};

}  // namespace toolcell::responses
