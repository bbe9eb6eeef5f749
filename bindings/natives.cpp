#include "bindings/natives.hpp"

#include <algorithm>
#include <cstdint>

#include "bindings/native.hpp"
#include "protocol/wav.hpp"

namespace toolcell::bindings {
namespace {

using protocol::Topic;

/// Truncates towards zero. What is negative or not a number gives 0.
std::uint64_t whole_number(const Js& js, v8::Local<v8::Value> value) {
  const double number = must(value->NumberValue(js.context()));
  return number > 0 ? static_cast<std::uint64_t>(std::min(number, 0x1p53)) : 0;
}

Result string_or_undefined(const Js& js, const std::optional<std::string>& text) {
  return text ? Result(js.string(*text)) : Result();
}

Result output(const Js& js, ScriptState& script, const Arguments& arguments) {
  script.print({static_cast<ItemKind>(whole_number(js, arguments[0])), js.utf8(arguments[1]),
                static_cast<ImageDetail>(whole_number(js, arguments[2]))});
  return {};
}

Result has_printed(const Js& js, ScriptState& script, const Arguments&) {
  return v8::Boolean::New(js.isolate(), script.has_printed());
}

Result wav_seconds(const Js& js, ScriptState&, const Arguments& arguments) {
  const std::optional<double> seconds = protocol::wav_seconds(js.utf8(arguments[0]));
  return seconds ? js.number(*seconds) : Result();
}

template <bool protocol::Symptoms::* Symptom>
Result note_symptom(const Js&, ScriptState& script, const Arguments&) {
  script.symptoms().*Symptom = true;
  return {};
}

Result has_long_integers(const Js& js, ScriptState& script, const Arguments&) {
  return v8::Boolean::New(js.isolate(), script.has_long_integers());
}

Result exact_digits(const Js& js, ScriptState& script, const Arguments& arguments) {
  return string_or_undefined(js, script.exact_digits(js, must(arguments[0]->NumberValue(js.context()))));
}

Result notify(const Js& js, ScriptState& script, const Arguments& arguments) {
  script.notify(js, js.utf8(arguments[0]));
  return {};
}

Result yield_control(const Js&, ScriptState& script, const Arguments&) {
  script.emit(protocol::Yield{});
  return {};
}

Result exit(const Js& js, ScriptState& script, const Arguments&) {
  // V8 notices a termination only at its next check. Until then the script runs on, but to no effect.
  script.end(js, {});
  js.isolate()->TerminateExecution();
  return {};
}

Result load(const Js& js, ScriptState& script, const Arguments& arguments) {
  return string_or_undefined(js, script.load(js, js.utf8(arguments[0])));
}

Result store(const Js& js, ScriptState& script, const Arguments& arguments) {
  script.ask(js, {Topic::store, js.utf8(arguments[0]), script.outgoing_json(js, arguments[1], "the stored value")});
  return {};
}

Result has_tool(const Js& js, ScriptState& script, const Arguments& arguments) {
  const bool found = script.ask(js, {.topic = Topic::has_tool, .key = js.utf8(arguments[0])}).has_value();
  return v8::Boolean::New(js.isolate(), found);
}

Result tool_names(const Js& js, ScriptState& script, const Arguments&) {
  return string_or_undefined(js, script.ask(js, {.topic = Topic::tool_names}));
}

Result call(const Js& js, ScriptState& script, const Arguments& arguments) {
  std::string json = script.outgoing_json(js, arguments[1], "the tool's argument");
  return script.call(js, js.utf8(arguments[0]), std::move(json), arguments[2]);
}

Result set_timer(const Js& js, ScriptState& script, const Arguments& arguments) {
  const std::uint64_t timer = script.set_timer(js, arguments[0].As<v8::Function>(), whole_number(js, arguments[1]));
  return js.number(static_cast<double>(timer));
}

Result clear_timer(const Js& js, ScriptState& script, const Arguments& arguments) {
  script.clear_timer(whole_number(js, arguments[0]));
  return {};
}

Result kind_of(const Js& js, ScriptState&, const Arguments& arguments) {
  const v8::Local<v8::Value> value = arguments[0];
  if (value->IsNativeError()) return js.string("error");
  if (value->IsMap()) return js.string("map");
  if (value->IsSet()) return js.string("set");
  if (value->IsPromise()) return js.string("promise");
  return {};
}

void fetch_all_tools(v8::Local<v8::Name>, const v8::PropertyCallbackInfo<v8::Value>& property) {
  const Result list = guarded(property.GetIsolate(), [](const Js& js, ScriptState& script) {
    return js.parse_json(script.ask(js, {.topic = Topic::tool_descriptions}).value_or("[]"));
  });
  if (!list.IsEmpty()) property.GetReturnValue().Set(list);
}

v8::MaybeLocal<v8::Promise> refuse_import(v8::Local<v8::Context>, v8::Local<v8::Data>, v8::Local<v8::Value>,
                                          v8::Local<v8::String>, v8::Local<v8::FixedArray>) {
  // V8 turns the exception into the rejection of import()'s promise.
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  if (ScriptState::running_in(isolate) == nullptr) isolate->ThrowError("the script has ended");
  guarded(isolate,
          [](const Js& js, ScriptState& script) -> Result { script.raise_error(js, "unsupported import in exec"); });
  return {};
}

}  // namespace

v8::Local<v8::Object> make_natives(const Js& js) {
  const v8::Local<v8::Object> host = v8::Object::New(js.isolate());
  add_native<output>(js, host, "output");
  add_native<wav_seconds>(js, host, "wavSeconds");
  add_native<has_printed>(js, host, "hasPrinted");
  add_native<note_symptom<&protocol::Symptoms::printed_promise>>(js, host, "notePrintedPromise");
  add_native<note_symptom<&protocol::Symptoms::printed_undefined>>(js, host, "notePrintedUndefined");
  add_native<note_symptom<&protocol::Symptoms::text_dropped_values>>(js, host, "noteDroppedValues");
  add_native<has_long_integers>(js, host, "hasLongIntegers");
  add_native<exact_digits>(js, host, "exactDigits");
  add_native<notify>(js, host, "notify");
  add_native<yield_control>(js, host, "yieldControl");
  add_native<exit>(js, host, "exit");
  add_native<load>(js, host, "load");
  add_native<store>(js, host, "store");
  add_native<has_tool>(js, host, "hasTool");
  add_native<tool_names>(js, host, "toolNames");
  add_native<call>(js, host, "call");
  add_native<set_timer>(js, host, "setTimer");
  add_native<clear_timer>(js, host, "clearTimer");
  add_native<kind_of>(js, host, "kindOf");
  return host;
}

void define_all_tools(const Js& js) {
  must(js.context()->Global()->SetLazyDataProperty(js.context(), js.string("ALL_TOOLS"), fetch_all_tools));
}

void install_isolate_callbacks(v8::Isolate* isolate) {
  isolate->SetHostImportModuleDynamicallyCallback(refuse_import);
  isolate->SetPromiseRejectCallback([](v8::PromiseRejectMessage rejection) {
    if (ScriptState* script = ScriptState::running_in(v8::Isolate::GetCurrent())) script->note_rejection(rejection);
  });
}

}  // namespace toolcell::bindings
