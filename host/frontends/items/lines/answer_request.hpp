#pragma once

// A `toolcell.answer` line, and the `toolcell.answered` line that replies to it.

#include <optional>
#include <string>
#include <vector>

#include <toolcell/answer.hpp>

#include "lines/session_output.hpp"

namespace toolcell::lines {

/// How the client wants its answer.
struct AnswerForm {
  /// Of `output`. Without one, that is left out.
  std::optional<ToolFormat> format{};
  /// The model's own id for the call, which `output` must have even if the context names another caller.
  std::string call_id{};
  std::vector<std::string> warnings{};
};

struct AnswerRequest {
  ModelCall call{};
  bool stream = false;
  AnswerForm form{};
};

/// Throws std::invalid_argument for a mistake of the client's, and never for one of the model's.
AnswerRequest read_answer_request(const Json& fields, ToolFormat default_format);

LineText answered_line(Answer answer, const AnswerForm& form);

}  // namespace toolcell::lines
