#include "typescript/stripper.hpp"

#include <v8-array-buffer.h>
#include <v8-exception.h>
#include <v8-function.h>
#include <v8-script.h>

// embed_amaro.mjs has the assembler define these.
extern "C" {
extern const char toolcell_amaro_js_begin;
extern const char toolcell_amaro_js_end;
extern char toolcell_amaro_wasm_begin;
extern const char toolcell_amaro_wasm_end;
}

namespace toolcell::typescript {
namespace {

using bindings::Js;
using bindings::JsThrew;
using bindings::must;

/// A WebAssembly memory never shrinks. After a source this long it is worth a collection to give it back to the script.
constexpr std::size_t long_source_bytes = std::size_t{32} << 10;

/// V8 compiles each function of the module when it is first called, so this has a little of all the usual syntax.
constexpr std::string_view warm_up_source = R"(
  // A comment. /* Another. */
  interface Row extends Base { readonly id: number; tags?: string[]; [key: string]: unknown; run(a: 1): void }
  type Pick2<T, K extends keyof T = never> = { [P in K]: T[P] } | [first: "a", ...Array<typeof x>] | (() => null);
  class Cache<T> implements Base { private size = 0; constructor(rows: T[]) {} get empty(): boolean { return !this; } }
  async function page<T extends Row>({ id, ...rest }: T, [n = 1.5e3]: number[], last?: "é\n"): Promise<Row[]> {
    const seen = new Map<string, Set<number> & {}>(), { rows } = (await tools.list({ id, ...rest })) as any;
    for (const row of rows!) if (row?.id >= 3 && !last) continue; else text(`${row.tags?.[0] ?? /a+/g}`);
    for (let i = 0; i < n; i++) while (typeof i !== "string") { i += i % 2 ? -1 : 2 ** 3; break; }
    try { switch (n) { case 1: default: throw new Error('no'); } } catch (error: unknown) { void error; } finally {}
    return [...rows, null, true].filter(async (row: Row): row is Row => row instanceof Cache) satisfies Row[];
  })";

template <v8::Local<v8::Value> (Js::*Convert)(v8::Local<v8::Value>) const>
v8::Local<v8::Function> conversion(const Js& js) {
  return must(v8::Function::New(js.context(), [](const v8::FunctionCallbackInfo<v8::Value>& arguments) {
    try {
      const v8::Local<v8::Value> result = (Js(arguments.GetIsolate()).*Convert)(arguments[0]);
      if (!result.IsEmpty()) arguments.GetReturnValue().Set(result);
    } catch (const JsThrew&) {
      return;  // V8 has the exception.
    }
  }));
}

/// The embedded bytes themselves. They are read-only, and only ever read.
v8::Local<v8::ArrayBuffer> wasm_bytes(v8::Isolate* isolate) {
  const auto size = static_cast<std::size_t>(&toolcell_amaro_wasm_end - &toolcell_amaro_wasm_begin);
  return v8::ArrayBuffer::New(isolate, v8::ArrayBuffer::NewBackingStore(&toolcell_amaro_wasm_begin, size,
                                                                        v8::BackingStore::EmptyDeleter, nullptr));
}

}  // namespace

void Stripper::load(v8::Isolate* isolate) {
  const v8::Local<v8::Context> context = v8::Context::New(isolate);
  if (context.IsEmpty()) throw JsThrew();
  const v8::Context::Scope entered(context);
  const Js js(isolate);

  const v8::Local<v8::Object> natives = v8::Object::New(isolate);
  js.define(natives, "wasm", wasm_bytes(isolate));
  js.define(natives, "encodeUtf8", conversion<&Js::encode_utf8>(js));
  js.define(natives, "decodeUtf8", conversion<&Js::decode_utf8>(js));
  const v8::Local<v8::String> text = js.string({&toolcell_amaro_js_begin, &toolcell_amaro_js_end});
  strip_.Reset(isolate, js.call(must(must(v8::Script::Compile(context, text))->Run(context)), {natives}));
  context_.Reset(isolate, context);
}

std::variant<std::string, Refusal> Stripper::run(v8::Isolate* isolate, std::string_view source) const {
  const v8::Context::Scope entered(context_.Get(isolate));
  const Js js(isolate);
  const v8::Local<v8::Value> result = js.call(strip_.Get(isolate), {js.string(source)});
  if (result->IsString()) return js.utf8(result);
  const auto count = [&](std::string_view name) { return must(js.get(result, name)->Uint32Value(js.context())); };
  return Refusal{.message = js.utf8(js.get(result, "message")),
                 .unsupported = js.get(result, "unsupported")->IsTrue(),
                 .position = source::Position{count("line"), count("column")}};
}

std::variant<std::string, Refusal> Stripper::strip(const Js& js, std::string_view source) {
  std::variant<std::string, Refusal> result = Refusal{};
  bool worth_keeping = false;
  try {
    const v8::HandleScope handles(js.isolate());
    const v8::TryCatch ignored(js.isolate());
    if (!loaded()) load(js.isolate());
    result = run(js.isolate(), source);
    worth_keeping = source.size() < long_source_bytes;
  } catch (const JsThrew&) {
    // A trap may leave the module's memory inconsistent.
    worth_keeping = false;
  }
  if (!worth_keeping) {
    strip_.Reset();
    context_.Reset();
    js.isolate()->LowMemoryNotification();
  }
  return result;
}

void Stripper::warm_up(const Js& js) {
  strip(js, warm_up_source);
  // Any script with a syntax error is shown to the stripper too.
  strip(js, "text(1;");
}

}  // namespace toolcell::typescript
