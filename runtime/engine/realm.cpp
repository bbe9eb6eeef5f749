#include "engine/realm.hpp"

#include <stdexcept>

#include <libplatform/libplatform.h>
#include <v8-microtask.h>

#include <toolcell/limits.hpp>

#include "bindings/natives.hpp"
#include "engine/icu_memory.hpp"
#include "engine/platform.hpp"

namespace toolcell::engine {
namespace {

v8::Isolate* new_isolate(v8::ArrayBuffer::Allocator& allocator) {
  platform();
  v8::Isolate::CreateParams parameters;
  parameters.array_buffer_allocator = &allocator;
  parameters.allow_atomics_wait = false;
  parameters.constraints.set_max_old_generation_size_in_bytes(largest_heap_bytes);
  // No full collection comes before this much is in use, so a script that only reads one large result needs none.
  parameters.constraints.set_initial_old_generation_size_in_bytes(48 * mebibyte);
  // These two come on top of the budget. A script can fill the code range, and its default size is far larger.
  parameters.constraints.set_max_young_generation_size_in_bytes(12 * mebibyte);
  parameters.constraints.set_code_range_size_in_bytes(64 * mebibyte);

  v8::Isolate* isolate = v8::Isolate::New(parameters);
  isolate->SetMicrotasksPolicy(v8::MicrotasksPolicy::kExplicit);
  bindings::install_isolate_callbacks(isolate);
  return isolate;
}

std::size_t keep_heap_limit(void*, std::size_t current_limit, std::size_t) { return current_limit; }

}  // namespace

Realm::Realm() : allocator_(v8::ArrayBuffer::Allocator::NewDefaultAllocator()), isolate_(new_isolate(*allocator_)) {
  {
    const v8::Isolate::Scope in_isolate(isolate_);
    const v8::HandleScope handles(isolate_);
    context_.Reset(isolate_, bindings::Prelude::new_context(isolate_));
  }
  if (context_.IsEmpty()) throw std::runtime_error("V8 could not make a context");
  enter([&](const bindings::Js& js) { prelude_ = std::make_unique<bindings::Prelude>(js); });
}

Realm::~Realm() {
  // Handles go before the isolate, and the allocator after it.
  collect_as_icu_memory_grows(nullptr, 0);
  stripper_ = {};
  prelude_.reset();
  context_.Reset();
  v8::platform::NotifyIsolateShutdown(&platform(), isolate_);
  isolate_->Dispose();
}

void Realm::limit_memory(std::size_t bytes) {
  // Removing a callback is the only call that sets the limit of a live heap.
  isolate_->AddNearHeapLimitCallback(keep_heap_limit, nullptr);
  isolate_->RemoveNearHeapLimitCallback(keep_heap_limit, bytes);
  collect_as_icu_memory_grows(isolate_, bytes / 8);
}

}  // namespace toolcell::engine
