// The subcommands, flags, variables and HTTP routes that release 0.2 adds. This file is never edited.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { connect, folder, fromLines, outputOf, printed, run, save, serveShop, start } from "./support.mjs";

const tools = [
  "--tools",
  save("tools.json", [
    { name: "echo", description: "Repeats.", parameters: { type: "object", required: ["a"] }, command: ["cat"] },
    { name: "drifts", output_schema: { type: "array" }, command: ["echo", "{}"] },
  ]),
];
const outcomeOf = (call) => `await ${call}.then(() => text("ran"), (error) => text(error.code))`;

// Each flag of a cell, with a value, a script that shows its effect, and what that prints.
const cellFlags = [
  ["--typescript", "always", "text(new Set<string>(['a']).size)", "1"],
  ["--print-last-expression", undefined, "6 * 7", "42"],
  ["--kept-mib", "1", "text('accepted')", "accepted"],
  ["--memory-budget-mib", "4096", "text('accepted')", "accepted"],
];
const argumentsOf = ([flag, value]) => (value === undefined ? [flag] : [flag, value]);

for (const [flag, value, source, expected] of cellFlags) {
  test(`${flag} and its variable, in both programs`, async () => {
    const variable = `TOOLCELL_${flag.slice(2).replaceAll("-", "_").toUpperCase()}`;
    assert.equal(await printed(argumentsOf([flag, value]), source), expected);
    assert.equal(await printed([], source, { env: { [variable]: value ?? "1" } }), expected);
    const program = "toolcell-codex-host";
    await outputOf(argumentsOf([flag, value]), { program });
    if (value) assert.equal((await run([], { program, env: { [variable]: "many" } })).status, 2);
  });
}

test("every command takes every shared flag", async () => {
  const flags = [
    ...["--tool-search", "--max-prompt-bytes", "none", "--private-tmp", "--no-trusted-file-protection"],
    ...["--allow-env", "HOME", "--result-check", "reject", "--no-argument-check", "--max-yield-seconds", "100"],
    ...["--trace", "shared.jsonl", "--trace-results", "--trace-output", "--metadata", "{}", "--running-calls", "2"],
    ...["--max-output-tokens", "none", ...cellFlags.flatMap(argumentsOf)],
  ];
  for (const command of [["run", "-e", "1"], ["tools"], ["items"], ["mcp"], ["logout", "shop"]])
    await outputOf([...command, ...flags]);
  assert.equal(typeof JSON.parse((await run(["doctor", "--json", ...flags])).stdout), "object");
});

test("the flags for checks", async () => {
  assert.equal(await printed([...tools, "--no-argument-check"], outcomeOf("tools.echo({})")), "ran");
  for (const [check, expected] of Object.entries({ reject: "invalid_result", note: "ran", off: "ran" }))
    assert.equal(await printed([...tools, "--result-check", check], outcomeOf("tools.drifts({})")), expected);
});

test("the flags for traces", async () => {
  const flags = ["--trace", "trace.jsonl", "--trace-results", "--trace-output", "--metadata", '{"user": "ann"}'];
  await printed([...tools, ...flags], "await tools.drifts({}).catch(() => {}); await tools.echo({a: 1}); text('out')");
  assert.partialDeepStrictEqual(fromLines(readFileSync(join(folder, "trace.jsonl"), "utf8")), [
    { type: "call_ended", tool: "echo", result: '{"a":1}\n', metadata: { user: "ann" } },
    { type: "cell_ended", output: [{ text: "out" }] },
  ]);
});

test("the flags for commands and patches", async () => {
  const command = { cmd: 'echo "<$MINE><$OTHER>"', login: false, yield_time_ms: 1e5 };
  const echo = `text((await tools.exec_command(${JSON.stringify(command)})).output)`;
  const flags = ["--sandbox", "danger-full-access", "--allow-env", "MINE"];
  assert.equal(await printed(flags, echo, { env: { MINE: "a", OTHER: "b" } }), "<a><>");
  const policy = ["--policy", save("policy.json", {})];
  const removal = outcomeOf(`tools.apply_patch("*** Begin Patch\\n*** Delete File: policy.json\\n*** End Patch")`);
  assert.equal(await printed(policy, removal), "patch_rejected");
  assert.equal(await printed([...policy, "--no-trusted-file-protection"], removal), "ran");
  assert.ok(!existsSync(policy[1]));
});

