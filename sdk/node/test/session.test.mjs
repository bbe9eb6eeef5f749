import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { getEventListeners } from "node:events";
import fs from "node:fs";
import { test } from "node:test";

import { Host, image, run, tool } from "toolcell";
import { z } from "zod";

import { protectedServer } from "../../../tests/mcp/protected_server.mjs";
import { deferred, during, hanging, openSession, png, scratchFolder } from "./support.mjs";

const add = ({ a, b }) => a + b;
const caught = (call) => `try { text(await ${call}) } catch (error) { text(error.code + ": " + error.message) }`;

test("a plain function is a tool", async () => {
  assert.equal((await run("text(await tools.add({ a: 1, b: 2 }))", { tools: { add } })).text, "3");
});

test("a script's last expression is printed", async () => {
  assert.equal((await run("await tools.add({ a: 1, b: 2 })", { tools: { add } })).text, "3");
});

test("an API too large for the prompt is searched", async (t) => {
  const spec = `${scratchFolder(t)}/api.json`;
  const path = (n) => [`/${n}`, { get: { operationId: `op${n}`, summary: `Read shelf ${n}` } }];
  const paths = Object.fromEntries(Array.from({ length: 500 }, (_, n) => path(n)));
  fs.writeFileSync(spec, JSON.stringify({ openapi: "3.1.0", paths }));
  const declarations = [{ type: "openapi", name: "api", spec, base_url: "http://api.test" }];
  const search = "(await tools.tool_search({ query: 'shelf 7' })).tools[0].name";
  assert.equal((await run(search, { declarations })).text, "api__op7");
  assert.equal((await run("'tool_search' in tools", { declarations, maxPromptBytes: "none" })).text, "false");
});

test("run goes on to the end of a script that yields, and cuts nothing", async () => {
  const { status, text } = await run('text("a"); yield_control(); await tools.add({}); text("b".repeat(1e5))', {
    tools: { add },
  });
  assert.deepEqual([status, text], ["completed", `a\n${"b".repeat(1e5)}`]);
});

test("a script that fails is an observation", async () => {
  const { status, cause, error, usage } = await run('throw new Error("no")');
  assert.deepEqual([status, cause, Object.keys(usage)], ["failed", "script", ["wallMs", "cpuMs", "calls"]]);
  assert.match(error, /Error: no/);
});

test("values arrive as they were returned", async () => {
  const values = ['{"a":1}', 7, null, false, [1, { snake_key: "é😀\n" }], "é".repeat(200_000)];
  const { text } = await run("text(await Promise.all([0, 1, 2, 3, 4, 5].map((n) => tools.pick({ n }))))", {
    tools: { pick: ({ n }) => values[n] },
  });
  assert.deepEqual(JSON.parse(text), values);
});

test("a result that JSON or toolcell cannot take fails its call alone", async () => {
  const tools = { big: () => 1n, half: () => "😀".slice(0, 1), huge: () => "x".repeat(2 ** 21), nothing() {} };
  const script = ["big", "half", "huge", "nothing"].map((name) => caught(`tools.${name}()`)).join("\n");
  const { items } = await run(script, { tools, limits: { valueMib: 1 } });
  assert.match(items[0].text, /BigInt/);
  assert.equal(items[1].text, "\ufffd");
  assert.match(items[2].text, /^(limit|invalid_result): /);
  assert.equal(items[3].text, "null");
});

test("a tool's error rejects the call with its message and code", async () => {
  const fail = () => Promise.reject(Object.assign(new Error("slow down"), { code: "rate_limited" }));
  assert.equal((await run(caught("tools.fail()"), { tools: { fail } })).text, "rate_limited: slow down");
  const plain = () => Promise.reject({ status: 404 });
  assert.match((await run(caught("tools.plain()"), { tools: { plain } })).text, /status: 404/);
});

