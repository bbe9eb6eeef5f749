// Serves the tools that the MCP conformance suite calls by name, through the protocol and transport of `toolcell mcp`.
// It listens on a free port of 127.0.0.1, and prints its URL.

#include <iostream>
#include <map>

#include <boost/asio/io_context.hpp>

#include "mcp_server/call.hpp"
#include "mcp_server/http_listener.hpp"
#include "mcp_server/results.hpp"

namespace toolcell::mcp_server {
namespace {

using CallPointer = std::shared_ptr<Call>;
using Handler = std::function<void(const CallPointer&)>;
/// The key of a question, and the fields of its form as JSON.
using Form = std::pair<std::string, std::string>;

constexpr auto image =
    R"({"type": "image", "mimeType": "image/gif", "data": "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkwBADs="})";
constexpr auto audio =
    R"({"type": "audio", "mimeType": "audio/wav", "data": "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA="})";
constexpr auto resource =
    R"({"type": "resource", "resource": {"uri": "test://note", "mimeType": "text/plain", "text": "A note."}})";
constexpr auto text = R"({"type": "text", "text": "Some text."})";

constexpr auto name_field = R"({"name": {"type": "string"}})";
constexpr auto ok_field = R"({"ok": {"type": "boolean"}})";
constexpr auto fields_with_defaults = R"({
  "name": {"type": "string", "default": "John Doe"},
  "age": {"type": "integer", "default": 30},
  "score": {"type": "number", "default": 95.5},
  "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
  "verified": {"type": "boolean", "default": true}})";
constexpr auto fields_with_choices = R"({
  "untitledSingle": {"type": "string", "enum": ["option1", "option2"]},
  "titledSingle": {"type": "string", "oneOf": [{"const": "value1", "title": "One"}, {"const": "value2", "title": "Two"}]},
  "legacyEnum": {"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
  "untitledMulti": {"type": "array", "items": {"type": "string", "enum": ["option1", "option2"]}},
  "titledMulti": {"type": "array",
                  "items": {"anyOf": [{"const": "value1", "title": "One"}, {"const": "value2", "title": "Two"}]}}})";

constexpr auto rich_schema = R"({
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "type": "object",
  "$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"city": {"type": "string"}}}},
  "properties": {"address": {"$ref": "#/$defs/address"}, "phone": {"type": "string"}, "email": {"type": "string"}},
  "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
  "if": {"required": ["address"]}, "then": {"required": ["phone"]}, "else": {"required": ["email"]},
  "additionalProperties": false})";

constexpr auto schema_with_header =
    R"({"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}})";

Json schema_of(std::string_view tool) {
  if (tool == "json_schema_2020_12_tool") return parse_json(rich_schema);
  return parse_json(tool == "test_custom_header" ? schema_with_header : R"({"type": "object"})");
}

Handler returns(const std::vector<const char*>& blocks) {
  Json content = Json::array();
  for (const char* block : blocks) content.push_back(parse_json(block));
  return [result = Json{{"content", content}}](const CallPointer& call) { call->finish(result); };
}

/// Puts the forms one after another, and returns the last answer.
Handler asks(const std::vector<Form>& forms) {
  return [forms](const CallPointer& call) {
    const auto go_on = [call, rest = std::vector(forms.begin() + 1, forms.end())](const Json& answer) {
      if (rest.empty()) {
        call->finish({{"content", Json::array({text_block("state-ok: " + answer.dump())})}});
      } else {
        asks(rest)(call);
      }
    };
    const Json schema{{"type", "object"}, {"properties", parse_json(forms.front().second)}};
    const Json params{{"message", call->arguments().value("message", "Please answer.")}, {"requestedSchema", schema}};
    call->ask({{forms.front().first, params, go_on}});
  };
}

void report_progress(const CallPointer& call) {
  for (const char* step : {"started", "halfway", "done"}) call->progress(step);
  returns({text})(call);
}

class Fixtures : public ToolProvider {
 public:
  Fixtures() {
    for (const auto& [name, handler] : handlers_) {
      declarations_.push_back({{"name", name}, {"description", "A fixture."}, {"inputSchema", schema_of(name)}});
    }
  }

  const Json& declarations() const override { return declarations_; }
  void start(const CallPointer& call) override { handlers_.at(call->name())(call); }

 private:
  std::map<std::string, Handler> handlers_{
      {"json_schema_2020_12_tool", returns({text})},
      {"test_custom_header", returns({text})},
      {"test_simple_text", returns({text})},
      {"test_logging_tool", returns({text})},
      {"test_image_content", returns({image})},
      {"test_audio_content", returns({audio})},
      {"test_embedded_resource", returns({resource})},
      {"test_multiple_content_types", returns({text, image, resource})},
      {"test_error_handling", [](const CallPointer& call) { call->finish(error_result("It failed, as it should.")); }},
      {"test_tool_with_progress", report_progress},
      {"test_elicitation", asks({{"user", R"({"username": {"type": "string"}, "email": {"type": "string"}})"}})},
      {"test_elicitation_sep1034_defaults", asks({{"defaults", fields_with_defaults}})},
      {"test_elicitation_sep1330_enums", asks({{"choices", fields_with_choices}})},
      {"test_streaming_elicitation", asks({{"confirm", ok_field}})},
      {"test_input_required_result_elicitation", asks({{"user_name", name_field}})},
      {"test_input_required_result_request_state", asks({{"confirm", ok_field}})},
      {"test_input_required_result_tampered_state", asks({{"confirm", ok_field}})},
      {"test_input_required_result_multi_round",
       asks({{"step1", name_field}, {"step2", R"({"color": {"type": "string"}})"}})},
  };
  Json declarations_;
};

}  // namespace
}  // namespace toolcell::mcp_server

int main() {
  using namespace toolcell::mcp_server;
  boost::asio::io_context context(1);
  Fixtures fixtures;
  Server server{.tools = &fixtures};
  std::cout << serve_http(context.get_executor(), server, {.address = "0"}) << '\n' << std::flush;
  context.run();
}
