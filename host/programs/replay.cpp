#include "programs/replay.hpp"

#include <charconv>

#include "base/concat.hpp"

namespace toolcell::programs {
namespace {

ProgramError divergence(const std::string& how) {
  return {program_error::diverged, concat("the program does not repeat what its checkpoints record: ", how)};
}

}  // namespace

std::string run_id_of(const Opening& opening) {
  const auto& [a, b, c, d] = opening.seed;
  return digest(concat(a, ' ', b, ' ', c, ' ', d)).substr(0, 20);
}

std::string call_id_of(std::string_view run_id, std::uint64_t call) { return concat("call_", run_id, '_', call); }

std::string_view run_id_in(std::string_view id) {
  id.remove_prefix(id.find('_') + 1);
  return id.substr(0, id.find('_'));
}

std::uint64_t call_number_in(std::string_view id) {
  const std::string digits(id.substr(id.rfind('_') + 1));
  const char* end = digits.data() + digits.size();
  std::uint64_t number = 0;
  return std::from_chars(digits.data(), end, number).ptr == end ? number : 0;
}

void check_opening(const Opening& recorded, const Opening& here) {
  if (recorded.code_digest != here.code_digest) {
    throw ProgramError(program_error::changed_code, "the program's code has changed since its checkpoints were made");
  }
  if (recorded.time_zone != here.time_zone || recorded.locale != here.locale || recorded.lenient != here.lenient) {
    throw ProgramError(program_error::changed_settings,
                       concat("the program must go on as it started: with the time zone ", recorded.time_zone,
                              ", the locale ", recorded.locale, " and lenient mode ", recorded.lenient ? "on" : "off"));
  }
}

bool Replay::repeats(const RecordedCall& call) {
  if (++calls_made_ > recorded_.size()) return false;
  const RecordedCall& recorded = recorded_[calls_made_ - 1];
  if (recorded.tool != call.tool) {
    throw divergence(concat("call ", calls_made_, " was to ", recorded.tool, ", and is now to ", call.tool));
  }
  if (recorded.arguments_digest != call.arguments_digest) {
    throw divergence(concat("call ", calls_made_, ", to ", call.tool, ", has other arguments"));
  }
  return true;
}

void Replay::check_complete(std::string_view script_error) const {
  if (calls_made_ >= recorded_.size()) return;
  throw divergence(concat("it stops before call ", calls_made_ + 1, script_error.empty() ? "" : ": ", script_error));
}

Stage Replay::stage_of(std::uint64_t call) const {
  return call >= 1 && call <= recorded_.size() ? recorded_[call - 1].stage : Stage::made;
}

}  // namespace toolcell::programs
