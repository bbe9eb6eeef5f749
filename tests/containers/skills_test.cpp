#include <toolcell/host.hpp>

#include "fixture.hpp"

namespace toolcell::containers {
namespace {

namespace fs = std::filesystem;
using testing::ScratchFolder;

std::string manifest(const std::string& name, const std::string& description = "Sums columns.") {
  return concat("---\nname: ", name, "\ndescription: ", description, "\n---\n# Steps\n");
}

/// Ways to change the skill in the folder $S.
const std::vector<std::string> changes{"echo x >>$S/SKILL.md", "touch $S/new", "rm $S/SKILL.md", "mv $S $S.old",
                                       "mv ${S%/*} ${S%/*}.old"};

TEST(Skills, AreReadHoweverTheFileWasSaved) {
  const ScratchFolder folder;
  for (const std::string& text : {
           manifest("csv", "'Sums: café'"),
           std::string("\xEF\xBB\xBF---\r\nname: csv\r\ndescription: \"Sums: café\"\r\n---\r\nnot UTF-8: \xE9"),
           std::string("\n--- \n# why\ndescription: >\n  Sums:\n  café\nmetadata: {a: [1]}\nname: csv # short\n---"),
       }) {
    const fs::path file = folder.write("skill.md", text);
    EXPECT_EQ(load_skill(folder.path()), (Skill{"csv", "Sums: café", fs::canonical(file)})) << text;
  }
}

TEST(Skills, MayHaveFrontMatterThatIsNotQuiteYaml) {
  const ScratchFolder folder;
  for (const auto& [written, meant] : std::vector<std::pair<std::string, std::string>>{
           {"Posts to the #releases channel.", "Posts to the #releases channel."},
           {"#1 for sums", "#1 for sums"},
           {"Tidies. Use when: asked\n  or: told", "Tidies. Use when: asked or: told"},
           {"Sums files,\nand sorts them\nlicense: MIT", "Sums files, and sorts them"},
           {">\nSums files", "Sums files"},
           {"[beta] Sums.", "[beta] Sums."},
           {R"("Sums" columns)", R"("Sums" columns)"},
           {"**Sums** columns", "**Sums** columns"},
           {"'Sums # all' # why", "Sums # all"},
           {"|\n  Sums #all\nargument-hint: [topic] [quick]", "Sums #all"}}) {
    folder.write("SKILL.md", manifest("a", written));
    EXPECT_EQ(load_skill(folder.path()).description, meant);
  }
  EXPECT_EQ(load_skill(folder.write("csv/SKILL.md", "---\ndescription: Sums.\n---\n").parent_path()).name, "csv");
}

TEST(Skills, OneThatCannotBeReadCostsASessionOnlyItself) {
  const ScratchFolder workspace;
  workspace.write("good/SKILL.md", manifest("good", "Starts with # signs."));
  workspace.write("bad/SKILL.md", "No front matter.");
  SessionOptions session{.workspace = workspace.path()};
  Containers containers;
  const ShellEnvironment environment = open_shell_environment(
      parse_json(R"({"type": "local", "skills": [{"path": "bad"}, {"path": "good"}]})"), containers, session, {});
  EXPECT_EQ(environment.skills.at(0).name, "good");
  EXPECT_THAT(environment.warnings, ElementsAre(HasSubstr("bad/SKILL.md: it must start with front matter"),
                                                HasSubstr("good/SKILL.md: its description ends at ` # `")));
}

TEST(Skills, AFaultyFileIsNamedWithTheCause) {
  const ScratchFolder folder;
  EXPECT_THAT(error_of([&] { load_skill(folder.path()); }), StartsWith("there is no SKILL.md in"));
  for (const auto& fault : std::vector<std::pair<std::string, std::string>>{
           {"# Steps\n---\n", "it must start with front matter"},
           {"---\nname: a\n", "no `---` line ends"},
           {"---\n---\n", "its front matter has no `description`"},
           {"---\nname: a\ndescription:\n---\n", "its front matter has no `description`"},
           {manifest("a", std::string(100'000, '[')), "a skill's description must have 1 to 1024 characters"},
           {manifest("a", "caf\xE9"), "it is not UTF-8"},
           {std::string("\xFF\xFE-\0-\0-\0", 8), "it has NUL bytes"},
           {"---\rname: a\rdescription: b\r---\r", "its lines must end in LF or CRLF"},
           {"---\nname:\u00A0a\ndescription: b\n---\n", "the colon of `name` has a no-break space"},
           {manifest("../a"), "a skill's name must be one that a folder could have"},
           {manifest("a", std::string(1025, 'x')), "a skill's description must have 1 to 1024 characters"}}) {
    folder.write("SKILL.md", fault.first);
    EXPECT_THAT(error_of([&] { load_skill(folder.path()); }), HasSubstr("/SKILL.md: " + fault.second));
  }
  folder.write("skill.md", manifest("a"));
  EXPECT_THAT(error_of([&] { load_skill(folder.path()); }), HasSubstr("more than one SKILL.md"));
}

TEST(Skills, DeclarationsNameFoldersOrVersionsInTheLibrary) {
  const ScratchFolder library;
  for (const std::string folder : {"one", "one/1", "many/2", "many/10"}) {
    library.write(folder + "/SKILL.md", manifest("csv", folder));
  }
  const auto read = [&](const std::string& entries) {
    return read_skills(parse_json("[" + entries + "]"), {library.path(), library.path()}).at(0).description;
  };
  const auto refer = [&](const std::string& rest) { return read(R"({"type": "skill_reference", )" + rest + "}"); };
  EXPECT_EQ(refer(R"("skill_id": "one")"), "one");
  EXPECT_EQ(refer(R"("skill_id": "one", "version": "latest")"), "one/1");
  EXPECT_EQ(refer(R"("skill_id": "many")"), "many/10");
  EXPECT_EQ(refer(R"("skill_id": "many", "version": 2)"), "many/2");
  EXPECT_EQ(refer(R"("skill_id": "many", "version": "2")"), "many/2");
  EXPECT_EQ(read(R"({"path": "one/SKILL.md"})"), "one");
  EXPECT_EQ(read(R"({"name": "mine", "description": "Declared.", "path": "one"})"), "Declared.");

  EXPECT_THAT(error_of([&] { refer(R"("skill_id": "many", "version": 3)"); }), HasSubstr("no SKILL.md"));
  EXPECT_THAT(error_of([&] { refer(R"("skill_id": "many", "version": "../one")"); }), HasSubstr("must be a number"));
  EXPECT_THAT(error_of([&] { refer(R"("skill_id": "many/../one")"); }), HasSubstr("must be a folder's name"));
  EXPECT_THAT(error_of([&] { read(R"({"type": "inline"})"); }), HasSubstr("must be a folder or a reference"));
  EXPECT_EQ(error_of([&] { read(R"({"path": "one"}, {"path": "one/1"})"); }), "two skills have the name csv");
  EXPECT_THAT(error_of([] { read_skills(parse_json(R"([{"type": "skill_reference", "skill_id": "one"}])")); }),
              HasSubstr("no folder of skills has been named"));
}

TEST(Skills, TheModelGetsOneLineForEach) {
  EXPECT_EQ(describe_skills({}), "");
  const std::vector<Skill> skills{{"a", "One.\n\"Two\"", "/a/SKILL.md"}, {"b", "Three.", "/b/SKILL.md"}};
  EXPECT_THAT(describe_skills(skills), ::testing::EndsWith(R"(
{"name":"a","description":"One.\n\"Two\"","path":"/a/SKILL.md"}
{"name":"b","description":"Three.","path":"/b/SKILL.md"}
)"));
}

TEST_F(ContainerTest, ASkillCanBeReadButNotWritten) {
  const ScratchFolder library;
  library.write("skill_1/SKILL.md", manifest("csv"));
  SessionOptions session;
  const ShellEnvironment environment = open_shell_environment(
      parse_json(R"({"type": "container_auto", "skills": [{"type": "skill_reference", "skill_id": "skill_1"}]})"),
      *containers, session, library.path());
  id = environment.container_id;
  EXPECT_THAT(environment.skills, ElementsAre(Skill{"csv", "Sums columns.", "/mnt/skills/csv/SKILL.md"}));
  for (const auto& change : changes) EXPECT_FALSE(succeeds("S=/mnt/skills/csv; " + change)) << change;
  EXPECT_EQ(run("cat /mnt/skills/csv/*"), manifest("csv"));
}

class WorkspaceSkill : public ::testing::TestWithParam<SandboxBackend> {
 public:
  /// Opens a session that has a skill in `skills/csv` below `parent`.
  void open(const ScratchFolder& parent) {
    folder = parent.write("skills/csv/SKILL.md", manifest("csv")).parent_path();
    options.workspace = workspace.path();
    options.sandbox.backend = GetParam();
    options.shell.login = false;
    Containers unused;
    open_shell_environment({{"type", "local"}, {"skills", {{{"path", folder.native()}}}}}, unused, options);
    session = std::make_unique<Session>(host.open_session(options));
  }

  bool succeeds(const std::string& script) const {
    const ToolResult result = session->call("shell", Json{{"commands", {concat("S=", folder.native(), "; ", script)}}});
    if (result.error) throw ToolError(*result.error);
    return result.value.parse()["output"][0]["outcome"]["exit_code"] == 0;
  }

  void expect_read_only(std::size_t ways) const {
    for (const auto& change : std::span(changes).first(ways)) EXPECT_FALSE(succeeds(change)) << change;
    EXPECT_TRUE(succeeds("grep -q Steps $S/SKILL.md && touch elsewhere"));
  }

  ScratchFolder workspace{"/var/tmp"};
  fs::path folder;
  SessionOptions options;
  Host host;
  std::unique_ptr<Session> session;

 protected:
  void SetUp() override {
    Session trial = host.open_session(
        {.workspace = workspace.path(), .sandbox = {.backend = GetParam()}, .shell = {.login = false}});
    if (const auto error = trial.call("shell", Json{{"commands", {"true"}}}).error) GTEST_SKIP() << error->what();
  }
};

TEST_P(WorkspaceSkill, CanBeReadButNotWrittenOutsideNarrowedRoots) {
  const ScratchFolder outside("/var/tmp");
  outside.write("secret", "");
  options.sandbox.readable_roots.emplace();
  open(outside);
  expect_read_only(changes.size());
  EXPECT_FALSE(succeeds("cat $S/../../secret"));
}

TEST_P(WorkspaceSkill, CanBeReadButNotWrittenUnderAPrivateTmp) {
  const ScratchFolder in_tmp("/tmp");
  options.sandbox.private_tmp = true;
  open(in_tmp);
  // What is above it there is the session's own folder.
  expect_read_only(changes.size() - 1);
}

TEST_P(WorkspaceSkill, InsideTheWorkspaceIsReadOnlyUnderBubblewrapAlone) {
  open(workspace);
  if (GetParam() == SandboxBackend::bubblewrap) {
    expect_read_only(changes.size());
    EXPECT_TRUE(succeeds("touch skills/beside"));
  } else {
    EXPECT_TRUE(succeeds("touch $S/new"));
  }
}

TEST_P(WorkspaceSkill, CannotBePatched) {
  open(workspace);
  const auto patch = [&](const std::string& path) {
    const std::string text = concat("*** Begin Patch\n*** Add File: ", path, "\n+x\n*** End Patch\n");
    return session->call("apply_patch", Json(text)).error.value_or(ToolError("applied"));
  };
  fs::create_symlink("skills/csv", workspace.path() / "link");
  EXPECT_THAT(patch("skills/csv/new").what(), HasSubstr("the skill csv is read-only"));
  EXPECT_THAT(patch("link/new").what(), HasSubstr("the skill csv is read-only"));
  EXPECT_STREQ(patch("skills/other").what(), "applied");
}

INSTANTIATE_TEST_SUITE_P(, WorkspaceSkill, ::testing::Values(SandboxBackend::bubblewrap, SandboxBackend::landlock),
                         [](const auto& with) { return with.index == 0 ? "Bubblewrap" : "Landlock"; });

}  // namespace
}  // namespace toolcell::containers
