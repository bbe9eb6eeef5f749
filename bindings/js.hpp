#pragma once

#include <exception>
#include <initializer_list>
#include <string>
#include <string_view>

#include <v8-context.h>
#include <v8-isolate.h>
#include <v8-local-handle.h>
#include <v8-object.h>
#include <v8-primitive.h>

namespace toolcell::bindings {

/// V8 has an exception pending, or is terminating. This unwinds our own frames only: it is caught before it could
/// reach one of V8's.
class JsThrew : public std::exception {};

/// The value of an operation that can throw in JavaScript. Throws JsThrew if it did.
template <class T>
v8::Local<T> must(v8::MaybeLocal<T> maybe) {
  v8::Local<T> value;
  if (!maybe.ToLocal(&value)) throw JsThrew();
  return value;
}

template <class T>
T must(v8::Maybe<T> maybe) {
  if (maybe.IsNothing()) throw JsThrew();
  return maybe.FromJust();
}

/// Shows that an isolate and its context are entered, and wraps V8's error-prone calls. Lives on the stack only.
class Js {
 public:
  explicit Js(v8::Isolate* isolate) : isolate_(isolate), context_(isolate->GetCurrentContext()) {}

  v8::Isolate* isolate() const { return isolate_; }
  v8::Local<v8::Context> context() const { return context_; }

  /// Throws a RangeError in JavaScript if the text is longer than a string can be.
  v8::Local<v8::String> string(std::string_view utf8) const;
  /// Converts `value` as a template literal would. Lone surrogates become U+FFFD.
  std::string utf8(v8::Local<v8::Value> value) const;
  /// The UTF-8 of `value` in an ArrayBuffer.
  v8::Local<v8::Value> encode_utf8(v8::Local<v8::Value> value) const;
  /// The string in a typed array's bytes, or an empty handle for any other value. What is not UTF-8 becomes U+FFFD.
  v8::Local<v8::Value> decode_utf8(v8::Local<v8::Value> bytes) const;
  v8::Local<v8::Value> number(double value) const { return v8::Number::New(isolate_, value); }
  v8::Local<v8::Value> parse_json(std::string_view json) const;
  /// Adds a property without running any setter.
  void define(v8::Local<v8::Object> object, std::string_view name, v8::Local<v8::Value> value) const;
  v8::Local<v8::Value> get(v8::Local<v8::Value> object, std::string_view name) const;
  v8::Local<v8::Value> call(v8::Local<v8::Value> function, std::initializer_list<v8::Local<v8::Value>> arguments) const;
  [[noreturn]] void raise(v8::Local<v8::Value> exception) const;

 private:
  v8::Isolate* isolate_;
  v8::Local<v8::Context> context_;
};

}  // namespace toolcell::bindings
