// Scripts as models write them, against fake tools.

#include <gmock/gmock.h>

#include <toolcell/call.hpp>

#include "base/file.hpp"
#include "fake_harness.hpp"

namespace toolcell::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using Tools = std::map<std::string, FakeTool>;

std::string workload(const std::string& name) {
  return read_file(TOOLCELL_SOURCE_DIR "/tests/scripts/workloads/" + name + ".js", 1 << 20);
}

/// Gives these results in turn, and then the last again. "!text" is a failure.
FakeTool answers(std::vector<std::string> results) {
  return [results = std::move(results), next = std::size_t{0}](const std::string&) mutable {
    const std::string& result = results[std::min(next++, results.size() - 1)];
    if (result.starts_with('!')) throw ToolError(result.substr(1));
    return result;
  };
}

std::string repeat(const std::string& arguments) { return arguments; }

std::string output_of(const std::string& name, Tools tools, bool lenient = false) {
  const Observation seen = run(workload(name), {.lenient = lenient, .tools = std::move(tools)});
  EXPECT_EQ(seen.status, Status::completed) << seen.error;
  EXPECT_EQ(seen.notes_text(), "");
  return seen.text();
}

TEST(Workloads, ParallelCommands) {
  const std::string output =
      output_of("01_parallel_exec",
                {{"exec_command", answers({R"({"output":"a","exit_code":0})", R"({"output":"b","exit_code":1})"})}});
  EXPECT_THAT(output,
              StartsWith("--- git status --short --branch (exit 0)\na\n--- git log --oneline -8 (exit 1)\nb\n"));
  EXPECT_THAT(output, ::testing::EndsWith("--- cat package.json (exit 1)\nb"));
}

TEST(Workloads, PageAndJoin) {
  const FakeTool invoices =
      answers({R"({"structuredContent":{"invoices":[{"customer_id":"a","cents":100000}],"next_cursor":"2"}})",
               R"({"structuredContent":{"invoices":[{"customer_id":"b","cents":5},{"customer_id":"a","cents":50}]}})"});
  const FakeTool customers =
      answers({R"({"content":[{"type":"text","text":"{\"name\":\"Ada\"}"}]})", R"({"isError":true})"});
  EXPECT_EQ(
      output_of("02_page_and_join", {{"mcp__billing__list_invoices", invoices}, {"mcp__crm__get_customer", customers}}),
      R"({"invoices":3,"customers":2,"lookupsFailed":1,"top":[{"id":"a","name":"Ada","owed":"$1,000.50"},)"
      R"({"id":"b","name":null,"owed":"$0.05"}]})");
}

TEST(Workloads, PatchInATemplateLiteral) {
  const std::string output = output_of("03_apply_patch_template",
                                       {{"apply_patch", repeat}, {"exec_command", answers({R"({"exit_code":0})"})}});
  EXPECT_THAT(output, HasSubstr("replace(/\\s+/g, \"-\");\n+  return `job ${job.id} (${name})`;"));
  EXPECT_THAT(output, HasSubstr("\"${QUEUE_WORKERS:-4}\"\n+```\n*** End Patch\ntypecheck ok"));
}

TEST(Workloads, PollAProcess) {
  const FakeTool start = answers({R"({"output":"\u001b[31mFAIL\u001b[0m a\n","session_id":1})"});
  const FakeTool poll = answers({R"({"output":"","session_id":1})", R"({"output":"Tests: 1 failed","exit_code":1})"});
  EXPECT_EQ(output_of("04_poll_write_stdin", {{"exec_command", start}, {"write_stdin", poll}}),
            R"({"exit_code":1,"failed":["FAIL a"],"summary":"Tests: 1 failed"})");
}

TEST(Workloads, StoreAndLoadFindings) {
  const FakeTool command =
      answers({R"({"output":"{\"type\":\"match\",\"data\":{\"path\":{\"text\":\"a.ts\"},\"line_number\":7}}\n"})",
               R"({"output":"lines"})"});
  EXPECT_EQ(output_of("05_store_findings", {{"exec_command", command}}), "1 call sites in 1 files");
  EXPECT_EQ(output_of("06_load_findings", {}), "nothing stored, rerun the search");
  EXPECT_EQ(
      run_all({workload("05_store_findings"), workload("06_load_findings")}, {.tools = {{"exec_command", command}}})
          .text(),
      "## a.ts:7\nlines\n{\"remaining\":0}");
}

TEST(Workloads, FilterAllTools) {
  EXPECT_EQ(output_of("07_filter_all_tools", {{"calendar.list_events", answers({R"({"structuredContent":[1]})"})}}),
            "1 of 4 tools match\ncalendar_list_events: A fake.\n[1]");
}

TEST(Workloads, BulkUpdateWithRetries) {
  const FakeTool search = answers({R"({"tickets":[{"id":1,"labels":[]},{"id":2,"labels":[]}]})"});
  EXPECT_EQ(output_of("08_bulk_update_retry",
                      {{"search_tickets", search}, {"update_ticket", answers({"!429", "!locked", "{}"})}}),
            "labelling 2 tickets\n{\"done\":1,\"failed\":[{\"id\":2,\"why\":\"locked\"}]}");
}

TEST(Workloads, Screenshots) {
  const Tools tools = {{"mcp__browser__navigate", repeat},
                       {"mcp__browser__resize", repeat},
                       {"mcp__browser__screenshot",
                        answers({R"({"content":[{"type":"image","mimeType":"image/png","data":"AAAA"}]})"})}};
  const OutputItem picture{ItemKind::image, "data:image/png;base64,AAAA"};
  EXPECT_EQ(run(workload("09_mcp_images"), {.tools = tools}).items,
            (std::vector<OutputItem>{{.content = "1440x900"}, picture, {.content = "390x844"}, picture}));
}

TEST(Workloads, NodeHabitsInLenientMode) {
  // {"services":[{"name":"é","endpoint":"https://a.example/v?x=1"}]}
  const FakeTool get = answers(
      {R"({"content":"eyJzZXJ2aWNlcyI6W3sibmFtZSI6IsOpIiwiZW5kcG9pbnQiOiJodHRwczovL2EuZXhhbXBsZS92P3g9MSJ9XX0="})"});
  EXPECT_EQ(output_of("10_node_habits", {{"get_file", get}, {"put_file", answers({R"({"commit":"c1"})"})}}, true),
            "updating é { endpoint: 'https://a.example/v?x=1&api-version=3' }\n"
            R"({"commit":"c1","changed":["é"],"total":1})");
}

}  // namespace
}  // namespace toolcell::testing
