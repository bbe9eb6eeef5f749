#include "bindings/js.hpp"

#include <v8-array-buffer.h>
#include <v8-exception.h>
#include <v8-function.h>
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

v8::Local<v8::Value> Js::encode_utf8(v8::Local<v8::Value> value) const {
  const std::string bytes = utf8(value);
  const v8::Local<v8::ArrayBuffer> buffer = v8::ArrayBuffer::New(isolate_, bytes.size());
  bytes.copy(static_cast<char*>(buffer->Data()), bytes.size());
  return buffer;
}

v8::Local<v8::Value> Js::decode_utf8(v8::Local<v8::Value> bytes) const {
  if (!bytes->IsArrayBufferView()) return {};
  const auto view = bytes.As<v8::ArrayBufferView>();
  std::string copy(view->ByteLength(), '\0');
  view->CopyContents(copy.data(), copy.size());
  return string(copy);
}

v8::Local<v8::Value> Js::parse_json(std::string_view json) const {
  return must(v8::JSON::Parse(context_, string(json)));
}

void Js::define(v8::Local<v8::Object> object, std::string_view name, v8::Local<v8::Value> value) const {
  must(object->CreateDataProperty(context_, string(name), value));
}

v8::Local<v8::Value> Js::get(v8::Local<v8::Value> object, std::string_view name) const {
  return must(object.As<v8::Object>()->Get(context_, string(name)));
}

v8::Local<v8::Value> Js::call(v8::Local<v8::Value> function,
                              std::initializer_list<v8::Local<v8::Value>> arguments) const {
  v8::LocalVector<v8::Value> values(isolate_, arguments);
  return must(function.As<v8::Function>()->Call(context_, v8::Undefined(isolate_), static_cast<int>(values.size()),
                                                values.data()));
}

void Js::raise(v8::Local<v8::Value> exception) const {
  isolate_->ThrowException(exception);
  throw JsThrew();
}

}  // namespace toolcell::bindings
