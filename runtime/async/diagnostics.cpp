#include "async/diagnostics.hpp"

#include <cstdio>

#include "base/concat.hpp"

namespace toolcell {

void print_diagnostic(const Diagnostic& diagnostic) {
  const std::string& session = diagnostic.session_id;
  std::fputs(concat("toolcell: ", session, session.empty() ? "" : ": ", diagnostic.message, '\n').c_str(), stderr);
}

std::string message_of(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "something that is not a std::exception";
  }
}

}  // namespace toolcell
