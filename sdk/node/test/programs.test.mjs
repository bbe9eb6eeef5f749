import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { test } from "node:test";

import { hanging, openSession, scratchFolder } from "./support.mjs";

function memoryStore() {
  const rows = [];
  return {
    rows,
    load: () => rows.map((row) => JSON.parse(row)),
    save: (_, checkpoint) => rows.push(JSON.stringify(checkpoint)),
  };
}

const code = "const paid = await tools.pay(); text([paid, await tools.ship().catch((error) => error.code)])";

test("a program is resumed by another process, and no call runs twice", async (t) => {
  const [store, slow] = [memoryStore(), hanging()];
  const tools = { pay: t.mock.fn((_, call) => call.context), ship: t.mock.fn((_, { signal }) => slow.until(signal)) };
  const first = await openSession(t, { tools });
  const interrupted = assert.rejects(first.runProgram(code, { id: "p", store, context: "ann" }), {
    code: "session_closed",
  });
  await slow.started;
  await Promise.all([first.close(), slow.aborted, interrupted]);

  const second = await openSession(t, { tools });
  assert.deepEqual(await second.runProgram(code, { id: "p", store }), {
    status: "completed",
    result: '["ann","outcome_unknown"]',
    media: [],
  });
  assert.deepEqual([tools.pay.mock.callCount(), tools.ship.mock.callCount()], [1, 1]);
  await assert.rejects(second.runProgram("text(1)", { id: "p", store }), { code: "changed_code" });
  await assert.rejects(second.runProgram(code, { id: "other", store }), { code: "bad_checkpoint" });
  await assert.rejects(second.runProgram(code, { store }), /needs an id/);
});

test("no tool runs if its checkpoint could not be stored", async (t) => {
  const pay = t.mock.fn();
  const session = await openSession(t, { tools: { pay } });
  const store = { load: () => [], save: () => Promise.reject(new Error("disk full")) };
  await assert.rejects(session.runProgram(code, { id: "p", store }), {
    code: "checkpoint_not_stored",
    message: /disk full/,
  });
  assert.equal(pay.mock.callCount(), 0);
});

test("a signal stops a program and aborts its tool", async (t) => {
  const [slow, controller] = [hanging(), new AbortController()];
  const session = await openSession(t, { tools: { pay: (_, { signal }) => slow.until(signal) } });
  const running = session.runProgram(code, { id: "p", store: memoryStore(), signal: controller.signal });
  await slow.started;
  await assert.rejects(session.runProgram(code, { id: "p", store: memoryStore() }), { code: "repeated_call" });
  controller.abort();
  await Promise.all([assert.rejects(running, { name: "AbortError" }), slow.aborted]);
});

test("a program that was aborted can be resumed", async (t) => {
  const [store, slow, controller] = [memoryStore(), hanging(), new AbortController()];
  const session = await openSession(t, { tools: { pay: () => 1, ship: (_, { signal }) => slow.until(signal) } });
  slow.started.then(() => controller.abort());
  await assert.rejects(session.runProgram(code, { id: "p", store, signal: controller.signal }), { name: "AbortError" });
  assert.equal((await session.runProgram(code, { id: "p", store })).result, '[1,"outcome_unknown"]');
});

test("a program that is aborted while it saves ends only when the checkpoint is stored", async (t) => {
  const [store, controller, pay] = [memoryStore(), new AbortController(), t.mock.fn(() => 1)];
  const session = await openSession(t, { tools: { pay, ship: () => 2 } });
  async function save(id, checkpoint) {
    controller.abort();
    for (let n = 0; n < 3; ++n) await session.cells();
    store.save(id, checkpoint);
  }
  const running = session.runProgram(code, { id: "p", store: { ...store, save }, signal: controller.signal });
  await assert.rejects(running, { name: "AbortError" });
  assert.deepEqual([store.rows.length, pay.mock.callCount()], [1, 0]);
});

test("a program's calls have their predicates, handlers and context", async (t) => {
  const pay = { needsApproval: ({ cents }) => cents > 100, execute: t.mock.fn(({ cents }) => cents) };
  const onApproval = t.mock.fn((_, call) => call.context === "ann");
  const session = await openSession(t, { tools: { pay }, onApproval });
  const source = "text(await tools.pay({ cents: 5 }) + await tools.pay({ cents: 500 }))";
  const { result } = await session.runProgram(source, { id: "p", store: memoryStore(), context: "ann" });
  assert.deepEqual([result, onApproval.mock.callCount()], ["505", 1]);
  assert.equal(onApproval.mock.calls[0].arguments[1].callId, pay.execute.mock.calls[1].arguments[1].callId);
});

test("a program's call of an MCP server is put to onApproval", async (t) => {
  const inner = {
    command: process.env.TOOLCELL_PROGRAM,
    args: ["mcp"],
    allowed_callers: ["programmatic"],
    require_approval: "always",
  };
  const onApproval = t.mock.fn(() => true);
  const session = await openSession(t, { mcpServers: { inner }, onApproval });
  const source = 'text((await tools.mcp__inner__exec({ code: "text(6 * 7)" })).content.at(-1).text)';
  assert.equal((await session.runProgram(source, { id: "p", store: memoryStore() })).result, "42");
  const [request] = onApproval.mock.calls[0].arguments;
  assert.deepEqual([request.tool, request.arguments], ["mcp__inner__exec", { code: "text(6 * 7)" }]);
});

const skip = Number.parseInt(process.versions.node) < 22 && "node:sqlite came with Node 22";

test("the SQLite sample survives being killed at its question", { skip }, async (t) => {
  const words = [`${import.meta.dirname}/../samples/refund-program.mjs`, `${scratchFolder(t)}/refunds.db`];
  const first = spawn(process.execPath, words);
  let printed = "";
  for await (const text of first.stdout) if ((printed += text).includes("Allow")) first.kill("SIGKILL");
  assert.equal(printed, "charging 500\nAllow refund? ");
  assert.equal(
    spawnSync(process.execPath, words, { input: "y\n", encoding: "utf8" }).stdout,
    "Allow refund? refunded ch_1\n",
  );
});

test("a predicate is asked about a tool whose name scripts spell differently", async (t) => {
  const session = await openSession(t, { tools: { "2-pay": { needsApproval: () => false, execute: () => "paid" } } });
  const { result } = await session.runProgram("text(await tools.__pay())", { id: "p", store: memoryStore() });
  assert.equal(result, "paid");
});
