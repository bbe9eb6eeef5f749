#include <gmock/gmock.h>

#include <toolcell/answer.hpp>

namespace toolcell {
namespace {

Answer script_with(std::vector<OutputItem> items) {
  return {.caller_id = "c1", .kind = ToolKind::freeform, .observation = Observation{.items = std::move(items)}};
}

const Answer chart = script_with({{.content = "sales"}, {ItemKind::image, "data:image/png;base64,AA\nAAAA"}});

TEST(ModelOutput, ForResponses) {
  EXPECT_EQ(script_with({{ItemKind::image, "data:image/png;base64,AAAA"}}).to_model_output(), parse_json(R"(
    {"type": "custom_tool_call_output", "call_id": "c1", "output": [
      {"type": "input_text", "text": "Script completed\nWall time 0.0 seconds\nOutput:\n"},
      {"type": "input_image", "image_url": "data:image/png;base64,AAAA", "detail": "high"}]})"));
}

TEST(ModelOutput, ForChatCompletionsImagesFollowInAUserMessage) {
  EXPECT_EQ(chart.to_model_output(ToolFormat::chat), parse_json(R"([
    {"role": "tool", "tool_call_id": "c1",
     "content": "Script completed\nWall time 0.0 seconds\nOutput:\nsales\n[Image 1 follows in a user message.]"},
    {"role": "user", "content": [
      {"type": "text", "text": "The images of tool call c1:"},
      {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAAAA==", "detail": "high"}}]}])"));
  EXPECT_EQ(script_with({}).to_model_output(ToolFormat::chat).size(), 1U);
}

TEST(ModelOutput, ForAnthropic) {
  EXPECT_EQ(chart.to_model_output(ToolFormat::anthropic), parse_json(R"(
    {"type": "tool_result", "tool_use_id": "c1", "is_error": false, "content": [
      {"type": "text", "text": "Script completed\nWall time 0.0 seconds\nOutput:\n"},
      {"type": "text", "text": "sales"},
      {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAAAA=="}}]})"));
}

TEST(ModelOutput, ForMcp) {
  EXPECT_EQ(chart.to_model_output(ToolFormat::mcp), parse_json(R"(
    {"content": [
      {"type": "text", "text": "Script completed\nWall time 0.0 seconds\nOutput:\n"},
      {"type": "text", "text": "sales"},
      {"type": "image", "mimeType": "image/png", "data": "AAAAAA=="}], "isError": false})"));
}

TEST(ModelOutput, WhatAProviderWouldRefuseBecomesText) {
  const Answer odd = script_with({{.content = " \n"},
                                  {ItemKind::image, "data:image/svg+xml;base64,AAAA"},
                                  {ItemKind::image, "data:image/png;base64,%%%%"},
                                  {ItemKind::audio, "data:audio/wav;base64,AAAA"}});
  const Json content = odd.to_model_output(ToolFormat::anthropic)["content"];
  ASSERT_EQ(content.size(), 4U);
  for (std::size_t at = 1; at < 4; ++at)
    EXPECT_THAT(content[at].value("text", ""), ::testing::HasSubstr("here was left out"));
}

TEST(ModelOutput, AnImageGoesByItsContentAndMustFit) {
  const auto part = [](std::string url) {
    return script_with({{ItemKind::image, std::move(url)}}).to_model_output()["output"][1];
  };
  EXPECT_EQ(part("data:image/png;base64,/9j/4AAQSkZJRgABAQ==")["image_url"],
            "data:image/jpeg;base64,/9j/4AAQSkZJRgABAQ==");
  for (const std::string& url : {std::string("data:image/png;base64,PHN2ZyB4bWxucz0iIi8+"),
                                 std::string("data:image/png;base64,Warning: truncated output"),
                                 "data:image/png;base64,iVBORw0K" + std::string(21'000'000, 'A')})
    EXPECT_THAT(part(url).value("text", ""), ::testing::HasSubstr("here was left out"));
}

TEST(ModelOutput, AnOutputThatIsTooLongIsCutAndStaysJsonIfItMust) {
  for (const bool is_json : {false, true}) {
    const std::string output =
        Answer{.result = Json(std::string(11'000'000, 'x')), .is_json = is_json}.to_model_output()["output"];
    EXPECT_LE(output.size(), 10'485'760);
    EXPECT_NE(output.find("tokens truncated"), std::string::npos);
    EXPECT_EQ(output.starts_with(R"({"truncated":")"), is_json);
  }
}

TEST(ModelOutput, AnMcpToolWithAnOutputSchemaGivesThatJson) {
  const auto output = [](const char* more) {
    ToolResult result = parse_json(std::string(R"({"content": [{"type": "text", "text": "warm"}])") + more + '}');
    result.mcp = true;
    return Answer{.result = result, .is_json = true}.to_model_output()["output"];
  };
  EXPECT_EQ(output(R"(, "structuredContent": {"degrees": 21})"), R"({"degrees":21})");
  EXPECT_EQ(output(R"(, "isError": true)"), R"({"error":"warm"})");
  EXPECT_EQ(output(""), R"("warm")");
}

TEST(ModelOutput, ADirectCallGivesTextOrTheJsonThatWasDeclared) {
  const auto output = [](ToolResult result, bool is_json) {
    return Answer{.result = std::move(result), .is_json = is_json}.to_model_output()["output"];
  };
  EXPECT_EQ(output(Json("done"), false), "done");
  EXPECT_EQ(output(Json("done"), true), R"("done")");
  EXPECT_EQ(output(ToolError("no"), false), "no");
  EXPECT_EQ(output(ToolError("no"), true), R"({"error":"no"})");
  const Json file = parse_json(R"([{"type": "input_file", "file_id": "f1"}])");
  EXPECT_EQ(output(file, false), file);
}

TEST(ModelOutput, AnMcpToolsImageAndFailureReachOtherProviders) {
  ToolResult result =
      parse_json(R"({"content": [{"type": "image", "mimeType": "image/gif", "data": "AAAA"}], "isError": true})");
  result.mcp = true;
  const Answer answer{.caller_id = "c1", .result = result};
  const Json block = answer.to_model_output(ToolFormat::anthropic);
  EXPECT_EQ(block["is_error"], true);
  EXPECT_EQ(block["content"][0]["source"]["media_type"], "image/gif");
  EXPECT_EQ(answer.to_model_output(ToolFormat::mcp), result.value.parse());
}

}  // namespace
}  // namespace toolcell
