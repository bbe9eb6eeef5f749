import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Client, exec, loan, ofType, outputFor, scratchFolder } from "./client.mjs";

const ask = { type: "function", name: "ask", allowed_callers: ["programmatic"] };
const log = { ...ask, name: "log", command: ["sh", "-c", "cat >> log"] };
const program = (code) => ({ type: "program", call_id: "call_p", code });
const printed = (line) => line.output[1].text;
const without = (object, ...names) =>
  Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));

test("a service's program is run only on request, and then makes the service's calls", async () => {
  const tools = [...loan.tools, { ...ask, name: "mcp__mail__send_notice" }];
  assert.deepEqual(await new Client({ tools }).send(loan.program).finish(), []);

  const client = new Client({ tools, flags: ["--run-programs"] }).send(loan.program);
  const common = { type: "function_call", status: "in_progress", caller: { type: "program", caller_id: "call_p" } };
  const calls = ofType(await client.until("toolcell.paused"), "function_call");
  assert.deepEqual(
    calls.map((call) => without(call, "id", "call_id")),
    [
      { ...common, name: "get_loan", arguments: '{"id":"L7"}' },
      { ...common, namespace: "billing", name: "daily_rate", arguments: "{}" },
    ],
  );
  client.send(outputFor(calls[0], '{"days_late":12}'), outputFor(calls[1], "25"));
  const later = ofType(await client.until("toolcell.paused"), "function_call");
  assert.deepEqual(
    later.map((call) => without(call, "id", "call_id")),
    [{ ...common, name: "mcp__mail__send_notice", arguments: '{"loan":"L7","cents":300}' }],
  );
  const output = (await client.send(outputFor(later[0], "queued")).finish()).at(-1);
  assert.deepEqual(without(output, "id"), {
    type: "program_output",
    call_id: "call_p",
    status: "completed",
    result: '{"cents":300,"notified":true}',
  });
});

test("a program outlives a killed process, and not a torn checkpoint", async () => {
  const item = program("await tools.log({n: 1}); text(await tools.ask({})); await tools.log({n: 2})");
  const first = new Client({ tools: [ask, log] }).send(item);
  const paused = await first.until("toolcell.paused");
  await first.kill();
  const checkpoints = ofType(paused, "toolcell_checkpoint");
  const again = () => new Client({ tools: [ask, log], folder: first.folder });

  const torn = await again()
    .send(`${JSON.stringify(checkpoints[0]).slice(0, 90)}\n`, item)
    .finish();
  assert.deepEqual(
    torn.map((line) => line.code),
    ["bad_line", "bad_checkpoint", "bad_checkpoint"],
  );
  const rest = await again()
    .send(...checkpoints, item, outputFor(paused.at(-2), "yes"))
    .finish();
  assert.equal(rest.at(-1).result, "yes");
  assert.equal(readFileSync(join(first.folder, "log"), "utf8"), '{"n":1}\n{"n":2}\n');
});

test("a resume that is not whole repeats nothing and spoils nothing", async () => {
  const item = program("await tools.log({n: 1}); text(await tools.ask({}))");
  const first = new Client({ tools: [ask, log] }).send(item);
  const paused = await first.until("toolcell.paused");
  await first.kill();
  const checkpoints = ofType(paused, "toolcell_checkpoint");
  const resume = (tools, ...lines) => new Client({ tools, folder: first.folder }).send(...lines).finish();

  const astray = await resume([ask, log], ...checkpoints.map((line) => ({ ...line, session: "gone" })), item);
  assert.equal(astray.at(-1).code, "bad_checkpoint");

  const other = { ...program("text(1)"), call_id: "other" };
  const torn = await resume([ask, log], `${JSON.stringify(checkpoints[0]).slice(0, -9)}\n`, other, item);
  assert.equal(ofType(torn, "program_output").length, 1);
  assert.equal(ofType(torn, "program_output")[0].call_id, "other");

  const toolless = await resume([log], ...checkpoints, item);
  assert.deepEqual(
    toolless.map((line) => line.code),
    ["missing_tool"],
  );

  const rest = await resume([ask, log], ...checkpoints, item, outputFor(paused.at(-2), "hi 😀".slice(0, 4)));
  assert.equal(rest.at(-1).result, "hi \uFFFD");
  assert.equal(readFileSync(join(first.folder, "log"), "utf8"), '{"n":1}\n');
});

test("an error does not quote the line, which may hold a credential", async () => {
  const [error] = await new Client().send('{"authorization":"sk-123456\\q"}\n').finish();
  assert.equal(error.code, "bad_line");
  assert.doesNotMatch(error.message, /sk-123456/);
});

test("a bad line gets an error, and the stream goes on", async () => {
  const bad = [
    "{oops\n",
    "[1]\n",
    {},
    { type: "toolcell.dance" },
    { type: "x", session: 1 },
    { type: "x", session: "a" },
  ];
  const client = new Client().send("\uFEFF", { role: "user", content: "hi" }, " \r\n", ...bad);
  const lines = await client.send(`${JSON.stringify(exec("1", "text(1)"))}\r`).finish();
  assert.deepEqual(
    ofType(lines, "toolcell.error").map((error) => error.line),
    [3, 4, 5, 6, 7, 8],
  );
  assert.equal(lines[5].code, "unknown_session");
  assert.equal(printed(lines[6]), "1");
});

