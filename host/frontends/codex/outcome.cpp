#include "codex/outcome.hpp"

#include <code_mode.pb.h>

#include <utility>

namespace toolcell::codex {
namespace {

Code code_of_refusal(Cause cause) {
  switch (cause) {
    case Cause::already_observed:
      return Code::failed_precondition;
    case Cause::limit:
      return Code::resource_exhausted;
    case Cause::session_closed:
      return Code::cancelled;
    default:
      return Code::invalid_argument;
  }
}

wire::Item::Detail to_wire(ImageDetail detail) {
  switch (detail) {
    case ImageDetail::automatic:
      return wire::Item::AUTO;
    case ImageDetail::low:
      return wire::Item::LOW;
    case ImageDetail::high:
      return wire::Item::HIGH;
    case ImageDetail::original:
      return wire::Item::ORIGINAL;
  }
  return wire::Item::DETAIL_UNSPECIFIED;
}

void fill(wire::Item& out, OutputItem item) {
  switch (item.kind) {
    case ItemKind::text:
      out.mutable_text()->set_text(std::move(item.content));
      break;
    case ItemKind::image:
      out.mutable_image()->set_image_url(std::move(item.content));
      out.mutable_image()->set_detail(to_wire(item.detail));
      break;
    case ItemKind::audio:
      out.mutable_audio()->set_audio_url(std::move(item.content));
      break;
  }
}

void fill(wire::Outcome& out, Observation seen) {
  if (std::string notes = seen.notes_text(); !notes.empty()) seen.items.push_back({.content = std::move(notes)});
  for (OutputItem& item : seen.items) fill(*out.add_content_items(), std::move(item));
  out.set_cell_id(std::move(seen.cell_id));
  out.set_code_mode_host_duration_ns(static_cast<std::uint64_t>(std::chrono::nanoseconds(seen.elapsed).count()));
  if (seen.status == Status::yielded) {
    out.mutable_yielded();
  } else if (seen.status == Status::terminated) {
    out.mutable_terminated();
  } else if (seen.status == Status::failed) {
    out.mutable_completed()->set_error_text(std::move(seen.error));
  } else {
    out.mutable_completed();
  }
}

/// `outcome` is the part of `reply` that takes the observation.
void answer(Rpc& rpc, Observation seen, const Message& reply, wire::Outcome& outcome) {
  if (seen.status == Status::refused) {
    rpc.finish(code_of_refusal(seen.cause), seen.error);
    return;
  }
  fill(outcome, std::move(seen));
  rpc.reply(reply);
}

}  // namespace

void answer_execute(Rpc& rpc, Observation seen) {
  wire::ExecuteEvent reply;
  answer(rpc, std::move(seen), reply, *reply.mutable_outcome());
}

void answer_wait(Rpc& rpc, Observation seen) {
  wire::WaitResponse reply;
  wire::Outcome& outcome =
      seen.cause == Cause::unknown_cell ? *reply.mutable_missing_cell() : *reply.mutable_live_cell();
  answer(rpc, std::move(seen), reply, outcome);
}

}  // namespace toolcell::codex
