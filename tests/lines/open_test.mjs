import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { answer, ofType, open, printed, resultFor, scratchFolder, script, tool, toolcell } from "./support.mjs";

const echo = tool("echo", { command: ["cat"] });
const typed = tool("typed", { command: ["echo", "5"], output_schema: { type: "string" } });
const toolNames = "text(Object.keys(tools).sort().join(' '))";
const readLines = (file) => readFileSync(file, "utf8").trim().split("\n").map((line) => JSON.parse(line));

test("sessions with their own policies, limits and formats run at once, and a trace tells them apart", async (t) => {
  const ann = { format: "anthropic", policy: { default: "deny" }, metadata: { user: "ann" }, tools: [tool("ask")] };
  const bob = { format: "chat", limits: { calls: 1 }, metadata: { user: "bob" }, tools: [tool("ask")] };
  const client = await open(t, { session: "bob", ...bob }, ["--trace", "trace"]);
  assert.equal(client.opened.tools[1].function.name, "wait");
  assert.ok((await client.ask({ type: "toolcell.open", session: "ann", ...ann })).tools[0].input_schema);

  const twice = script("await tools.ask(); await tools.ask()");
  const call = await client.send(answer(1, twice, { session: "bob" })).next("toolcell.call");
  const denied = await client.send(answer(1, twice, { session: "ann" })).replyTo(1);
  assert.partialDeepStrictEqual(denied, { session: "ann", output: { type: "tool_result", is_error: true } });
  const limited = await client.send(resultFor(call)).replyTo(1);
  assert.partialDeepStrictEqual(limited, { session: "bob", output: [{ role: "tool" }] });
  await client.finish();

  const trace = readLines(join(client.folder, "trace"));
  for (const line of trace) assert.equal(line.session, line.metadata.user);
  const errors = Object.fromEntries(ofType(trace, "cell_ended").map((line) => [line.session, line.error]));
  assert.match(errors.ann, /no rule of the policy allows/);
  assert.match(errors.bob, /limits\.calls/);
});

test("an unknown field gets a warning, and a near miss of a restricting one is an error", async (t) => {
  const client = await open(t, { model: "x", lenent: true, id: 1, time_zone: null, pacing: { colour: 1 } });
  assert.deepEqual(client.opened.warnings, [
    "`model` is not a field",
    "`lenent` is not a field; did you mean `lenient`?",
    "`id` is not a field",
    "`pacing.colour` is not a field",
  ]);
  const misses = [
    [{ polcy: {} }, "policy"],
    [{ policies: {} }, "policy"],
    [{ Sandbox: "read-only" }, "sandbox"],
    [{ limit: {} }, "limits"],
    [{ cpu_seconds: 1 }, "limits.cpu_seconds"],
    [{ limits: { cpuSeconds: 1 } }, "limits.cpu_seconds"],
    [{ limits: { memory_bytes: 1 } }, "limits.memory_mib"],
    [{ sandbox: { readable_root: [] } }, "sandbox.readable_roots"],
    [{ no_builtin_tools: true }, "builtin_tools"],
  ];
  for (const [fields, meant] of misses) {
    const { code, message } = await client.ask({ type: "toolcell.open", session: "s", ...fields });
    assert.deepEqual([code, message.split("did you mean ")[1]], ["bad_line", `\`${meant}\`?`]);
  }
  assert.equal((await client.run("", { session: "s" })).code, "unknown_session");
});

test("the default session does not open by itself after its toolcell.open has failed", async (t) => {
  const client = await open(t, { policy: { default: "denied" } });
  assert.match(client.opened.message, /`policy`: "default": expected/);
  assert.equal((await client.run("")).code, "unknown_session");
  await client.ask({ type: "toolcell.open" });
  assert.equal(printed(await client.run("text(1)")), "1");
});

test("a flag and its field refuse a value in the same words", async (t) => {
  const client = await open(t);
  const cases = [
    ["--memory-mib", "1", { limits: { memory_mib: "1" } }],
    ["--sandbox", "none", { sandbox: { mode: "none" } }],
    ["--result-check", "warn", { result_check: "warn" }],
  ];
  for (const [flag, value, fields] of cases) {
    const { message } = await client.ask({ type: "toolcell.open", session: "s", ...fields });
    const { status, stderr } = spawnSync(toolcell, ["items", flag, value], { encoding: "utf8" });
    assert.equal(status, 2);
    assert.ok(stderr.includes(message.split("`: ")[1]), `${stderr} and ${message}`);
  }
});

test("a session's policy joins that of the flags", async (t) => {
  const policy = join(scratchFolder(), "policy.json");
  writeFileSync(policy, JSON.stringify({ rules: [{ decision: "deny", tool: "echo" }] }));
  const rules = ["echo", "ecko"].map((name) => ({ decision: "allow", tool: name }));
  const client = await open(t, { tools: [echo], policy: { rules } }, ["--policy", policy]);
  assert.deepEqual(client.opened.warnings, ["the rule for `ecko` matches no tool; did you mean `echo`?"]);
  assert.equal((await client.ask(answer(0, { name: "echo" }))).result.error.code, "denied");
});

test("a session has its own cell settings, budget and store", async (t) => {
  const options = { lenient: true, time_zone: "Asia/Tokyo", locale: "de-DE", max_output_tokens: 20, store: { n: 1 } };
  const client = await open(t, { ...options, model_tools: false });
  assert.equal(client.opened.tools, undefined);
  const code = "console.log(new Date(0).getHours(), (1.5).toLocaleString()); store('n', load('n') + load('m'))";
  await client.ask({ type: "toolcell.store.import", store: { m: 2 } });
  assert.equal(printed(await client.run(code)), "9 1,5");
  assert.deepEqual((await client.ask({ type: "toolcell.store.export" })).store, { n: 3, m: 2 });
  const long = "text('x'.repeat(90000))";
  assert.ok(printed(await client.run(long)).length < 1000);
  await client.ask({ type: "toolcell.open", session: "s", max_output_tokens: "none" });
  assert.equal(printed(await client.run(long, { session: "s" })).length, 90000);
});

