#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace toolcell {

/// Fills `bytes` from the kernel's generator, so that the result cannot be guessed.
void fill_random(std::span<std::byte> bytes);

/// `digits` lower-case hexadecimal digits from the same source.
std::string random_hex(std::size_t digits);

}  // namespace toolcell
