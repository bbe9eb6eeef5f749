#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <v8-platform.h>

namespace toolcell::engine {

/// A platform that does all that `inner` does, but whose time of day can be stopped. `Date` and `Intl` have no other.
std::unique_ptr<v8::Platform> with_stoppable_clock(v8::Platform& inner);

/// Stops that clock at so many milliseconds after 1970, or lets it follow the system's again.
void stop_clock_at(std::optional<std::int64_t> milliseconds);

}  // namespace toolcell::engine