test("a Standard Schema is declared, and its defaults and refinements apply", async (t) => {
  const input = z.object({
    page: z.number().default(1),
    name: z.string().refine((name) => name !== "root", "is reserved"),
  });
  const list = tool({
    description: "Lists things.",
    input,
    output: z.object({ page: z.number() }),
    execute: ({ page }) => ({ page }),
  });
  const session = await openSession(t, { tools: { list } });
  const [{ description }] = await session.modelTools();
  assert.match(description, /Lists things[^]*page\?: number/);
  assert.equal((await session.exec(caught('tools.list({ name: "a" })'))).text, '{"page":1}');
  assert.equal(
    (await session.exec(caught('tools.list({ name: "root" })'))).text,
    "invalid_arguments: name: is reserved",
  );
  assert.match((await session.exec(caught("tools.list({ name: 1 })"))).text, /^invalid_arguments: /);
});

test("a result that does not fit its schema is delivered with a note", async () => {
  const count = tool({ output: { type: "integer" }, execute: () => "many" });
  const { text, notes } = await run("text(await tools.count())", { tools: { count } });
  assert.equal(text, "many");
  assert.match(notes.join(), /count/);
});

test("a mistake in the options is named", async (t) => {
  const warned = deferred();
  const host = during(t, new Host({ onWarning: warned.resolve }));
  await assert.rejects(host.session({ tools: [add] }), /object that names each tool/);
  await assert.rejects(host.session({ tools: { add: { inputSchema: {}, execute: add } } }), /add has inputSchema/);
  await assert.rejects(
    host.session({ tools: { when: { input: z.object({ at: z.date() }), execute() {} } } }),
    /tool when.*Date/,
  );
  await assert.rejects(host.session({ tools: new Map([["add", add]]) }), /object that names each tool/);
  await assert.rejects(host.session({ tools: { add: { requireApproval: true, execute: add } } }), /use needsApproval/);
  await assert.rejects(host.session({ tools: { add: { input: { a: z.number() }, execute: add } } }), /z\.object/);
  await assert.rejects(host.session({ workspace: "/no/such" }), { message: /^the workspace/ });
  await assert.rejects(host.session({ onAproval: () => true }), /no option onAproval/);
  await assert.rejects(host.run("", { limits: { cpuSecond: 1 } }), {
    name: "ToolcellError",
    code: "bad_line",
    message: /cpu_second/,
  });
  await host.session({ colour: "red" });
  assert.match(await warned.promise, /colour/);
});

for (const [maxRunningCalls, expected] of [
  [undefined, 64],
  [3, 3],
]) {
  test(`${expected} calls run at once if maxRunningCalls is ${maxRunningCalls}`, async () => {
    const full = deferred();
    let [running, most] = [0, 0];
    async function execute() {
      most = Math.max(most, ++running);
      await full.promise;
      --running;
    }
    const script =
      "const calls = Array.from({ length: 200 }, () => tools.work()); await tools.release(); text((await Promise.all(calls)).length)";
    const { text } = await run(script, { tools: { work: { execute, maxRunningCalls }, release: full.resolve } });
    assert.deepEqual([text, most], ["200", expected]);
  });
}

test("each call runs with its own caller's context, also after its script has yielded", async (t) => {
  const user = new AsyncLocalStorage();
  const gate = deferred();
  const tools = { gate: () => gate.promise, who: (_, call) => [user.getStore(), call.context] };
  const session = await user.run("opener", () => openSession(t, { tools }));
  const script = "yield_control(); await tools.gate(); text(await tools.who())";
  const cells = await Promise.all(
    ["ann", "bob"].map((name) => user.run(name, () => session.exec(script, { context: name }))),
  );
  gate.resolve();
  const ends = await Promise.all(cells.map(({ cellId }) => session.wait(cellId, { yieldTimeMs: "forever" })));
  assert.deepEqual(
    ends.map(({ text }) => text),
    ['["ann","ann"]', '["bob","bob"]'],
  );
});

