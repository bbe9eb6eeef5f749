// No client, reader or server holds up another session. Each test would hang if one did, so none needs a stopwatch.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, existsSync, openSync, readFileSync } from "node:fs";
import { open as openFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { LineClient, answer, ofType, open, printed, scratchFolder, script, tool, toolcell } from "./support.mjs";

const flood = script("text('x'.repeat(4e6))");
const mark = tool("mark", { allowed_callers: ["programmatic"], command: ["touch", "marked"] });
const unbudgeted = { tools: [mark], max_output_tokens: "none" };

async function until(holds) {
  while (!holds()) await setTimeout(10);
}

const marked = (client) => existsSync(join(client.folder, "marked"));
const written = (client, ...lines) => new Promise((done) => client.send(...lines).process.stdin.write("\n", done));

/** Stops reading, and returns when toolcell has made a reply that the pipe cannot hold. */
async function stopReading(client) {
  client.process.stdout.pause();
  client.send(answer("flood", flood, { format: "none" }));
  const { stdout } = client.process;
  await until(() => stdout.readableLength > 1000);
}

/** An MCP server on loopback that keeps the requests for which `holds` is true unanswered, until release(). */
async function startSlowServer(context, holds) {
  const { promise: reached, resolve: reach } = Promise.withResolvers();
  const { promise: released, resolve: release } = Promise.withResolvers();
  const results = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
    "tools/list": { tools: [{ name: "late", inputSchema: { type: "object" } }] },
  };
  const server = createServer(async (request, response) => {
    const { id, method = request.method } = request.method === "POST" ? await json(request) : {};
    if (method === holds) {
      reach(request);
      await released;
    }
    if (id === undefined) return response.writeHead(method === "GET" ? 405 : 202).end();
    const outcome = results[method] ? { result: results[method] } : { error: { code: -32601, message: "no" } };
    response.writeHead(200, { "content-type": "application/json", "mcp-session-id": "1" });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  context.after(release);
  return { mcp_servers: { slow: { url: `http://127.0.0.1:${server.address().port}/mcp` } }, reached, release };
}

test("scripts go on while the client does not read, and a signal is still taken", async (t) => {
  const client = await open(t, unbudgeted);
  await stopReading(client);
  client.send(answer(1, script("await tools.mark()")));
  await until(() => marked(client));
  assert.equal(await client.kill("SIGTERM"), 143);
});

test("a command's timeout fires while the client does not read", async (t) => {
  const client = await open(t, unbudgeted);
  await stopReading(client);
  const command = "tools.shell({ commands: ['sleep 1000'], timeout_ms: 1 })";
  client.send(answer(1, script(`if ((await ${command}).output[0].outcome.type === "timeout") await tools.mark()`)));
  await until(() => marked(client));
});

test("a program's tool does not start while its checkpoint is unread", async (t) => {
  const client = await open(t, { ...unbudgeted, tools: [mark, tool("later", { command: ["touch", "later"] })] });
  await stopReading(client);
  client.send({ type: "program", call_id: "p", code: "await tools.mark()" });
  client.send(answer(1, script("await new Promise((wake) => setTimeout(wake, 300)); await tools.later()")));
  await until(() => existsSync(join(client.folder, "later")));
  assert.equal(marked(client), false);
  client.process.stdout.resume();
  assert.equal((await client.next("program_output")).status, "completed");
  assert.equal(marked(client), true);
});

test("input is read while it cannot be taken, and what does not fit is refused", async (t) => {
  const client = await open(t, unbudgeted, ["--queued-input-mib", "4", "--unread-output-mib", "1"]);
  await stopReading(client);
  const padding = "x".repeat(1e6);
  await written(client, ...Array.from({ length: 12 }, (_, request) => ({ type: "toolcell.hello", request, padding })));
  client.process.stdout.resume();
  const replies = (await client.finish()).filter((line) => Number.isInteger(line.reply_to));
  assert.deepEqual(
    replies.map((line) => line.reply_to),
    [...Array(12).keys()],
  );
  assert.deepEqual(
    replies.slice(0, 10).map((line) => line.code),
    [...Array(4), ...Array(6).fill("limit")],
  );
});

test("input that goes on past its refusals is dropped, with one last error", async (t) => {
  const client = await open(t, unbudgeted, ["--queued-input-mib", "1", "--unread-output-mib", "1"]);
  await stopReading(client);
  await written(client, '{"type":"toolcell.hello"}\n'.repeat(50_000));
  client.process.stdout.resume();
  const lines = await client.finish();
  assert.ok(lines.length < 10_000);
  assert.match(lines.at(-1).message, /all later ones are dropped/);
});

test("a result counts as its text, and any other line as its tree", async (t) => {
  const client = await open(t, { tools: [tool("ask")] }, ["--queued-input-mib", "1"]);
  const value = Array(100_000).fill(0);
  assert.equal((await client.ask({ type: "toolcell.hello", value })).code, "limit");
  const { call_id } = await client.send(answer(1, script("text((await tools.ask()).length)"))).next("toolcell.call");
  assert.equal(printed(await client.send({ type: "toolcell.result", call_id, value }).replyTo(1)), "100000");
});

test("streamed output is dropped while too much is unread, and the client is told", async (t) => {
  const client = await open(t, { tools: [mark] }, ["--unread-output-mib", "1"]);
  client.process.stdout.pause();
  const code = "for (let n = 0; n < 100; ++n) text('x'.repeat(1e5)); await tools.mark()";
  client.send(answer(1, script(code), { stream: true }));
  await until(() => marked(client));
  client.process.stdout.resume();
  const lines = await client.finish();
  const dropped = parseInt(ofType(lines, "toolcell.diagnostic")[0].message);
  assert.equal(ofType(lines, "toolcell.output").length + dropped, 100);
  assert.equal(ofType(lines, "toolcell.answered").length, 1);
});

test("a trace that nobody reads holds up no script", async (t) => {
  const fifo = join(scratchFolder(), "trace");
  execFileSync("mkfifo", [fifo]);
  const reader = openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK);
  t.after(() => closeSync(reader));
  const client = await open(t, {}, ["--trace", fifo]);
  assert.equal(printed(await client.run(`text(1) // ${"x".repeat(300_000)}`)), "1");
  assert.equal(await client.kill("SIGTERM"), 143);
});

test("only its own lines wait for a session's server to start", async (t) => {
  const { mcp_servers, reached, release } = await startSlowServer(t, "tools/list");
  const client = await open(t);
  client.send({ type: "toolcell.open", session: "s", mcp_servers });
  client.send(answer(1, script("text('mcp__slow__late' in tools)"), { session: "s" }));
  await reached;
  assert.equal(printed(await client.run("text(1)")), "1");
  release();
  assert.equal(printed(await client.replyTo(1)), "true");
});

test("a signal does not wait for a session's server to start", async (t) => {
  const { mcp_servers, reached } = await startSlowServer(t, "tools/list");
  const client = new LineClient().send({ type: "toolcell.open", mcp_servers });
  await reached;
  assert.equal(await client.kill("SIGTERM"), 143);
});

test("no session waits for another's server to stop", async (t) => {
  const { mcp_servers, reached } = await startSlowServer(t, "DELETE");
  const client = await open(t, { mcp_servers });
  client.send({ type: "toolcell.close" });
  const farewell = await reached;
  assert.equal((await client.ask({ type: "toolcell.hello" })).type, "toolcell.hello");
  assert.equal(farewell.socket.readableEnded, false);
});

test("only its own lines wait for a session's API document", async (t) => {
  const spec = join(scratchFolder(), "api.json");
  execFileSync("mkfifo", [spec]);
  const client = await open(t);
  client.send({ type: "toolcell.open", session: "s", tools: [{ type: "openapi", name: "api", spec }] });
  client.send(answer(1, script("text('api__ping' in tools)"), { session: "s" }));
  const pipe = await openFile(spec, "w");
  assert.equal(printed(await client.run("text(1)")), "1");
  const paths = { "/ping": { get: { operationId: "ping" } } };
  await pipe.writeFile(JSON.stringify({ openapi: "3.1.0", servers: [{ url: "http://127.0.0.1:1" }], paths }));
  await pipe.close();
  assert.equal(printed(await client.replyTo(1)), "true");
});

test("a session that is being opened counts against the cap, until it is refused", async (t) => {
  const spec = join(scratchFolder(), "api.json");
  execFileSync("mkfifo", [spec]);
  const client = await open(t, {}, ["--sessions", "2"]);
  client.send({ type: "toolcell.open", session: "a", request: 1, tools: [{ type: "openapi", name: "api", spec }] });
  assert.equal((await client.ask({ type: "toolcell.open", session: "b" })).code, "limit");
  await (await openFile(spec, "w")).close();
  assert.equal((await client.replyTo(1)).code, "bad_line");
  assert.equal((await client.ask({ type: "toolcell.open", session: "b" })).type, "toolcell.opened");
});

test("large arguments are checked without a tree until the call has its own thread", async (t) => {
  const parameters = { type: "object", properties: { rows: { type: "array", items: { type: "integer" } } } };
  const client = await open(t, { tools: [tool("count", { parameters, command: ["wc", "-lc"] })], events: true });
  const rows = Array(200_000).fill(0);
  const call = (name, text) => answer(1, { type: "function_call", name, arguments: text });
  const outcome = async (name, text) => (await client.ask(call(name, text))).result;

  const { event } = await client.send(call("count", JSON.stringify({ rows }, null, 1))).next("toolcell.event");
  assert.deepEqual(event.arguments, { rows });
  const printedByWc = new RegExp(`^ *1 +${JSON.stringify({ rows }).length + 1}$`, "m");
  assert.match((await client.replyTo(1)).result.value, printedByWc);
  assert.match((await outcome("count", { rows })).value, printedByWc);

  assert.match((await outcome("count", { rows: [...rows, "x"] })).error.message, /invalid arguments.*200000/);
  // Only the check without a tree counts in bytes.
  assert.match((await outcome("count", `{"rows":[${rows},]}`)).error.message, /failed to parse.* at byte \d+$/);
  assert.match((await outcome("exec", { code: "", rows })).error.message, /over 50000 values/);
});

test("many tools are added as a whole, and before the session's next line", async (t) => {
  const client = await open(t);
  const many = (prefix) => Array.from({ length: 2000 }, (_, n) => tool(`${prefix}${n}`));
  client.send({ type: "toolcell.tools.add", request: 1, tools: many("a") });
  client.send({ type: "toolcell.tools.add", request: 2, tools: [...many("b"), tool("a0")] });
  client.send(answer(3, script("text(['a1999' in tools, 'b0' in tools].join())")));
  assert.equal((await client.replyTo(1)).type, "toolcell.tools.added");
  assert.equal((await client.replyTo(2)).code, "bad_line");
  assert.equal(printed(await client.replyTo(3)), "true,false");
});

test("a client that has gone leaves no script running", async (t) => {
  const client = await open(t);
  client.send(answer(1, script("await new Promise((wake) => setTimeout(wake, 1e7))"), { yield_time_ms: "forever" }));
  await client.next("toolcell.started");
  client.process.stdout.destroy();
  client.process.stdin.destroy();
  assert.deepEqual(await client.exited, [141, null]);
});

test("the soft limit on descriptors is raised", async (t) => {
  const child = spawn("sh", ["-c", 'ulimit -Sn 200 && exec "$0" items', toolcell]);
  t.after(() => child.kill());
  child.stdin.write('{"type":"toolcell.hello"}\n');
  await once(child.stdout, "data");
  const [, soft, hard] = readFileSync(`/proc/${child.pid}/limits`, "utf8").match(/open files +(\d+) +(\d+)/);
  assert.equal(soft, hard);
});

test("with its standard descriptors closed, each command ends", () => {
  const statusOf = (command) => spawnSync("sh", ["-c", command, toolcell]).status;
  assert.equal(statusOf(`"$0" run -e "text(1)" <&- >&- 2>&-`), 2);
  assert.equal(statusOf(`"$0" run -e "1" <&- >&- 2>&-`), 0);
  assert.equal(statusOf(`"$0" run - <&- >&- 2>&-`), 2);
  assert.equal(statusOf(`"$0" items <&- >&- 2>&-`), 0);
  assert.equal(statusOf(`echo '{"type":"toolcell.hello"}' | "$0" items >&- 2>&-`), 2);
  assert.equal(statusOf(`"$0" mcp <&- >&- 2>&-`), 0);
});
