#pragma once

#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string_view>

#include "base/json_fields.hpp"

namespace toolcell::fuzz {

/// Aborts, since the code under test might catch an exception.
inline void require(bool kept, std::string_view promise) {
  if (kept) return;
  std::cerr << "broken promise: " << promise << '\n';
  std::abort();
}

/// Null if `input` is not JSON.
inline Json json_in(std::string_view input) {
  try {
    return parse_json(input);
  } catch (const std::invalid_argument&) {
    return nullptr;
  }
}

/// Returns false if `work` throws the one kind of exception that its contract allows.
template <class Refusal = std::invalid_argument>
bool accepts(const auto& work) {
  try {
    work();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace toolcell::fuzz