test("a signal ends the script and aborts its tool", async (t) => {
  const slow = hanging();
  const session = await openSession(t, { tools: { slow: (_, { signal }) => slow.until(signal) } });
  const controller = new AbortController();
  const running = session.exec("await tools.slow()", { signal: controller.signal });
  await slow.started;
  controller.abort(new Error("enough"));
  await assert.rejects(running, /enough/);
  await slow.aborted;
  assert.deepEqual(await session.cells(), []);
  await assert.rejects(session.exec("text(1)", { signal: controller.signal }), /enough/);
});

test("a signal still ends a script that has yielded, and no listener stays on it", async (t) => {
  const slow = hanging();
  const session = await openSession(t, { tools: { slow: (_, { signal }) => slow.until(signal) } });
  const controller = new AbortController();
  const { signal } = controller;
  await session.exec("text(1)", { signal });
  assert.equal(getEventListeners(signal, "abort").length, 0);
  assert.equal((await session.exec("yield_control(); await tools.slow()", { signal })).status, "yielded");
  await slow.started;
  controller.abort();
  await slow.aborted;
});

test("a signal that aborts a wait ends the script", async (t) => {
  const slow = hanging();
  const session = await openSession(t, { tools: { slow: (_, { signal }) => slow.until(signal) } });
  const { cellId } = await session.exec("yield_control(); await tools.slow()");
  await slow.started;
  const controller = new AbortController();
  const waiting = session.wait(cellId, { signal: controller.signal });
  controller.abort();
  await Promise.all([assert.rejects(waiting, { name: "AbortError" }), slow.aborted]);
});

test("a cell can be listed, terminated and interrupted", async (t) => {
  const session = await openSession(t);
  const sleeper = "yield_control(); await new Promise((wake) => setTimeout(wake, 1e6))";
  const { cellId } = await session.exec(sleeper);
  assert.deepEqual(
    (await session.cells()).map((cell) => [cell.cellId, cell.running]),
    [[cellId, true]],
  );
  assert.equal((await session.terminate(cellId)).status, "terminated");
  const waiting = session.wait((await session.exec(sleeper)).cellId, { yieldTimeMs: "forever" });
  await session.interrupt();
  assert.equal((await waiting).status, "terminated");
});

test("output and events are streamed while the script runs", async (t) => {
  const [seen, events] = [deferred(), []];
  const session = await openSession(t, {
    tools: { seen: () => seen.promise },
    metadata: { user_id: 1 },
    onEvent: (event) => events.push(event),
  });
  const { text } = await session.exec('text("early"); text((await tools.seen()).text)', { onOutput: seen.resolve });
  assert.match(text, /early$/);
  await session.close();
  assert.deepEqual(
    events.map(({ type }) => type),
    ["cell_started", "call_started", "call_ended", "cell_ended"],
  );
  assert.ok(events.every(({ cellId, metadata }) => cellId === "1" && metadata.user_id === 1));
});

test("a tool's image reaches the model in its provider's form", async (t) => {
  const session = await openSession(t, {
    format: "anthropic",
    tools: { chart: () => image(Buffer.from(png, "base64"), "image/png") },
  });
  assert.deepEqual(
    (await session.modelTools()).map(({ name, input_schema }) => [name, input_schema.type]),
    [
      ["exec", "object"],
      ["wait", "object"],
    ],
  );
  const { output, observation } = await session.answer({
    type: "tool_use",
    id: "t1",
    name: "exec",
    input: { code: "image(await tools.chart())" },
  });
  assert.deepEqual([output.tool_use_id, output.content.at(-1).source.data], ["t1", png]);
  assert.deepEqual(observation.items, [{ type: "image", imageUrl: `data:image/png;base64,${png}`, detail: "high" }]);
});

test("a direct call and a model's mistake are both answered", async (t) => {
  const session = await openSession(t, { format: "chat", mixed: true, tools: { add } });
  const answer = (name, text) => session.answer({ id: "c", function: { name, arguments: text } });
  assert.deepEqual(await answer("add", '{"a":1,"b":2}'), {
    output: [{ role: "tool", tool_call_id: "c", content: "3" }],
    result: { value: 3, mcp: false },
  });
  assert.equal((await answer("sub", "{}")).result.error.code, "unknown_tool");
});

