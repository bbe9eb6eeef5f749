#pragma once

#include "protocol/messages.hpp"

namespace toolcell::bindings {

/// A script's only way to the world. A cell puts its socket behind this; a test puts a list.
class Port {
 public:
  virtual ~Port() = default;

  virtual void emit(const protocol::Event& event) = 0;
  /// Returns once the host has answered.
  virtual protocol::Answer ask(protocol::Question question) = 0;
};

}  // namespace toolcell::bindings
