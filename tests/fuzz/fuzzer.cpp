// What libFuzzer calls. The variable FUZZ_TARGET names the target.

#include <algorithm>
#include <cstdlib>

#include "fuzz/mutate_json.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"

namespace {

using namespace toolcell::fuzz;

const Target& chosen_target() {
  const char* const name = std::getenv("FUZZ_TARGET");
  const auto* const found = std::ranges::find(targets, name == nullptr ? "" : name, &Target::name);
  require(found != targets.end(), "FUZZ_TARGET names a folder of tests/fuzz/seeds");
  return *found;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer has chosen these names.
extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t capacity);

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const Target& target = chosen_target();
  target.run({data, size});
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity, unsigned seed) {
  const std::string changed = seed % 2 == 0 ? mutate_json({data, size}, {data, size}, seed) : "";
  return changed.empty() ? LLVMFuzzerMutate(data, size, capacity) : changed.copy(data, capacity);
}

std::size_t LLVMFuzzerCustomCrossOver(const char* one, std::size_t one_size, const char* other, std::size_t other_size,
                                      char* out, std::size_t capacity, unsigned seed) {
  std::string crossed = mutate_json({one, one_size}, {other, other_size}, seed);
  if (crossed.empty()) {
    const std::size_t skipped = (seed >> 16U) % (other_size + 1);
    crossed.append(one, seed % (one_size + 1)).append(other + skipped, other_size - skipped);
  }
  return crossed.copy(out, capacity);
}
}
// NOLINTEND(readability-identifier-naming)
