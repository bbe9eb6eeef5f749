// Every flag and variable of the two programs of release 0.1. This file is never edited.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { folder, fromLines, lineReader, run, save, start, toLines } from "./programs.mjs";

const tools = save("tools.json", [
  { type: "function", name: "echo", description: "Repeats.", parameters: { type: "object" }, command: ["cat"] },
]);
const askAll = save("ask.json", { default: "ask" });
const noServers = save("servers.json", { mcpServers: {} });

function outputOf(args, options) {
  const { status, stdout, stderr } = run("toolcell", args, options);
  assert.equal(status, 0, stderr);
  return stdout;
}
const printed = (flags, source, options) => outputOf(["run", ...flags, "-e", source], options).trimEnd();

const limited = (statement) => `try { ${statement} } catch (error) { text(error.code) }`;
const large = "'x'.repeat(20000)";

// Each flag of a cell, with a value, a script that shows its effect, and the cause or the text that results.
const cellFlags = [
  ["--memory-mib", "16", "const all = []; while (all.length < 64) all.push(Array(1e5).fill(0.5))", "memory"],
  ["--cpu-seconds", "0.05", "for (const end = Date.now() + 25000; Date.now() < end; );", "cpu"],
  ["--wall-seconds", "0.05", "await new Promise((go) => setTimeout(go, 25000))", "limit"],
  ["--unobserved-seconds", "100", "text('accepted')", "accepted"],
  ["--source-mib", "0.001", `//${"x".repeat(2000)}`, "limit"],
  ["--live-cells", "1", "text('accepted')", "accepted"],
  ["--value-mib", "0.01", limited(`store("a", ${large})`), "limit"],
  ["--value-depth", "2", limited("store('a', [[[[1]]]])"), "limit"],
  ["--calls", "1", limited("await tools.echo({}); await tools.echo({})"), "limit"],
  ["--unanswered-mib", "0.01", limited(`await tools.echo({a: ${large}})`), "limit"],
  ["--timers", "1", limited("setTimeout(() => {}, 1); setTimeout(() => {}, 1)"), "limit"],
  ["--notification-mib", "0.01", limited(`notify(${large})`), "limit"],
  ["--store-mib", "0.01", limited(`store("a", ${large})`), "limit"],
  ["--output-mib", "1", "text('accepted')", "accepted"],
  ["--output-items", "10", "text('accepted')", "accepted"],
  ["--time-zone", "Asia/Tokyo", "text(new Date(0).getHours())", "9"],
  ["--locale", "de-DE", "text((1.5).toLocaleString())", "1,5"],
  ["--lenient", undefined, "console.log('logged')", "logged"],
];
const argumentsOf = ([flag, value]) => (value === undefined ? [flag] : [flag, value]);
const variableOf = (flag) => `TOOLCELL_${flag.slice(2).replaceAll("-", "_").toUpperCase()}`;

for (const [flag, value, source, expected] of cellFlags) {
  test(`${flag} and its variable`, () => {
    const ways = [
      [argumentsOf([flag, value]), {}],
      [[], { [variableOf(flag)]: value ?? "1" }],
    ];
    for (const [flags, env] of ways) {
      const { stdout } = run("toolcell", ["run", "--json", "--tools", tools, ...flags, "-e", source], { env });
      const { cause, status, items } = JSON.parse(stdout);
      assert.equal(status === "completed" ? items[0]?.text : cause, expected);
    }
  });
}

test("every command takes every shared flag", () => {
  const flags = [
    ...["--workspace", folder, "--tools", tools, "--mcp-config", noServers, "--no-builtin-tools"],
    ...["--sandbox", "danger-full-access", "--sandbox-backend", "auto", "--network", "--writable-root", folder],
    ...["--readable-root", folder, "--pass-env", "MY_TOKEN", "--policy", askAll, "--approvals", "allow"],
    ...["--trace", "shared.jsonl", "--max-output-tokens", "100"],
  ];
  const roomy = { "--memory-mib": "64", "--cpu-seconds": "20", "--wall-seconds": "100", "--calls": "9" };
  flags.push(...cellFlags.flatMap(([flag, value]) => argumentsOf([flag, roomy[flag] ?? value])));
  for (const command of [["run", "-e", "text(1)"], ["tools"], ["items"], ["mcp"]]) outputOf([...command, ...flags]);
  // What the doctor finds depends on the machine, but it reports only if it has understood its flags.
  assert.equal(typeof JSON.parse(run("toolcell", ["doctor", "--json", ...flags]).stdout), "object");
});

