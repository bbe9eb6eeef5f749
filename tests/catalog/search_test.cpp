#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "catalog/script_tools.hpp"
#include "catalog/search_answer.hpp"

namespace toolcell {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> found(const std::vector<ToolSpec>& specs, std::string_view query, std::size_t limit = 8) {
  std::vector<std::string> names;
  for (const std::size_t tool : ToolIndex(specs).search(query, limit))
    names.push_back(catalog::name_in_scripts(specs[tool]));
  return names;
}

bool meets(const std::string& text, std::string_view query) {
  return !found({{.name = "x", .description = text}}, query).empty();
}

TEST(Search, SplitsNamesAndIgnoresEndings) {
  const std::vector<std::pair<std::string, std::string>> pairs{{"list_open-tickets", "ticket"},
                                                               {"getHTTPStatus", "http"},
                                                               {"getHTTPStatus", "statuses"},
                                                               {"GitHub", "github"},
                                                               {"parseURLs", "url"},
                                                               {"queries", "query"},
                                                               {"created", "creating"},
                                                               {"creation", "create"},
                                                               {"running", "runs"},
                                                               {"addresses", "address"},
                                                               {"userIds", "ID"},
                                                               {"re-send", "resend"},
                                                               {"repositories", "repo"},
                                                               {"org", "organization"},
                                                               {"“café”", "café"},
                                                               {"今日の天気を返す", "天気"}};
  for (const auto& [text, query] : pairs) EXPECT_TRUE(meets(text, query)) << text << " by " << query;
  EXPECT_FALSE(meets("the catalog", "the cat"));
}

TEST(Search, ReadsParametersButNotTheWordsOfJsonSchema) {
  const std::vector<ToolSpec> specs{{.name = "a", .parameters = parse_json(R"({"type":"object","properties":{
    "zipCode":{"type":"array","items":{"description":"Postal area","enum":["north"]}}}})")}};
  for (const char* query : {"zip", "postal", "north"}) EXPECT_THAT(found(specs, query), ElementsAre("a"));
  EXPECT_THAT(found(specs, "type object properties array"), IsEmpty());
}

TEST(Search, NamesOutweighDescriptionsAndRareWordsCommonOnes) {
  const std::vector<ToolSpec> specs{{.name = "get_note", .description = "About an invoice."},
                                    {.name = "send_invoice", .description = "About a customer."},
                                    {.name = "get_user"},
                                    {.name = "get_team"}};
  EXPECT_THAT(found(specs, "invoices"), ElementsAre("send_invoice", "get_note"));
  EXPECT_THAT(found(specs, "get customer", 1), ElementsAre("send_invoice"));
}

TEST(Search, TheBasicOperationLeadsHoweverLongItsManual) {
  std::string manual = "Create an invoice\n\n";
  for (int i = 0; i < 300; ++i) manual += concat("term", i, ' ');
  const std::vector<ToolSpec> specs{{.name = "invoices_create", .description = manual},
                                    {.name = "invoices_create_line", .description = "Create an invoice line"},
                                    {.name = "invoices_delete", .description = "Delete an invoice"},
                                    {.name = "invoices_get", .description = "Get an invoice"}};
  EXPECT_THAT(found(specs, "make a new invoice", 1), ElementsAre("invoices_create"));
  EXPECT_THAT(found(specs, "remove invoice", 1), ElementsAre("invoices_delete"));
  EXPECT_THAT(found(specs, "fetch invoice", 1), ElementsAre("invoices_get"));
}

TEST(Search, InitialsStandForACommonPhrase) {
  const std::vector<ToolSpec> specs{{.name = "a", .description = "Cancel a payment"},
                                    {.name = "b", .description = "Cancel a purchase order"},
                                    {.name = "c", .description = "Get a purchase order"},
                                    {.name = "d", .description = "List purchase orders"}};
  for (const char* query : {"cancel PO", "cancel POs", "cancel po"})
    EXPECT_THAT(found(specs, query, 1), ElementsAre("b"));
}

TEST(Search, GettingSeveralIsListing) {
  const std::vector<ToolSpec> specs{{.name = "get_order"}, {.name = "list_orders"}};
  EXPECT_THAT(found(specs, "fetch the orders", 1), ElementsAre("list_orders"));
  EXPECT_THAT(found(specs, "fetch an order", 1), ElementsAre("get_order"));
}

TEST(SearchAnswer, DeclaresTheBestAndGivesTheRestALine) {
  Json wide{{"required", {"id"}}};
  for (int i = 0; i < 200; ++i) wide["properties"][concat("field", i)] = {{"description", std::string(30, 'x')}};
  std::vector<ToolSpec> specs;
  specs.reserve(8);
  for (int i = 0; i < 8; ++i) specs.push_back({concat("t", i), "Title.\n" + std::string(3000, 'd'), wide, wide});
  const Json answer = catalog::search_answer(catalog::pointers_to(specs), false).value;
  EXPECT_LT(answer.dump().size(), 12'000);
  EXPECT_THAT(answer["tools"][0].value("signature", ""), AllOf(HasSubstr("Shortened."), HasSubstr("id: unknown")));
  EXPECT_EQ(answer["tools"][7], parse_json(R"j({"name":"t7","description":"Title.","signature":"t7({ id, … })"})j"));

  const Json named = catalog::search_answer(catalog::pointers_to(specs), true).value["tools"][0];
  EXPECT_EQ(named["description"], specs[0].description);
  EXPECT_EQ(named["signature"], tool_signature(specs[0]));
}

TEST(Search, AnExactNameLeads) {
  const std::vector<ToolSpec> specs{{.name = "read_file_file", .description = "Read file, read file."},
                                    {.name = "read_file", .name_space = "fs"},
                                    {.name = "readFile"},
                                    {.name = "read-file", .description = "A long text about many other things."}};
  for (const char* query : {"read_file", " tools.read_file\n"})
    EXPECT_THAT(found(specs, query), ElementsAre("read_file", "readFile", "fs__read_file", "read_file_file"));
  EXPECT_THAT(found(specs, "fs.read_file", 1), ElementsAre("fs__read_file"));
  EXPECT_THAT(found({{.name = "as"}}, "as"), ElementsAre("as"));
}

TEST(Search, EqualsComeInOrderOfName) {
  EXPECT_THAT(found({{.name = "mail_z"}, {.name = "mail_x"}, {.name = "mail_y"}}, "mail", 2),
              ElementsAre("mail_x", "mail_y"));
}

TEST(Search, NothingMatchesNothing) {
  EXPECT_THAT(found({}, "mail"), IsEmpty());
  EXPECT_THAT(found({{.name = "mail"}}, "mail", 0), IsEmpty());
  for (const char* query : {"", " ?", "\xFF\x80"})
    EXPECT_THAT(found({{.name = "_"}, {.name = "mail"}}, query), IsEmpty());
}

TEST(Search, ThreadsShareAnIndexThatOutlivesItsSpecs) {
  const ToolIndex index(std::vector<ToolSpec>{{.name = "send_mail"}, {.name = "read_file"}});
  const auto ask = [&](const char* query, std::size_t expected) {
    for (int i = 0; i < 500; ++i) ASSERT_THAT(index.search(query), ElementsAre(expected));
  };
  const std::jthread other(ask, "mail", 0);
  ask("files", 1);
}

TEST(Search, IsItselfATool) {
  EXPECT_THAT(
      tool_signature(tool_search_spec()),
      HasSubstr(
          "query: string;\n}): Promise<{ tools: Array<{ description: string; name: string; signature: string; }>; }>"));
}

}  // namespace
}  // namespace toolcell
