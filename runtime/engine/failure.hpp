#pragma once

// How each way of failing is reported to the host.

#include <v8-exception.h>
#include <v8-script.h>

#include "bindings/js.hpp"
#include "bindings/prelude.hpp"
#include "protocol/messages.hpp"

namespace toolcell::engine {

protocol::Finished syntax_failure(const bindings::Js& js, const v8::TryCatch& compiling);

/// For a module that has at least one import.
protocol::Finished import_failure(const bindings::Js& js, v8::Local<v8::Module> module);

/// May run the script's own getters and toString().
protocol::Finished thrown_failure(const bindings::Js& js, const bindings::Prelude& prelude,
                                  v8::Local<v8::Value> thrown);

protocol::Finished stall_failure(const bindings::Js& js, v8::Local<v8::Module> module);

}  // namespace toolcell::engine
