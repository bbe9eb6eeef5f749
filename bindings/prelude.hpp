#pragma once

#include <initializer_list>
#include <string_view>

#include <v8-persistent-handle.h>

#include "bindings/js.hpp"

namespace toolcell::bindings {

/// The half of the bindings that is written in JavaScript (prelude/*.js): whatever only inspects and converts values.
class Prelude {
 public:
  /// Registers the prelude with V8, once per process. As an extension its frames stay out of stack traces.
  static void register_source();
  /// Makes a context that has the prelude's source, but has not run it.
  static v8::Local<v8::Context> new_context(v8::Isolate* isolate);

  /// Runs the prelude in such a context, which gives it all of a script's globals.
  explicit Prelude(const Js& js);

  /// Runs the second bundle (lenient/*.js), which V8 has not compiled until now. Returns false if it had run already.
  bool load_lenient(const Js& js);
  /// Gives scripts that bundle's globals. This cannot be undone.
  void make_lenient(const Js& js);
  bool lenient() const { return lenient_; }

  /// Calls one of the functions that prelude/main.js exports, or in lenient mode lenient/main.js.
  v8::Local<v8::Value> call(const Js& js, std::string_view name,
                            std::initializer_list<v8::Local<v8::Value>> arguments) const;

 private:
  v8::Global<v8::Object> exports_;
  /// Empty once it has run.
  v8::Global<v8::Function> lenient_bundle_;
  bool lenient_ = false;
};

}  // namespace toolcell::bindings
