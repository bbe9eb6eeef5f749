#pragma once

#include <memory>

#include <toolcell/answer.hpp>

#include "session/session_core.hpp"

namespace toolcell::dispatch {

/// Session::async_answer: routes the call, carries it out, and completes once.
void start_model_request(const std::shared_ptr<SessionCore>& session, ModelCall call,
                         detail::Handler<void(Answer)> handler);

}  // namespace toolcell::dispatch
