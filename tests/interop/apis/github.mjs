import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { startServer, toolcell, typeErrors, write } from "./support.mjs";

const spec = join(import.meta.dirname, "node_modules/@octokit/openapi/generated/api.github.com.json");

// Prism takes minutes over the whole document, so it mocks only the paths that the script uses. toolcell reads it all.
const { openapi, info, paths, components } = JSON.parse(readFileSync(spec, "utf8"));
const issues = "/repos/{owner}/{repo}/issues";
const mocked = write("mocked.json", { openapi, info, paths: { [issues]: paths[issues] }, components });
const prism = join(import.meta.dirname, "node_modules/.bin/prism");
const base_url = await startServer(prism, ["mock", "--host", "127.0.0.1", "--port", "0", mocked]);

const entry = { type: "openapi", name: "github", spec, base_url, headers: { Authorization: "Bearer made-up-0123" }, defer_loading: true };
const flags = ["--no-builtin-tools", "--tools", write("tools.json", [entry])];

const cost = toolcell(["tools", ...flags, "--format", "cost"]);
const execBytes = Number(/(\d+) +the description of exec/.exec(cost)[1]);
assert.ok(execBytes < 4000, cost);

const script = `
const repository = { owner: "octocat", repo: "Hello World" };
const found = await tools.tool_search({ query: "list repository issues" });
const titles: string[] = [];
for (let page = 1; page <= 3; page++) {
  const { data } = await tools.github__issues_list_for_repo({ ...repository, state: "open", labels: "a b,c", page, per_page: 1 });
  titles.push(...data.map((issue) => issue.title));
}
const created = await tools.github__issues_create({ ...repository, body: { title: "Typo", labels: ["bug"] } });
const sizes: number[] = [];
for (const query of ["create a pull request", "update a ruleset", "get a repository", "list workflow runs", "user"])
  sizes.push(JSON.stringify(await tools.tool_search({ query })).length);
text({ best: found.tools[0].name, pages: titles.length, status: created.status, number: created.data.number, sizes });
`;
const plain = script.replaceAll(/: (string|number)\[\]/g, "");
const [line] = toolcell(["run", ...flags, "--approvals", "allow", "-"], plain).split("\n");
const { sizes, ...seen } = JSON.parse(line);
assert.deepEqual(seen, { best: "github__issues_list_for_repo", pages: 3, status: 201, number: 1347 });
assert.ok(Math.max(...sizes) < 12_000, `${sizes}`);

// The mock does check requests, so its answers above show that ours were right.
const wrong = await fetch(`${base_url}/repos/a/b/issues?state=ajar`);
assert.equal(wrong.status, 422);

const declarations = write("tools.d.ts", toolcell(["tools", ...flags, "--format", "ts"]));
const search = "declare const search: (args: { query: string }) => Promise<{ tools: { name: string }[] }>;";
const misuse = `// @ts-expect-error\nawait tools.github__issues_create({ owner: "o", repo: "r", body: {} });`;
const typed = write("script.mts", `export {};\n${search}${script.replaceAll("tools.tool_search", "search")}${misuse}`);
assert.equal(typeErrors([declarations, typed], "--lib", "esnext", "--types", ""), "");
console.log(`exec takes ${execBytes} bytes, and searches ${sizes}; Prism accepts the requests, and tsc the declarations`);
