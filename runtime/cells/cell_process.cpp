#include "cells/cell_process.hpp"

#include <toolcell/limits.hpp>

#include "base/concat.hpp"
#include "base/utf8.hpp"

namespace toolcell::cells {
namespace {

/// Enough to get past spares that were all killed together, and the template with them.
constexpr int most_launches = 6;

}  // namespace

CellProcess::CellProcess(boost::asio::any_io_executor executor, WorkerPool& pool, protocol::CellProfile profile,
                         const protocol::Start& start, EventHandler on_event)
    : executor_(std::move(executor)),
      pool_(&pool),
      profile_(std::move(profile)),
      start_frame_(protocol::to_frame<protocol::Command>(start)),
      on_event_(std::move(on_event)) {
  launch();
}

CellProcess::~CellProcess() { channel_->close(); }

void CellProcess::launch() {
  ++launches_;
  worker_ = pool_->take(profile_);
  if (channel_) channel_->close();
  // A cell that keeps to the protocol cannot write a frame larger than its memory, with the slack above the limit.
  channel_ = std::make_shared<Channel>(executor_, worker_->take_socket(), profile_.memory_bytes + 32 * mebibyte);
  channel_->send(start_frame_);
  channel_->listen(*this);
}

void CellProcess::on_event(protocol::Event event) {
  std::string().swap(start_frame_);
  if (auto* fatal = std::get_if<protocol::FatalError>(&event)) {
    fatal_error_ = {fatal->exit_code, repair_utf8(std::string(utf8_head(fatal->text, 1024)))};
  } else {
    report(std::move(event));
  }
}

void CellProcess::on_hang_up(bool input_unread) {
  worker_->when_ended([this, input_unread] { handle_death(input_unread); });
}

void CellProcess::handle_death(bool input_unread) {
  protocol::Finished failure = explain_death(worker_->end().value_or(TemplateLost{}), profile_, fatal_error_);
  // A process that died before it read the script has done nothing, so another can take its place unnoticed.
  if (failure.cause == Cause::crashed && input_unread && !start_frame_.empty() && launches_ < most_launches) {
    try {
      launch();
      return;
    } catch (const std::runtime_error& error) {
      failure.error += concat("; another could not be started: ", error.what());
    }
  }
  report(std::move(failure));
}

void CellProcess::on_violation(const protocol::Violation& violation) {
  report(protocol::Finished{.cause = Cause::crashed, .error = concat("The script's process sent ", violation.what())});
}

void CellProcess::report(protocol::Event event) {
  // The handler may destroy this object, and itself with it.
  const EventHandler handler = on_event_;
  handler(std::move(event));
}

}  // namespace toolcell::cells
