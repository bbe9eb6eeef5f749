#include <algorithm>

#include <toolcell/program.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "catalog/script_tools.hpp"
#include "session/program_driver.hpp"

namespace toolcell {

using dispatch::ProgramDriver;

ToolResult ToolOutput::to_result(const ToolSpec& spec) const {
  if (spec.returns_mcp_result) {
    const Json block = {{"type", "text"}, {"text", output}};
    ToolResult result = output.is_string() ? Json{{"content", Json::array({block})}} : output;
    result.mcp = true;
    return result;
  }
  // The dispatcher and the cell each refuse a text that is not JSON. The space keeps an empty one from meaning null.
  if (output.is_string() && !spec.output_schema.is_null()) return JsonText::adopt(concat(text_of(output), ' '));
  return output;
}

bool ProgramToolAccess::allows(const ToolSpec& spec) const {
  if (!spec.callers.program && built_in.empty()) return false;
  const std::string key = catalog::name_in_scripts(spec);
  return key != "tool_search" && (spec.callers.program || std::ranges::count(built_in, key) > 0);
}

Checkpoint::Checkpoint(Json stored) : json_(std::move(stored)) { programs::verify_checkpoint(json_); }

Program::Program(Session& session, ProgramOptions options)
    : driver_(std::make_shared<ProgramDriver>(dispatch::SessionCore::of(session), std::move(options))) {}

Program::~Program() {
  if (driver_) driver_->apply(&ProgramDriver::release);
}

void Program::start(ProgramToolAccess access) {
  driver_->apply([access = std::move(access)](ProgramDriver& driver) mutable { driver.start(std::move(access)); });
}

void Program::reply(ClientReply reply) { step({.reply = std::move(reply)}); }

void Program::step(ProgramStep step) {
  programs::Input input{.timer = step.timer, .time = step.time, .after = std::move(step.after)};
  if (step.reply) {
    auto& [id, content] = *step.reply;
    const auto need = std::holds_alternative<Approval>(content) ? programs::Need::approval : programs::Need::result;
    input.reply = {std::move(id), need, std::move(content)};
  }
  driver_->apply(
      [input = std::move(input)](ProgramDriver& driver) mutable { driver.machine().take(std::move(input)); });
}

void Program::end_replies() {
  driver_->apply([](ProgramDriver& driver) { driver.machine().end_input(); });
}

void Program::cancel_call(std::string call_id) {
  driver_->apply([call_id = std::move(call_id)](ProgramDriver& driver) { driver.cancel_call(call_id); });
}

void Program::terminate() { driver_->apply(&ProgramDriver::terminate); }

bool Program::is_paused() const { return driver_->is_paused(); }

const std::string& Program::run_id() const { return driver_->run_id(); }

std::string_view Program::run_id_in(std::string_view call_id) { return programs::run_id_in(call_id); }

}  // namespace toolcell
