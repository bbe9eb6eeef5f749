#pragma once

#include <stdexcept>
#include <string>

#include <toolcell/item_errors.hpp>

namespace toolcell::responses {

/// What is wrong with an item that the harness sent. It becomes a `toolcell.error` item.
class ItemError : public std::runtime_error {
 public:
  ItemError(const char* code, const std::string& message) : std::runtime_error(message), code_(code) {}

  const char* code() const { return code_; }

 private:
  const char* code_;
};

}  // namespace toolcell::responses