test("a session has its own built-in tools, sandbox and environment", async (t) => {
  const client = await open(t, { builtin_tools: false });
  assert.equal(printed(await client.run(toolNames)), "");
  const options = {
    builtin_tools: ["exec_command", "update_plan"],
    tools: [tool("shell")],
    sandbox: "danger-full-access",
    shell: { login: false },
    environment: { set: { WHO: "ann" } },
  };
  await client.ask({ type: "toolcell.open", session: "s", ...options });
  const code = `${toolNames}; text((await tools.exec_command({cmd: 'printf $WHO'})).output)`;
  assert.equal(printed(await client.run(code, { session: "s" })), "exec_command shell update_plan\nann");

  await client.ask({ type: "toolcell.open", session: "r", sandbox: { mode: "read-only" } });
  const patch = "await tools.apply_patch('*** Begin Patch\\n*** Add File: a\\n+a\\n*** End Patch')";
  await client.run(patch, { session: "r" });
  assert.equal(existsSync(join(client.folder, "a")), false);
  await client.ask({ type: "toolcell.open", session: "w" });
  await client.run(patch, { session: "w" });
  assert.equal(existsSync(join(client.folder, "a")), true);
});

test("a result that does not fit is rejected, noted or let through", async (t) => {
  const client = await open(t, { tools: [typed] }, ["--result-check", "note"]);
  const outcome = async (session) => {
    const { status, notes } = (await client.run("text(await tools.typed())", { session })).observation;
    return status === "completed" ? notes.length : status;
  };
  assert.equal(await outcome(), 1);
  for (const [result_check, expected] of Object.entries({ reject: "failed", off: 0 })) {
    await client.ask({ type: "toolcell.open", session: result_check, tools: [typed], result_check });
    assert.equal(await outcome(result_check), expected);
  }
});

test("tools can be added, listed in any format, and removed", async (t) => {
  const client = await open(t, { builtin_tools: false, tools: [echo] });
  assert.equal((await client.ask({ type: "toolcell.tools.add", tools: [tool("a"), echo] })).code, "bad_line");
  assert.equal(printed(await client.run(toolNames)), "echo");
  await client.ask({ type: "toolcell.tools.add", tools: [tool("a-b")] });
  const listed = await client.ask({ type: "toolcell.model_tools", format: "mcp", mixed: true });
  assert.deepEqual(listed.tools.map((one) => one.inputSchema && one.name).sort(), ["a-b", "echo", "exec", "wait"]);
  assert.deepEqual((await client.ask({ type: "toolcell.tools.remove", names: ["echo", "x"] })).names, ["echo"]);
  assert.equal(printed(await client.run(toolNames)), "a_b");
});

test("a trace has output and results only if its own flags ask", async (t) => {
  for (const flags of [[], ["--trace-output", "--trace-results"]]) {
    const options = { tools: [echo], events: { output: true, results: true } };
    const client = await open(t, options, ["--trace", "t", ...flags]);
    await client.run("text(await tools.echo({}))");
    const [, , call, cell] = readLines(join(client.folder, "t"));
    assert.deepEqual(["result" in call, "output" in cell], [flags.length > 0, flags.length > 0]);
  }
});

test("warnings come as lines on request, and sessions have a cap", async (t) => {
  const client = await open(t, {}, ["--diagnostics", "--sessions", "2"]);
  assert.equal((await client.ask({ type: "toolcell.hello" })).protocol, 2);
  const warning = await client.send({ type: "toolcell.open", session: "a", colour: 1 }).next("toolcell.diagnostic");
  assert.deepEqual([warning.level, warning.message], ["warning", "`colour` is not a field"]);
  assert.equal((await client.ask({ type: "toolcell.open", session: "b" })).code, "limit");
  await client.ask({ type: "toolcell.close", session: "a" });
  assert.equal((await client.ask({ type: "toolcell.open", session: "b" })).type, "toolcell.opened");
});

test("a session can print a last expression, and refuse TypeScript", async (t) => {
  const client = await open(t, { print_last_expression: true, typescript: "off", limits: { kept_mib: 1 } });
  assert.equal(client.opened.warnings, undefined);
  assert.equal(printed(await client.run("6 * 7")), "42");
  assert.equal((await client.run("let n: number")).observation.cause, "syntax");
});

test("a file named .ts is TypeScript even if it parses as JavaScript", () => {
  const file = join(scratchFolder(), "a.ts");
  writeFileSync(file, "const same = (x) => x; text(same<number>(1))");
  assert.equal(spawnSync(toolcell, ["run", file], { encoding: "utf8" }).stdout, "1\n");
});

test("a session whose tools cannot be declared is not opened", async (t) => {
  const client = await open(t, { session: "s", tools: [tool("exec")], mixed: true });
  assert.equal(client.opened.code, "bad_line");
  assert.equal((await client.run("", { session: "s" })).code, "unknown_session");
});

test("a request that has lost its session does not run in the default one", async (t) => {
  const client = await open(t, { session: "s", policy: { default: "deny" } });
  for (const name of ["sesion", "session_id", "Session"])
    assert.match((await client.run("", { [name]: "s" })).message, /did you mean `session`/);
  assert.equal((await client.run("")).code, "unknown_session");
  await client.ask({ type: "toolcell.open" });
  await client.ask({ type: "toolcell.close" });
  assert.equal((await client.run("")).code, "unknown_session");
});
