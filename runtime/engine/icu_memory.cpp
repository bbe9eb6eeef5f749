#include "engine/icu_memory.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include <unicode/uclean.h>

namespace toolcell::engine {
namespace {

/// ICU's allocator is one for the whole process, and so is this.
struct Account {
  v8::Isolate* isolate = nullptr;
  std::ptrdiff_t step = 0;
  /// Since the lowest point after the last collection.
  std::ptrdiff_t growth = 0;
  bool collection_requested = false;
} account;

void collect(v8::Isolate* isolate, void*) {
  // Unlike an ordinary collection, this one runs the finalisers that free ICU's objects before it returns.
  isolate->MemoryPressureNotification(v8::MemoryPressureLevel::kCritical);
  isolate->MemoryPressureNotification(v8::MemoryPressureLevel::kNone);
  account.growth = 0;
  account.collection_requested = false;
}

std::ptrdiff_t size_of(void* block) { return static_cast<std::ptrdiff_t>(::malloc_usable_size(block)); }

void charge(std::ptrdiff_t bytes) {
  account.growth = std::max<std::ptrdiff_t>(account.growth + bytes, 0);
  if (account.isolate == nullptr || account.growth < account.step || account.collection_requested) return;
  // V8 is in the middle of a call to ICU, and cannot collect until that has returned.
  account.collection_requested = true;
  account.isolate->RequestInterrupt(collect, nullptr);
}

void* reallocate(const void*, void* block, std::size_t size) {
  const std::ptrdiff_t before = size_of(block);
  void* moved = std::realloc(block, size);
  if (moved != nullptr) charge(size_of(moved) - before);
  return moved;
}

void* allocate(const void* context, std::size_t size) { return reallocate(context, nullptr, size); }

void release(const void*, void* block) {
  charge(-size_of(block));
  std::free(block);
}

}  // namespace

void count_icu_memory() {
  UErrorCode status = U_ZERO_ERROR;
  u_setMemoryFunctions(nullptr, allocate, reallocate, release, &status);
  if (U_FAILURE(status)) throw std::runtime_error(u_errorName(status));
}

void collect_as_icu_memory_grows(v8::Isolate* isolate, std::size_t step_bytes) {
  account = {.isolate = isolate, .step = static_cast<std::ptrdiff_t>(step_bytes)};
}

}  // namespace toolcell::engine
