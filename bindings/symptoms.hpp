#pragma once

#include <string_view>

#include "bindings/exact_integers.hpp"
#include "protocol/messages.hpp"

namespace toolcell::bindings {

/// Adds to `symptoms` the signs of a mistake in a text that the script has printed.
void examine_printed_text(std::string_view text, ExactIntegers& integers, protocol::Symptoms& symptoms);

}  // namespace toolcell::bindings
