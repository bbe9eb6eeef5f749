#include "items/pending_checkpoints.hpp"

#include "base/concat.hpp"
#include "base/json_fields.hpp"

namespace toolcell::responses {
namespace {

/// Roughly the memory that a value takes.
std::size_t bytes_of(const Json& value) {
  std::size_t bytes = sizeof(Json) + text_of(value).size();
  for (const Json& element : elements_of(value)) bytes += bytes_of(element);
  for (const auto& [name, member] : members_of(value)) bytes += sizeof(std::string) + name.size() + bytes_of(member);
  return bytes;
}

}  // namespace

void PendingCheckpoints::add(Json item) {
  const std::string call_id(text_field(item, "call_id"));
  try {
    const std::size_t bytes = bytes_of(item);
    if (bytes_ + bytes > max_pending_checkpoint_bytes) {
      throw ProgramError(program_error::limit,
                         concat("the checkpoints that wait for their programs exceed the limit of ",
                                max_pending_checkpoint_bytes / mebibyte, " MiB"));
    }
    Checkpoint checkpoint(std::move(item));
    Held& held = by_program_[call_id];
    held.checkpoints.push_back(std::move(checkpoint));
    held.bytes += bytes;
    bytes_ += bytes;
  } catch (const ProgramError& error) {
    refused_.remember(call_id) = next_refusal_ = error;
    throw;
  }
}

bool PendingCheckpoints::has_any(const std::string& call_id) const {
  const std::optional<ProgramError>* refusal = refused_.find(call_id);
  return by_program_.contains(call_id) || (refusal != nullptr && refusal->has_value());
}

std::vector<Checkpoint> PendingCheckpoints::take(const std::string& call_id) {
  std::vector<Checkpoint> checkpoints;
  if (const auto held = by_program_.find(call_id); held != by_program_.end())
    checkpoints = std::move(held->second.checkpoints);
  drop(call_id);
  std::optional<ProgramError> refusal = std::exchange(next_refusal_, std::nullopt);
  if (has_any(call_id)) refusal = std::exchange(refused_.remember(call_id), std::nullopt);
  if (refusal) throw ProgramError(refusal->code(), concat("the program was not run, since ", refusal->what()));
  return checkpoints;
}

void PendingCheckpoints::drop(const std::string& call_id) {
  if (const auto held = by_program_.extract(call_id)) bytes_ -= held.mapped().bytes;
}

}  // namespace toolcell::responses
