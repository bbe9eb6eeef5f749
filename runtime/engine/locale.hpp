#pragma once

#include <string>

#include <v8-isolate.h>

namespace toolcell::engine {

// Both settings belong to the whole process. They come from ICU's own data, so no file or variable is read. Each
// throws std::invalid_argument for a name that ICU does not know.

/// Takes an IANA name such as "Europe/Paris", in any case, or an offset such as "+05:30".
void set_time_zone(v8::Isolate* isolate, const std::string& name);

/// Takes a BCP 47 tag such as "fr-FR".
void set_locale(v8::Isolate* isolate, const std::string& tag);

}  // namespace toolcell::engine
