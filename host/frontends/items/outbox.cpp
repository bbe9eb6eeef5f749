#include "items/outbox.hpp"

#include "async/diagnostics.hpp"
#include "base/concat.hpp"
#include "items/caps.hpp"
#include "items/shapes.hpp"

namespace toolcell::responses {

bool Outbox::send(Json item) {
  on_change_();
  if (failed_) return false;
  try {
    if (!on_item_ || !on_item_(item)) kept_.push_back(std::move(item));
  } catch (...) {
    fail(concat("on_item threw: ", message_of(std::current_exception())));
  }
  if (!failed_ && kept_.size() > max_kept_items) fail(concat("more than ", max_kept_items, " items wait for run()"));
  return !failed_;
}

void Outbox::send_request(Json item) {
  has_request_ = true;
  send(std::move(item));
}

void Outbox::fail(const std::string& why) {
  failed_ = true;
  kept_.push_back(error_item(item_error::session_closed, why, ""));
  diagnose_({concat("an item session was closed, since ", why)});
}

}  // namespace toolcell::responses
