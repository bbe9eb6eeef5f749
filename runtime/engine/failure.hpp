#pragma once

// How a script that has started to run is reported to have failed.

#include <v8-script.h>

#include "bindings/js.hpp"
#include "bindings/prelude.hpp"
#include "engine/source_map.hpp"
#include "protocol/messages.hpp"

namespace toolcell::engine {

/// May run the script's own getters and toString().
protocol::Finished thrown_failure(const bindings::Js& js, const bindings::Prelude& prelude, const SourceMap& source_map,
                                  v8::Local<v8::Value> thrown);

protocol::Finished stall_failure(const bindings::Js& js, const SourceMap& source_map, v8::Local<v8::Module> module);

}  // namespace toolcell::engine
