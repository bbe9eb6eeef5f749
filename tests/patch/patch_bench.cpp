#include "fixtures.hpp"
#include "support/measure.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {
namespace {

constexpr int lines_per_hunk = 100;
constexpr int runs = 5;

struct Workload {
  std::string before, after, hunks;
};

/// Changes one line in each hundred. The hunks give the file's lines an `indent` of their own.
Workload source_file(int hunks, std::string_view indent) {
  Workload work;
  for (int line = 0; line < hunks * lines_per_hunk; ++line) {
    const auto text = concat("total += weight(", line, ");\n");
    const int distance = line % lines_per_hunk - lines_per_hunk / 2;
    work.before += "    " + text;
    work.after += (distance == 0 ? "// " : "    ") + text;
    if (distance == -3) work.hunks += "@@\n";
    if (distance == 0) work.hunks += concat('-', indent, text, "+// ", text);
    if (distance != 0 && std::abs(distance) <= 3) work.hunks += concat(' ', indent, text);
  }
  return work;
}

/// Every line of each hunk is common in the file, yet no hunk fits exactly anywhere.
Workload repetitive_file(int hunks) {
  std::string run;
  std::string context;
  for (int line = 1; line < lines_per_hunk; ++line) {
    run += "a\n";
    context += " a\n";
  }
  Workload work;
  for (int hunk = 0; hunk < hunks; ++hunk) {
    work.before += run + "a \n";
    work.after += run + "b\n";
    work.hunks += concat("@@\n", context, "-a\n+b\n");
  }
  return work;
}

void measure(std::string_view what, const Workload& work, std::string_view target = "") {
  const ScratchFolder scratch;
  const PatchWorkspace workspace({.workspace = scratch.path()});
  const auto patch = envelope("*** Update File: f\n" + work.hunks);
  const bool should_fit = !work.after.empty();
  const double time = median_of(runs, [&] {
    scratch.write("f", work.before);
    std::string failure;
    const double ms = time_ms([&] { failure = failure_of([&] { workspace.apply(patch); }); });
    require(should_fit ? scratch.read("f") == work.after : failure.starts_with(patch_error::mismatch), what);
    return ms;
  });
  report(what, time, "ms", target);
}

}  // namespace
}  // namespace toolcell::testing

int main() {
  using namespace toolcell;
  using namespace toolcell::testing;
  for (const int hunks : {1'000, 10'000}) {
    const auto size = concat(hunks, " hunks on ", hunks * lines_per_hunk, " lines");
    Workload exact = source_file(hunks, "    ");
    measure(size, exact, hunks == 1'000 ? "under 200 ms" : "ten times the first");
    measure(size + ", indented wrongly", source_file(hunks, "\t"));
    measure(size + ", all alike", repetitive_file(hunks));
    measure(size + ", the last failing", {exact.before, "", exact.hunks + "@@\n-total -= weight(7);\n"});
  }
}
