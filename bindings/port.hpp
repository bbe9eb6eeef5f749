#pragma once

#include "protocol/messages.hpp"

namespace toolcell::bindings {

/// A script's only connection to the host. A cell implements it with its socket, and a test with a list of events.
class Port {
 public:
  virtual ~Port() = default;

  virtual void emit(const protocol::Event& event) = 0;
  /// Returns once the host has answered.
  virtual protocol::Answer ask(protocol::Question question) = 0;
};

}  // namespace toolcell::bindings
