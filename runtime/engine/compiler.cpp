#include "engine/compiler.hpp"

#include <v8-exception.h>

#include "base/concat.hpp"
#include "engine/lenient_forms.hpp"
#include "source/last_expression.hpp"
#include "source/tokens.hpp"

namespace toolcell::engine {

Compiler::Result Compiler::compile() const {
  Attempt attempt = lenient ? compile_text(without_fence(start.source)) : compile_text(start.source);
  if (auto* error = std::get_if<SyntaxError>(&attempt)) return std::move(error->failure);

  const auto& script = std::get<CompiledScript>(attempt);
  const v8::Local<v8::FixedArray> imports = script.module->GetModuleRequests();
  if (imports->Length() == 0) return script;
  const std::string specifier = js.utf8(imports->Get(0).As<v8::ModuleRequest>()->GetSpecifier());
  return protocol::Finished{.cause = Cause::syntax, .error = concat("Unsupported import in exec: ", specifier)};
}

Compiler::Attempt Compiler::compile_text(std::string_view text) const {
  std::optional<Attempt> as_javascript;
  if (start.typescript != TypeScript::always) {
    as_javascript = compile_javascript(text);
    if (start.typescript == TypeScript::off || std::holds_alternative<CompiledScript>(*as_javascript)) {
      return std::move(*as_javascript);
    }
  }
  if (!stripper.loaded()) port.emit(protocol::LoadingStripper{});
  const std::variant<std::string, typescript::Refusal> stripped = stripper.strip(js, text);
  if (const auto* javascript = std::get_if<std::string>(&stripped)) return compile_javascript(*javascript);

  Attempt attempt = as_javascript ? std::move(*as_javascript) : compile_javascript(text);
  auto* error = std::get_if<SyntaxError>(&attempt);
  if (error == nullptr) return attempt;
  return likelier_error(std::move(*error), std::get<typescript::Refusal>(stripped), text);
}

/// V8's words are those that models know, but in TypeScript it stops at the first type. So the stripper's error counts
/// if the stripper read on past that place.
Compiler::SyntaxError Compiler::likelier_error(SyntaxError from_v8, const typescript::Refusal& refusal,
                                               std::string_view text) const {
  if (!refusal.position) {
    from_v8.failure.stripper_gave_up = true;
    return from_v8;
  }
  const std::string_view after_v8 = source::without_leading_comments(text.substr(source::offset_of(from_v8.end, text)));
  const bool read_further = source::offset_of(*refusal.position, text) > text.size() - after_v8.size();
  if (!refusal.unsupported && !read_further) return from_v8;
  return {{.cause = Cause::syntax,
           .error = concat("SyntaxError: ", refusal.message),
           .location = source_map.locate(*refusal.position)}};
}

Compiler::Attempt Compiler::compile_javascript(std::string_view text) const {
  const v8::TryCatch compiling(js.isolate());
  try {
    if (const auto function = lenient ? compile_lone_function(js, text) : std::nullopt) return *function;
    if (const auto script = start.print_last_expression ? compile_exporting_last_expression(text) : std::nullopt) {
      return *script;
    }
    return lenient ? compile_allowing_return(js, text) : CompiledScript{compile_module(js, text)};
  } catch (const bindings::JsThrew&) {
    SyntaxError error{{.cause = Cause::syntax,
                       .error = js.utf8(compiling.Exception()),
                       .location = source_map.locate(js, compiling.Message())}};
    if (error.failure.location) {
      error.end = {error.failure.location->line, static_cast<std::size_t>(compiling.Message()->GetEndColumn()) + 1};
    }
    return error;
  }
}

/// A module has no completion value, so the expression is exported. That also has V8 check the guess at its place,
/// since `export` compiles only at the start of a top-level statement.
std::optional<CompiledScript> Compiler::compile_exporting_last_expression(std::string_view text) const {
  constexpr std::string_view inserted = "export default ";
  const std::optional<source::LastExpression> last = source::last_expression(text);
  if (!last) return std::nullopt;
  const auto module = try_compile(js, concat(text.substr(0, last->offset), inserted, text.substr(last->offset)), 1);
  if (!module || (*module)->GetModuleRequests()->Length() > 0) return std::nullopt;

  // The words would also compile inside a string.
  link_module(js, *module);
  const auto exports = (*module)->GetModuleNamespace().As<v8::Object>();
  if (!bindings::must(exports->Has(js.context(), js.string("default")))) return std::nullopt;

  source_map.note_insertion(source::position_of(last->offset, text), inserted.size());
  using Export = CompiledScript::Export;
  return CompiledScript{*module, last->has_effect ? Export::last_effect : Export::last_value};
}

}  // namespace toolcell::engine