test("the store moves between sessions", async (t) => {
  const host = during(t, new Host());
  const [first, second] = await Promise.all([host.session(), host.session()]);
  await first.exec('store("myKey", { snake_key: 1 })');
  const store = await first.exportStore();
  assert.equal((await second.exec('text(load("myKey"))')).text, "undefined");
  await second.importStore(store);
  assert.equal((await second.exec('text(load("myKey"))')).text, '{"snake_key":1}');
  assert.equal((await host.run('text(load("myKey"))', { store })).text, '{"snake_key":1}');
});

test("tools can be added and removed", async (t) => {
  const session = await openSession(t);
  await session.addTools({ add });
  await assert.rejects(session.addTools({ add: () => 0 }), { name: "ToolcellError" });
  assert.equal((await session.exec("text(await tools.add({ a: 1, b: 2 }))")).text, "3");
  assert.deepEqual(await session.removeTools("add", "other"), ["add"]);
  assert.equal((await session.exec('text("add" in tools)')).text, "false");
});

test("a running script keeps a tool that is removed", async (t) => {
  const gate = deferred();
  const session = await openSession(t, { tools: { add, gate: () => gate.promise } });
  const { cellId } = await session.exec("yield_control(); await tools.gate(); await tools.add({ a: 1, b: 2 })");
  await session.removeTools("add");
  gate.resolve();
  assert.equal((await session.wait(cellId, { yieldTimeMs: "forever" })).text, "3");
});

test("only a workspace brings commands and patches", async (t) => {
  assert.equal((await run("text(ALL_TOOLS)")).text, "[]");
  const workspace = scratchFolder(t);
  await run('await tools.apply_patch("*** Begin Patch\\n*** Add File: a.txt\\n+hi\\n*** End Patch")', { workspace });
  assert.equal(fs.readFileSync(`${workspace}/a.txt`, "utf8"), "hi\n");
});

test("a session says which back end confines its commands", async (t) => {
  const host = new Host();
  t.after(() => host.close());
  const session = await host.session({ workspace: scratchFolder(t) });
  assert.equal(await session.sandboxStatus(), undefined);
  const { text } = await session.exec('(await tools.exec_command({ cmd: "printf $TOOLCELL_SANDBOX", login: false })).output');
  const { backend, passedOver } = await session.sandboxStatus();
  assert.equal(backend, text);
  assert.equal(passedOver.length > 0, backend === "landlock");
});

test("an MCP server's tools are there", async () => {
  const mcpServers = { inner: { command: process.env.TOOLCELL_PROGRAM, args: ["mcp"] } };
  const { text } = await run('text((await tools.mcp__inner__exec({ code: "text(6 * 7)" })).content.at(-1).text)', {
    mcpServers,
  });
  assert.equal(text, "42");
});

test("an MCP server gets another token when it refuses one", async (t) => {
  const { url } = await protectedServer(t, "", (token) => token === "shop after old-token" && []);
  const { text } = await run("text((await tools.mcp__shop__note({})).content[0].text)", {
    mcpServers: { shop: { url } },
    getMcpToken: async (asked) => (asked.rejectedToken ? `${asked.serverLabel} after ${asked.rejectedToken}` : "old-token"),
  });
  assert.equal(text, "noted");
});

test("limits apply", async () => {
  assert.equal((await run("for (;;);", { limits: { cpuSeconds: 0.05 } })).cause, "cpu");
});

test("closing ends what runs, and refuses what follows", async (t) => {
  const slow = hanging();
  const session = await openSession(t, { tools: { slow: (_, { signal }) => slow.until(signal) } });
  const running = session.exec("await tools.slow()");
  await slow.started;
  await Promise.all([session.close(), session.close(), slow.aborted]);
  assert.equal((await running).status, "terminated");
  await assert.rejects(session.exec(""), { code: "session_closed" });
});
