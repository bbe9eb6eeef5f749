#include "engine/failure.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <vector>

#include <v8-message.h>

#include "base/concat.hpp"
#include "engine/compile.hpp"

namespace toolcell::engine {
namespace {

using bindings::Js;
using bindings::must;

/// How much of a line is shown on either side of a place in it.
constexpr int excerpt_reach = 60;

std::string substring(const Js& js, v8::Local<v8::String> text, int from, int to) {
  std::vector<std::uint16_t> units(static_cast<std::size_t>(to - from));
  if (units.empty()) return {};
  text->WriteV2(js.isolate(), static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(units.size()), units.data());
  return js.utf8(must(v8::String::NewFromTwoByte(js.isolate(), units.data(), v8::NewStringType::kNormal, to - from)));
}

std::optional<protocol::Location> location_of(const Js& js, v8::Local<v8::Message> message) {
  v8::Local<v8::String> line;
  if (message.IsEmpty() || !message->GetScriptResourceName()->StrictEquals(js.string(script_file_name)) ||
      !message->GetSourceLine(js.context()).ToLocal(&line)) {
    return std::nullopt;
  }
  const int column = std::clamp(message->GetStartColumn(), 0, line->Length());
  return protocol::Location{
      .line = static_cast<std::uint64_t>(message->GetLineNumber(js.context()).FromMaybe(0)),
      .column = static_cast<std::uint64_t>(column) + 1,
      .before = substring(js, line, std::max(column - excerpt_reach, 0), column),
      .after = substring(js, line, column, std::min(column + excerpt_reach, line->Length())),
  };
}

/// Memory outside the heap does not end the process when the kernel refuses it: V8 throws one of these instead.
bool is_refused_allocation(std::string_view error) {
  constexpr std::array<std::string_view, 2> endings = {"Array buffer allocation failed", ": Out of memory"};
  const std::string_view first_line = error.substr(0, error.find('\n'));
  return first_line.starts_with("RangeError: ") &&
         std::ranges::any_of(endings, [&](std::string_view ending) { return first_line.ends_with(ending); });
}

}  // namespace

protocol::Finished syntax_failure(const Js& js, const v8::TryCatch& compiling) {
  return {.cause = Cause::syntax,
          .error = js.utf8(compiling.Exception()),
          .location = location_of(js, compiling.Message())};
}

protocol::Finished import_failure(const Js& js, v8::Local<v8::Module> module) {
  const auto request = module->GetModuleRequests()->Get(0).As<v8::ModuleRequest>();
  return {.cause = Cause::syntax, .error = concat("Unsupported import in exec: ", js.utf8(request->GetSpecifier()))};
}

protocol::Finished thrown_failure(const Js& js, const bindings::Prelude& prelude, v8::Local<v8::Value> thrown) {
  const bool kernel_refused_memory = errno == ENOMEM;
  protocol::Finished failure{.cause = Cause::script};
  // An error forgets where it was made once its stack has been turned into text, so the place is read first.
  if (thrown->IsNativeError()) failure.location = location_of(js, v8::Exception::CreateMessage(js.isolate(), thrown));
  failure.error = js.utf8(prelude.call(js, "errorText", {thrown}));

  const std::string cause = js.utf8(prelude.call(js, "causeOf", {thrown}));
  if (cause == "tool") {
    failure.cause = Cause::tool;
  } else if (cause == "limit") {
    failure.cause = Cause::limit;
  } else if (kernel_refused_memory && is_refused_allocation(failure.error)) {
    failure.cause = Cause::memory;
  }
  return failure;
}

protocol::Finished stall_failure(const Js& js, v8::Local<v8::Module> module) {
  protocol::Finished failure{
      .cause = Cause::stalled,
      .error = "The script awaits a promise that nothing can settle: no tool call or timer is pending."};
  if (module->GetStatus() != v8::Module::kErrored) {
    const auto [modules, messages] = module->GetStalledTopLevelAwaitMessages(js.isolate());
    if (!messages.empty()) failure.location = location_of(js, messages.front());
  }
  return failure;
}

}  // namespace toolcell::engine