test("sessions share a pipe and nothing else", async () => {
  const client = new Client({ flags: ["--no-builtin-tools"] });
  const opened = await client.send({ type: "toolcell.open", session: "a", tools: [ask] }).next("toolcell.opened");
  assert.deepEqual(
    opened.tools.map((tool) => tool.name),
    ["exec", "wait"],
  );
  assert.equal(
    (await client.send({ type: "toolcell.open", session: "a" }).next("toolcell.error")).code,
    "session_exists",
  );

  const call = await client.send(exec("1", "store('k', 1); await tools.ask()", { session: "a" })).next("function_call");
  assert.equal(call.session, "a");
  assert.equal((await client.send(outputFor(call, "")).next("toolcell.error")).call_id, call.call_id);
  const other = await client.send(exec("1", "text([load('k'), 'ask' in tools])")).next("custom_tool_call_output");
  assert.deepEqual([other.session, printed(other)], [undefined, "[null,false]"]);

  const ended = await client.send({ type: "toolcell.interrupt", session: "a" }).next("custom_tool_call_output");
  assert.match(JSON.stringify(ended.output), /Script terminated/);
  assert.equal((await client.send({ type: "toolcell.close", session: "a" }).next("toolcell.closed")).session, "a");
  assert.deepEqual(await client.finish(), []);
});

test("the end of input fails what a script waits for, and leaves a program paused", async () => {
  const script = exec("1", "await tools.ask().catch((error) => text(error.code))");
  const lines = await new Client({ tools: [ask] }).send(script, program("await tools.ask()")).finish();
  assert.equal(printed(ofType(lines, "custom_tool_call_output")[0]), "not_runnable");
  assert.equal(ofType(lines, "toolcell.paused").length, 1);
  assert.deepEqual(ofType(lines, "program_output"), []);
});

test("events come only on request, and checkpoints only from programs", async () => {
  const script = exec("1", "await tools.log({})");
  assert.equal((await new Client({ tools: [log] }).send(script).finish()).length, 1);
  const lines = await new Client({ tools: [log], flags: ["--events"] }).send(script).finish();
  assert.deepEqual(
    lines.map((line) => line.event?.type ?? line.type),
    ["cell_started", "call_started", "call_ended", "cell_ended", "custom_tool_call_output"],
  );
});

test("arguments of any depth get an answer", async () => {
  const calls = [510, 511, 512, 100_000].map((depth) => ({
    type: "function_call",
    call_id: `${depth}`,
    name: "update_plan",
    arguments: `{"plan":${"[".repeat(depth)}${"]".repeat(depth)}}`,
  }));
  const lines = await new Client({ flags: ["--events"] }).send(...calls).finish();
  assert.equal(ofType(lines, "function_call_output").length, calls.length);
});

test("a declaration opens the shell to programs", async () => {
  const item = program("text((await tools.shell({commands: ['echo hi']})).output[0].stdout)");
  const tools = [{ type: "shell", allowed_callers: ["programmatic"] }];
  const flags = ["--sandbox", "danger-full-access"];
  assert.equal((await new Client({ tools, flags }).send(item).finish()).at(-1).result, "hi\n");
  assert.equal((await new Client({ flags }).send(item).finish()).at(-1).status, "incomplete");
});

test("a client may write all before it reads", async () => {
  const client = new Client();
  const filler = "x".repeat(20_000);
  const scripts = Array.from({ length: 50 }, (_, n) => exec(`${n}`, `text("${filler}")`));
  client.process.stdout.pause();
  client.send(...scripts);
  await new Promise((written) => client.process.stdin.write("\n", written));
  client.process.stdout.resume();
  assert.deepEqual(
    (await client.finish()).map((line) => line.call_id),
    scripts.map((script) => script.call_id),
  );
});

test("a signal ends it while its input is open", async () => {
  const client = new Client({ tools: [ask] });
  await client.send(exec("1", "await tools.ask()")).next("function_call");
  assert.equal(await client.kill("SIGINT"), 130);
});

test("a policy rule is called idle only if no tool can come for it", () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "tools.json"), JSON.stringify([ask]));
  const rules = ["ask", "own"].map((tool) => ({ decision: "deny", tool }));
  writeFileSync(join(cwd, "policy.json"), JSON.stringify({ rules }));
  const warningsFor = (line) => {
    const args = ["items", "--tools", "tools.json", "--policy", "policy.json"];
    const options = { cwd, input: JSON.stringify(line), encoding: "utf8" };
    return spawnSync(join(process.env.TOOLCELL_BIN, "toolcell"), args, options).stderr.match(/`\w+` matches no tool/g);
  };
  assert.deepEqual(warningsFor(exec("a", "1")), ["`own` matches no tool"]);
  assert.equal(warningsFor({ type: "toolcell.open", tools: [{ ...ask, name: "own" }] }), null);
});
