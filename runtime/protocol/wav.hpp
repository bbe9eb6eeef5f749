#pragma once

#include <optional>
#include <string_view>

namespace toolcell::protocol {

/// The length in seconds of the clip in a `data:` URL, if that is a WAV file in base64.
std::optional<double> wav_seconds(std::string_view data_url);

}  // namespace toolcell::protocol
