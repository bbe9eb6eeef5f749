#include "engine/platform.hpp"

#include <stdexcept>
#include <string>
#include <vector>

#include <libplatform/libplatform.h>
#include <v8-initialization.h>

#include "base/concat.hpp"
#include "base/random.hpp"
#include "base/spawn.hpp"
#include "bindings/prelude.hpp"
#include "engine/clock.hpp"
#include "engine/icu_memory.hpp"

namespace toolcell::engine {
namespace {

void set_flags() {
  std::vector<std::string> flags = {
      "toolcell",
      // A fork keeps only the calling thread.
      "--single-threaded",
      // asm.js is compiled as WebAssembly, which scripts are not given.
      "--no-validate-asm",
      // The TypeScript stripper runs for milliseconds, which optimising it would never repay.
      "--no-wasm-tier-up",
      "--no-wasm-dynamic-tiering",
      // It collects when the isolate is idle, but an idle cell is asleep in read().
      "--no-memory-reducer",
      // It takes collections that free little of the heap for a sign of thrashing, but ours often free only ICU's
      // memory.
      "--no-detect-ineffective-gcs-near-heap-limit",
      // Math.sumPrecise, which the V8 that models are trained on has by default.
      "--js-sum-precise",
  };
  std::vector<char*> arguments = c_strings(flags);
  int count = static_cast<int>(flags.size());
  v8::V8::SetFlagsFromCommandLine(&count, arguments.data(), /*remove_flags=*/true);
  if (count > 1) throw std::runtime_error(concat("V8 ", v8::V8::GetVersion(), " has no flag ", arguments[1]));
}

v8::Platform* start_v8() {
  count_icu_memory();
  set_flags();
  v8::V8::SetEntropySource([](unsigned char* bytes, std::size_t count) {
    fill_random(std::as_writable_bytes(std::span(bytes, count)));
    return true;
  });
  // V8 cannot be restarted, so it is never shut down.
  v8::Platform* started = v8::platform::NewSingleThreadedDefaultPlatform().release();
  v8::V8::InitializePlatform(with_stoppable_clock(*started).release());
  v8::V8::Initialize();
  bindings::Prelude::register_source();
  return started;
}

}  // namespace

v8::Platform& platform() {
  static v8::Platform* const instance = start_v8();
  return *instance;
}

}  // namespace toolcell::engine