test("the choices of the sandbox flags", () => {
  const patch = (name) =>
    limited(`await tools.apply_patch("*** Begin Patch\\n*** Add File: ${name}\\n+a\\n*** End Patch")`);
  save("work/keep", "");
  assert.equal(printed(["--workspace", "work", "--sandbox", "read-only"], patch("a")), "patch_rejected");
  printed(["--workspace", "work", "--sandbox", "workspace-write"], patch("b"));
  printed(["--workspace", "work", "--sandbox", "danger-full-access"], patch("../c"));
  assert.deepEqual(["work/a", "work/b", "c"].map((name) => existsSync(join(folder, name))), [false, true, true]);
  for (const backend of ["auto", "bubblewrap", "landlock"]) {
    assert.equal(printed(["--sandbox-backend", backend], "text(1)"), "1");
  }
  const echo = "text((await tools.exec_command({cmd: 'echo \"<$MY_TOKEN>\"', login: false})).output.trim())";
  const options = { env: { MY_TOKEN: "secret" } };
  assert.equal(printed(["--sandbox", "danger-full-access"], echo, options), "<>");
  assert.equal(printed(["--sandbox", "danger-full-access", "--pass-env", "MY_TOKEN"], echo, options), "<secret>");
});

test("the flags for tools, policy, traces and budgets", () => {
  const call = limited("await tools.echo({}); text('ran')");
  assert.equal(printed(["--no-builtin-tools", "--tools", tools], "text(Object.keys(tools))"), '["echo"]');
  assert.equal(printed(["--tools", tools, "--policy", askAll, "--approvals", "allow"], call), "ran");
  assert.equal(printed(["--tools", tools, "--policy", askAll, "--approvals", "deny"], call), "rejected");
  assert.equal(printed(["--tools", tools, "--trace", "trace.jsonl"], call), "ran");
  assert.partialDeepStrictEqual(fromLines(readFileSync(join(folder, "trace.jsonl"), "utf8")), [
    { type: "cell_started", source: call },
    { type: "call_started", tool: "echo", arguments: {} },
    { type: "call_ended", tool: "echo", outcome: "succeeded" },
    { type: "cell_ended", status: "completed", calls: 1 },
  ]);
  assert.ok(printed(["--max-output-tokens", "20"], `text(${large})`).length < 2000);
});

test("run takes files, standard input and sources, in order", () => {
  const args = ["run", save("first.js", "store('a', 1)"), "-e", "text(load('a'))", "-", "--eval", "text(3)"];
  assert.equal(outputOf(args, { input: "text(2)" }), "1\n2\n3\n");
});

test("run's JSON and exit codes", () => {
  const { status, stdout } = run("toolcell", ["run", "--json", "-e", "text('a'); notify('b'); throw 'boom'"]);
  assert.equal(status, 1);
  assert.partialDeepStrictEqual(JSON.parse(stdout), {
    script: "-e",
    items: [{ type: "text", text: "a" }],
    status: "failed",
    cause: "script",
    error: "boom",
    notifications: ["b"],
    notes: [],
    usage: { calls: 0 },
  });
  assert.equal(run("toolcell", ["run", "--no-such-flag"]).status, 2);
  assert.equal(run("toolcell", ["run", "--cpu-seconds", "0.05", "-e", "for (;;);"]).status, 3);
});