test("the flags for search and the prompt", async () => {
  const search = "text((await tools.tool_search({query: 'repeats'})).tools[0].name)";
  assert.equal(await printed([...tools, "--tool-search"], search), "echo");
  assert.equal(await printed([...tools, "--max-prompt-bytes", "1"], search), "echo");
  assert.match(await outputOf(["tools", ...tools, "--format", "cost"]), /echo/);
});

test("run strips the types of a .ts file, and keeps results for later scripts", async () => {
  assert.equal(await outputOf(["run", save("typed.ts", "text(new Set<string>(['a']).size)")]), "1");
  assert.equal((await run(["run", "--typescript", "off", "-e", "let a: number"])).status, 1);
  assert.equal(await printed(["--typescript", "fallback"], "const a: number = 1; text(a)"), "1");
  const kept = await printed([...tools, "-e", "await tools.echo({a: 1})"], "text([load('@1.1'), load('@1')])");
  assert.partialDeepStrictEqual(JSON.parse(kept), ['{"a":1}\n', [{ tool: "echo", status: "succeeded" }]]);
});

test("the flags of items", async (context) => {
  const flags = ["--diagnostics", "--sessions", "1", "--queued-input-mib", "1024", "--unread-output-mib", "8"];
  const client = connect(context, ...flags);
  client.send({ type: "toolcell.open", session: "a", colour: "blue" });
  await client.expect("toolcell.diagnostic", { level: "warning" });
  await client.ask({ type: "toolcell.open", session: "b" }, { type: "toolcell.error", code: "limit" });
});

test("login and logout", async (context) => {
  const { origin } = await serveShop(context);
  const config = ["--mcp-config", save("mcp.json", { mcpServers: { shop: { url: `${origin}/mcp` } } })];
  const { nextLine, exited } = start(context, ["login", "shop", "--scope", "notes", ...config]);
  const address = new URL(await nextLine());
  assert.equal(address.searchParams.get("scope"), "notes");
  // toolcell may exit before its page has been read.
  await fetch(address).catch(() => {});
  assert.equal(await exited, 0);
  const hasTool = "text('mcp__shop__ping' in tools)";
  assert.equal(await printed(config, hasTool), "true");
  await outputOf(["logout", "shop", ...config]);
  assert.equal(await printed(config, hasTool), "false");
});

test("an instance behind a load balancer", async (context) => {
  const flags = ["mcp", "--http", "127.0.0.1:0", "--instance", "a", "--drain-seconds", "250"];
  const { child, nextLine, exited } = start(context, flags);
  const [url] = (await nextLine()).match(/http:\S+/);
  async function post(method, params, headers) {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    });
    return { response, result: JSON.parse((await response.text()).match(/^(?:data: ?)?(\{.*)/m)[1]).result };
  }
  async function health() {
    const response = await fetch(new URL("/health", url));
    await response.text();
    return response.status;
  }
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const headers = { "mcp-session-id": (await post("initialize", hello)).response.headers.get("mcp-session-id") };
  assert.match(headers["mcp-session-id"], /^a\./);
  const code = "yield_control(); await new Promise((go) => setTimeout(go, 1e8))";
  const { _meta } = (await post("tools/call", { name: "exec", arguments: { code } }, headers)).result;
  assert.match(_meta["toolcell/session"], /^a\./);
  assert.equal(await health(), 200);

  child.kill("SIGTERM");
  while ((await health()) !== 503) await sleep(10);
  assert.equal((await post("initialize", hello)).response.status, 503);
  const ending = { session: _meta["toolcell/session"], cell_id: _meta["toolcell/cellId"], terminate: true };
  const { result } = await post("tools/call", { name: "wait", arguments: ending }, headers);
  assert.equal(result._meta["toolcell/status"], "terminated");
  assert.equal(await exited, 143);
});
