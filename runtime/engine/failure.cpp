#include "engine/failure.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include <v8-exception.h>

namespace toolcell::engine {
namespace {

using bindings::Js;

/// Memory outside the heap does not end the process when the kernel refuses it: V8 throws one of these instead.
bool is_refused_allocation(std::string_view error) {
  constexpr std::array<std::string_view, 2> endings = {"Array buffer allocation failed", ": Out of memory"};
  const std::string_view first_line = error.substr(0, error.find('\n'));
  return first_line.starts_with("RangeError: ") &&
         std::ranges::any_of(endings, [&](std::string_view ending) { return first_line.ends_with(ending); });
}

}  // namespace

protocol::Finished thrown_failure(const Js& js, const bindings::Prelude& prelude, const SourceMap& source_map,
                                  v8::Local<v8::Value> thrown) {
  const bool kernel_refused_memory = errno == ENOMEM;
  protocol::Finished failure{.cause = Cause::script};
  // An error forgets where it was made once its stack has been turned into text, so the place is read first.
  if (thrown->IsNativeError())
    failure.location = source_map.locate(js, v8::Exception::CreateMessage(js.isolate(), thrown));
  failure.error = source_map.corrected(js.utf8(prelude.call(js, "errorText", {thrown})));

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

protocol::Finished stall_failure(const Js& js, const SourceMap& source_map, v8::Local<v8::Module> module) {
  protocol::Finished failure{
      .cause = Cause::stalled,
      .error = "The script awaits a promise that nothing can settle: no tool call or timer is pending."};
  if (module->GetStatus() != v8::Module::kErrored) {
    const auto [modules, messages] = module->GetStalledTopLevelAwaitMessages(js.isolate());
    if (!messages.empty()) failure.location = source_map.locate(js, messages.front());
  }
  return failure;
}

}  // namespace toolcell::engine
