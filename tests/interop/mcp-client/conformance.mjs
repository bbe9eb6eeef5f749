// Runs each client scenario of the conformance suite at each revision that it applies to, unless baseline.json has the
// start of its name, with the reason for leaving it out.
//
// usage: node conformance.mjs CLIENT [START]     With START, only the scenarios whose names start so.

import { execFileSync, spawnSync } from "node:child_process";
import baseline from "./baseline.json" with { type: "json" };

const suite = `${import.meta.dirname}/../node_modules/.bin/conformance`;
const listing = execFileSync(suite, ["list", "--client"], { encoding: "utf8" });
const scenarios = [...listing.matchAll(/^ +- (\S+) \[(.*)\]$/gm)].map(([, name, revisions]) => ({ name, revisions }));
const counts = { passed: 0, failed: 0 };

for (const { name, revisions } of scenarios) {
  if (!name.startsWith(process.argv[3] ?? "") || Object.keys(baseline).some((start) => name.startsWith(start))) continue;
  for (const revision of revisions.split(",")) {
    const flags = ["--command", process.argv[2], "--scenario", name];
    if (revision !== "extension") flags.push("--spec-version", revision);
    const ran = spawnSync(suite, ["client", ...flags], { encoding: "utf8" });
    const output = ran.stdout + ran.stderr;
    const verdict = ran.status === 0 ? "passed" : "failed";
    counts[verdict]++;
    console.log(`${verdict}  ${revision}  ${name}  ${output.match(/^Passed: .*/m)?.[0] ?? ""}`);
    if (ran.status !== 0) console.log(output);
  }
}

for (const [start, reason] of Object.entries(baseline)) {
  console.log(`left out: ${scenarios.filter(({ name }) => name.startsWith(start)).length} of ${start}*: ${reason}`);
}
console.log(`${counts.passed} passed, ${counts.failed} failed`);
process.exitCode = counts.passed > 0 && counts.failed === 0 ? 0 : 1;
