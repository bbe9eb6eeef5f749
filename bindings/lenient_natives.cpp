#include "bindings/lenient_natives.hpp"

#include <cstdlib>
#include <memory>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>
#include <v8-value-serializer.h>

#include "bindings/native.hpp"

namespace toolcell::bindings {
namespace {

/// Throws the error that a JavaScript function makes of the serialiser's complaint.
class CloneRefusal final : public v8::ValueSerializer::Delegate {
 public:
  CloneRefusal(const Js& js, v8::Local<v8::Function> make_error) : js_(&js), make_error_(make_error) {}

  void ThrowDataCloneError(v8::Local<v8::String> message) override {
    v8::Local<v8::Value> argument = message;
    v8::Local<v8::Value> error;
    if (make_error_->Call(js_->context(), make_error_, 1, &argument).ToLocal(&error)) {
      js_->isolate()->ThrowException(error);
    }
  }

 private:
  const Js* js_;
  v8::Local<v8::Function> make_error_;
};

Result clone(const Js& js, ScriptState&, const Arguments& arguments) {
  CloneRefusal refusal(js, arguments[1].As<v8::Function>());
  v8::ValueSerializer writer(js.isolate(), &refusal);
  writer.WriteHeader();
  must(writer.WriteValue(js.context(), arguments[0]));
  const auto [bytes, size] = writer.Release();
  const std::unique_ptr<void, decltype(&std::free)> owner(bytes, std::free);

  v8::ValueDeserializer reader(js.isolate(), bytes, size);
  must(reader.ReadHeader(js.context()));
  return must(reader.ReadValue(js.context()));
}

Result decode_utf8(const Js& js, ScriptState&, const Arguments& arguments) { return js.decode_utf8(arguments[0]); }

Result encode_utf8(const Js& js, ScriptState&, const Arguments& arguments) { return js.encode_utf8(arguments[0]); }

Result parse_url(const Js& js, ScriptState&, const Arguments& arguments) {
  const std::string reference_text = js.utf8(arguments[0]);
  const std::string base_text = js.utf8(arguments[1]);
  const auto reference = boost::urls::parse_uri_reference(reference_text);
  const auto base = boost::urls::parse_uri(base_text);
  if (!reference || !base) return {};
  boost::urls::url url(reference->has_scheme() ? *reference : *base);
  if (!reference->has_scheme() && !url.resolve(*reference)) return {};
  url.normalize_scheme().normalize_authority().normalize_path();

  const v8::Local<v8::Object> parts = v8::Object::New(js.isolate());
  const auto add = [&](std::string_view name, const auto& part) {
    js.define(parts, name, js.string({part.data(), part.size()}));
  };
  add("scheme", url.scheme());
  add("username", url.encoded_user());
  add("password", url.encoded_password());
  if (url.has_authority()) add("hostname", url.encoded_host());
  add("port", url.port());
  add("path", url.encoded_path());
  add("query", url.encoded_query());
  add("fragment", reference->encoded_fragment());
  return parts;
}

}  // namespace

v8::Local<v8::Object> make_lenient_natives(const Js& js) {
  const v8::Local<v8::Object> web = v8::Object::New(js.isolate());
  add_native<clone>(js, web, "clone");
  add_native<decode_utf8>(js, web, "decodeUtf8");
  add_native<encode_utf8>(js, web, "encodeUtf8");
  add_native<parse_url>(js, web, "parseUrl");
  return web;
}

}  // namespace toolcell::bindings
