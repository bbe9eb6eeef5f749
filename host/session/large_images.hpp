#pragma once

// Scales down the images of an answer that some provider would refuse for their size.

#include <toolcell/answer.hpp>
#include <toolcell/session.hpp>

namespace toolcell::dispatch {

/// Quick, since it parses nothing.
bool may_have_large_images(const Answer& answer);

/// Slow. An image that `shrink` cannot handle stays as it is.
void shrink_large_images(Answer& answer, const ImageShrinker& shrink);

}  // namespace toolcell::dispatch
