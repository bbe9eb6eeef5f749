#pragma once

#include <cstddef>
#include <memory>

#include <v8-array-buffer.h>
#include <v8-persistent-handle.h>

#include <toolcell/limits.hpp>

#include "bindings/js.hpp"
#include "bindings/prelude.hpp"
#include "typescript/stripper.hpp"

namespace toolcell::engine {

/// More than any cell may ask for. Each lowers the limit to its own budget.
inline constexpr std::size_t largest_heap_bytes = 4096 * mebibyte;

/// An isolate with one context, which has the globals that scripts see.
class Realm {
 public:
  Realm();
  Realm(const Realm&) = delete;
  Realm& operator=(const Realm&) = delete;
  ~Realm();

  bindings::Prelude& prelude() { return *prelude_; }
  typescript::Stripper& stripper() { return stripper_; }

  /// Tells V8 the budget, so that it collects in time and gives up past it. It can only be lowered.
  void limit_memory(std::size_t bytes);

  /// Calls `work(const Js&)` inside the context.
  template <class Work>
  void enter(Work work) {
    const v8::Isolate::Scope in_isolate(isolate_);
    const v8::HandleScope handles(isolate_);
    const v8::Context::Scope in_context(context_.Get(isolate_));
    work(bindings::Js(isolate_));
  }

 private:
  std::unique_ptr<v8::ArrayBuffer::Allocator> allocator_;
  v8::Isolate* isolate_;
  v8::Global<v8::Context> context_;
  std::unique_ptr<bindings::Prelude> prelude_;
  typescript::Stripper stripper_;
};

}  // namespace toolcell::engine
