#include "harness.hpp"

#include <stdexcept>

#include "base/concat.hpp"

namespace toolcell::testing {

Json program_item(const std::string& code, const std::string& call_id) {
  return {{"type", "program"}, {"call_id", call_id}, {"code", code}};
}

Json exec_item(const std::string& source, const std::string& call_id) {
  return {{"type", "custom_tool_call"}, {"call_id", call_id}, {"name", "exec"}, {"input", source}};
}

Json function_call(const std::string& name, const Json& arguments, const std::string& call_id) {
  return {{"type", "function_call"}, {"call_id", call_id}, {"name", name}, {"arguments", arguments.dump()}};
}

Json output_for(const Json& call, const Json& output) {
  return {
      {"type", call.at("type").get<std::string>() + "_output"}, {"call_id", call.at("call_id")}, {"output", output}};
}

Items of_type(const Items& items, std::string_view type) {
  Items found;
  std::ranges::copy_if(items, std::back_inserter(found), [&](const Json& item) { return item.at("type") == type; });
  return found;
}

Json only(const Items& items, std::string_view type) {
  const Items found = of_type(items, type);
  if (found.size() != 1) throw std::runtime_error(concat("expected one ", type, " in ", Json(items).dump()));
  return found.front();
}

Items operator+(Items first, const Items& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string printed(const Json& output_item) {
  const Json& output = output_item.at("output");
  if (output.is_string()) return output;
  std::vector<std::string> texts;
  for (std::size_t part = 1; part < output.size(); ++part) texts.push_back(output[part].at("text"));
  return join(texts, "\n");
}

Harness::Harness() {
  const auto note = [notes = notes_](const Json& arguments) {
    const std::scoped_lock lock(notes->mutex);
    notes->made.push_back(arguments);
    return arguments;
  };
  host.add_function({.name = "note", .callers = anyone}, note);
  host.add_function({.name = "guarded", .callers = anyone, .require_approval = true}, note);
  host.add_client_tool({.name = "ask", .callers = anyone}, {});
}

Items Harness::notes() const {
  const std::scoped_lock lock(notes_->mutex);
  return notes_->made;
}

}  // namespace toolcell::testing