test("the flags of tools", () => {
  const first = (...flags) => JSON.parse(outputOf(["tools", "--tools", tools, ...flags]))[0];
  assert.partialDeepStrictEqual(first("--format", "responses"), { type: "function", name: "echo" });
  assert.partialDeepStrictEqual(first("--format", "chat"), { function: { name: "echo" } });
  assert.partialDeepStrictEqual(first("--format", "anthropic"), { name: "echo", input_schema: { type: "object" } });
  assert.partialDeepStrictEqual(first("--format", "mcp"), { name: "echo", inputSchema: { type: "object" } });
  assert.match(outputOf(["tools", "--tools", tools, "--format", "ts"]), /echo\(/);
  assert.equal(first("--format", "mcp", "--with-builtin", "--search", "apply_patch").name, "apply_patch");
  const parameters = { type: "object", properties: { b: { type: "string" } } };
  const loose = save("loose.json", [{ name: "a", parameters }]);
  const [strict] = JSON.parse(outputOf(["tools", "--tools", loose, "--format", "responses", "--strict"]));
  assert.partialDeepStrictEqual(strict, { strict: true, parameters: { required: ["b"], additionalProperties: false } });
});

test("the flags of items", () => {
  save("skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up.\n---\n");
  const environment = { type: "local", skills: [{ type: "skill_reference", skill_id: "tidy" }] };
  const input = toLines([
    { type: "toolcell.open", tools: [{ type: "shell", environment }] },
    { type: "program", call_id: "p", fingerprint: "f", code: "text(1)" },
  ]);
  const flags = ["--events", "--run-programs", "--skill-library", "skills", "--approvals", "ask"];
  const lines = fromLines(outputOf(["items", ...flags], { input }));
  assert.match(lines.find((line) => line.type === "toolcell.opened").skills, /Tidies up/);
  assert.partialDeepStrictEqual(lines, [{ type: "toolcell.event", event: { type: "cell_started" } }]);
  assert.partialDeepStrictEqual(lines, [{ type: "program_output", result: "1" }]);
});

test("the flags of mcp", async (context) => {
  const { child } = start(context, "toolcell", [
    ...["mcp", "--http", "127.0.0.1:0", "--token-file", save("token", "0123456789abcdef0123456789abcdef\n")],
    ...["--allow-host", "tools.example", "--allow-origin", "https://app.example", "--connections", "8"],
    ...["--sessions", "4", "--idle-seconds", "60", "--message-mib", "1"],
  ]);
  const nextLine = lineReader(child.stdout);
  const [url] = (await nextLine()).match(/http:\S+/);
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const statusWith = async (headers) => {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params }),
    });
    await response.text();
    return response.status;
  };
  const authorization = "Bearer 0123456789abcdef0123456789abcdef";
  assert.equal(await statusWith({}), 401);
  assert.equal(await statusWith({ authorization, origin: "https://other.example" }), 403);
  assert.equal(await statusWith({ authorization, origin: "https://app.example" }), 200);
});

test("both programs give their version and their help", () => {
  for (const program of ["toolcell", "toolcell-codex-host"]) {
    assert.match(run(program, ["--version"]).stdout, new RegExp(`^${program} \\d+\\.\\d+`));
    for (const flag of ["-h", "--help"]) assert.equal(run(program, [flag]).status, 0);
  }
});

test("the flags of the Codex host", async (context) => {
  const flags = [
    ...["--allow-unauthenticated-remote", "--otel-trace-listen", "ignored", "--otel-trace-exporter", "ignored"],
    ...cellFlags.flatMap(argumentsOf),
  ];
  for (const url of ["grpc+stdio://", "stdio://", "stdio"]) {
    assert.equal(run("toolcell-codex-host", ["--listen", url, ...flags]).status, 0);
  }
  for (const [flag] of cellFlags.filter(([, value]) => Number(value))) {
    assert.equal(run("toolcell-codex-host", [], { env: { [variableOf(flag)]: "many" } }).status, 2, flag);
  }
  const { child } = start(context, "toolcell-codex-host", ["--listen", "grpc://127.0.0.1:0"]);
  assert.match(await lineReader(child.stdout)(), /^http:\/\/127\.0\.0\.1:\d+$/);
});
