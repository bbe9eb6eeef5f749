// Runs the required tests of the JSON Schema Test Suite.

#include <filesystem>
#include <iostream>
#include <set>
#include <string>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "schema/schema.hpp"

namespace toolcell::schema {
namespace {

/// `exceptions` names groups as "file: description", or a whole file. Each must have a test that fails, and a warning
/// that says what was left unchecked.
void run_suite(const std::string& draft, const std::string& dialect, const std::set<std::string>& exceptions) {
  const auto folder = std::filesystem::path(SUITE_FOLDER) / draft;
  if (!std::filesystem::is_directory(folder))
    GTEST_SKIP() << folder << " is absent; set TOOLCELL_JSON_SCHEMA_SUITE to the suite's tests folder";
  std::size_t passed = 0;
  std::size_t excepted = 0;
  std::set<std::string> needed;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".json") continue;
    const std::string file = entry.path().stem();
    for (Json& group : parse_json(read_file(entry.path(), std::size_t{1} << 20))) {
      const std::string name = concat(file, ": ", group["description"].get<std::string>());
      const std::string exception = exceptions.contains(file) ? file : name;
      if (group["schema"].is_object()) group["schema"].emplace("$schema", dialect);
      SCOPED_TRACE(name);
      const Schema schema(group["schema"]);
      const bool is_excepted = exceptions.contains(exception) && !schema.warnings().empty();
      for (const Json& test : group["tests"]) {
        const auto failures = schema.check(test["data"]);
        const bool agrees = failures.empty() == test["valid"].get<bool>();
        EXPECT_TRUE(agrees || is_excepted) << test["description"] << ": " << describe(failures);
        EXPECT_NE(describe(failures), "does not match the schema") << test["description"];
        ++(agrees ? passed : excepted);
        if (!agrees) needed.insert(exception);
      }
    }
  }
  EXPECT_EQ(needed, exceptions);
  std::cout << draft << ": " << passed << " of " << passed + excepted << " pass\n";
}

TEST(Suite, PassesForDraft2020) {
  run_suite("draft2020-12", "https://json-schema.org/draft/2020-12/schema",
            {
                // These refer to other documents.
                "refRemote",
                "dynamicRef: $ref and $dynamicAnchor are independent of order - $defs first",
                "dynamicRef: $ref and $dynamicAnchor are independent of order - $ref first",
                "dynamicRef: $ref to $dynamicRef finds detached $dynamicAnchor",
                "dynamicRef: strict-tree schema, guards against misspelled properties",
                "dynamicRef: tests for implementation dynamic anchor and reference link",
                // These refer to the draft's meta-schema.
                "defs: validate definition against metaschema",
                "ref: remote ref, containing refs itself",
                // A custom vocabulary.
                "vocabulary: schema that uses custom metaschema with with no validation vocabulary",
                // PCRE2 has \p{L}, but not \p{Letter}.
                "pattern: pattern with Unicode property escape requires unicode mode",
            });
}

TEST(Suite, PassesForDraft7) {
  run_suite("draft7", "http://json-schema.org/draft-07/schema#",
            {
                // These refer to other documents.
                "refRemote",
                // These refer to the draft's meta-schema.
                "definitions: validate definition against metaschema",
                "ref: remote ref, containing refs itself",
            });
}

}  // namespace
}  // namespace toolcell::schema
