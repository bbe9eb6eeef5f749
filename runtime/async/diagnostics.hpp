#pragma once

#include <exception>
#include <string>

#include <toolcell/diagnostic.hpp>

namespace toolcell {

/// The message of whatever was thrown.
std::string message_of(const std::exception_ptr& thrown);

}  // namespace toolcell
