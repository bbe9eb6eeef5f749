#include "bindings/js.hpp"

#include <v8-exception.h>
#include <v8-json.h>

namespace toolcell::bindings {

v8::Local<v8::String> Js::string(std::string_view utf8) const {
  if (utf8.size() > v8::String::kMaxLength) raise(v8::Exception::RangeError(string("Invalid string length")));
  return must(
      v8::String::NewFromUtf8(isolate_, utf8.data(), v8::NewStringType::kNormal, static_cast<int>(utf8.size())));
}

std::string Js::utf8(v8::Local<v8::Value> value) const {
  const v8::Local<v8::String> text = must(value->ToString(context_));
  std::string bytes(text->Utf8LengthV2(isolate_), '\0');
  text->WriteUtf8V2(isolate_, bytes.data(), bytes.size(), v8::String::WriteFlags::kReplaceInvalidUtf8);
  return bytes;
}

v8::Local<v8::Value> Js::parse_json(std::string_view json) const {
  return must(v8::JSON::Parse(context_, string(json)));
}

void Js::define(v8::Local<v8::Object> object, std::string_view name, v8::Local<v8::Value> value) const {
  must(object->CreateDataProperty(context_, string(name), value));
}

void Js::raise(v8::Local<v8::Value> exception) const {
  isolate_->ThrowException(exception);
  throw JsThrew();
}

}  // namespace toolcell::bindings
