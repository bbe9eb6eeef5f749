#include <algorithm>
#include <chrono>

#include <toolcell/host.hpp>

#include "base/json_check.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "lines/answer_request.hpp"
#include "lines/input_line.hpp"
#include "lines/open_request.hpp"

namespace toolcell::fuzz {
namespace {

using lines::InputLine;

/// Short enough for the fuzzer to pass it.
constexpr std::size_t longest_line = 2048;

std::vector<InputLine> split_lines(std::string_view input, std::size_t bytes_at_a_time) {
  lines::LineSplitter splitter({.line_bytes = longest_line});
  std::vector<InputLine> all;
  for (std::size_t at = 0; at < input.size(); at += bytes_at_a_time)
    std::ranges::move(splitter.feed(input.substr(at, bytes_at_a_time)), std::back_inserter(all));
  std::ranges::move(splitter.finish(), std::back_inserter(all));
  return all;
}

bool is_same_line(const InputLine& one, const InputLine& other) {
  if (one.number != other.number || one.fault.has_value() != other.fault.has_value()) return false;
  return one.fault || (one.fields == other.fields && one.value == other.value);
}

std::string_view text_of_line(std::string_view input, std::size_t number) {
  for (; number > 1; --number) input.remove_prefix(input.find('\n') + 1);
  return input.substr(0, input.find('\n'));
}

void compare_with_parse_json(const InputLine& line, std::string_view text) {
  require(line.value.empty() || !json_fault(line.value.text(), JsonSyntax().max_depth), "a value is JSON");
  Json expected;
  if (text.size() > longest_line || !accepts([&] { expected = parse_json(text, {.unique_keys = true}); })) return;
  require(line.fault.has_value() != expected.is_object(), "an object is taken, and no other value");
  if (line.fault) return;
  Json whole = line.fields;
  if (!line.value.empty()) whole[whole["type"] == "toolcell.result" ? "value" : "store"] = line.value.parse();
  require(whole == expected, "a line's fields and its value are all of it");
}

void try_open_request(const Json& fields) {
  // Such a request would have us read any file of this machine.
  const std::string text = lower_case(JsonText(fields).release());
  if (text.find("file") != std::string::npos || text.find("openapi") != std::string::npos) return;
  lines::OpenRequest request;
  if (!accepts([&] { lines::read_open_request(fields, request); })) return;
  const Limits& limits = request.session.options.cells.limits;
  require(limits.memory_bytes >= least_memory_bytes && limits.memory_bytes <= most_memory_bytes,
          "a limit that is taken is within its range");
}

void try_answer_request(const Json& fields) {
  using namespace std::chrono_literals;
  lines::AnswerRequest request;
  if (!accepts([&] { request = lines::read_answer_request(fields, ToolFormat::responses); })) return;
  static const Host host;
  const auto echo = [](const Json& arguments) { return field(arguments, "value"); };
  Session session = host.open_session({.tools = {function_tool({.name = "echo"}, echo),
                                                 function_tool({.name = "say", .kind = ToolKind::freeform}, echo),
                                                 function_tool({.name = "send", .returns_mcp_result = true}, echo)},
                                       .cells = {.limits = {.cpu_time = 20ms, .wall_time = 50ms, .calls = 20}}});
  const std::string id = request.call.context.caller_id;
  const Answer answer = session.answer(std::move(request.call));
  require(answer.observation.has_value() != answer.result.has_value(), "any call has one answer");
  const auto output_in = [&](ToolFormat format) {
    Json output = answer.to_model_output(format);
    require(is_valid_utf8(output.dump()), "an output can be sent");
    return output;
  };
  require(output_in(ToolFormat::responses)["call_id"] == id && output_in(ToolFormat::chat)[0]["tool_call_id"] == id &&
              output_in(ToolFormat::anthropic)["tool_use_id"] == id,
          "an output names its call");
  output_in(ToolFormat::mcp);
}

}  // namespace

/// The input is what a client writes to `toolcell items`. The calls in it are answered by a real session.
void input_lines(std::string_view input) {
  const std::vector<InputLine> read = split_lines(input, input.size());
  require(std::ranges::equal(read, split_lines(input, 1), is_same_line), "it does not matter how the bytes arrive");
  require(std::ranges::count_if(read, &InputLine::is_end) == 1 && read.back().is_end, "the end comes once, and last");
  for (const InputLine& line : read) {
    if (line.is_end) break;
    compare_with_parse_json(line, text_of_line(input, line.number));
    const std::string_view type = line.fault ? "" : text_field(line.fields, "type");
    if (type == "toolcell.open") try_open_request(line.fields);
    if (type == "toolcell.answer") try_answer_request(line.fields);
  }
}

}  // namespace toolcell::fuzz
