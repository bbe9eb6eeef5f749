#pragma once

// V8 does not count the memory behind Intl objects. A date formatter is 26 KiB there and a few words on the heap, so
// a loop over toLocaleDateString() would reach the kernel's cap before V8 saw any reason to collect.

#include <cstddef>

#include <v8-isolate.h>

namespace toolcell::engine {

/// Routes ICU's allocations through a counter. Call it before anything uses ICU.
void count_icu_memory();

/// Has `isolate` collect garbage each time that ICU's memory has grown by `step_bytes`. Null stops that.
void collect_as_icu_memory_grows(v8::Isolate* isolate, std::size_t step_bytes);

}  // namespace toolcell::engine
