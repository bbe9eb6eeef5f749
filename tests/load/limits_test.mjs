// What one session does to files and memory is kept from the others. Each test counts work or orders events.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Items, McpOverHttp, patchOf, scratchFolder, shellTool } from "./servers.mjs";

const range = (length) => [...Array(length).keys()];

async function start(context, options, ...sessions) {
  const items = new Items(options);
  context.after(() => items.stop());
  for (const session of sessions) await items.open(session);
  return items;
}

test("no edit is lost among the sessions of two processes", async (t) => {
  const folder = scratchFolder();
  const lines = (state) => [..."abcd"].flatMap((session) => range(40).map((n) => `${session}${n} ${state}\n`)).join("");
  writeFileSync(join(folder, "f"), lines("old"));
  const hosts = [await start(t, { folder }, "a", "b"), await start(t, { folder }, "c", "d")];
  const edit = (name) =>
    `for (let n = 0; n < 40; ++n) await tools.apply_patch(${patchOf("f", `${name}\${n} old`, `${name}\${n} new`)})`;
  await Promise.all([..."abcd"].map((name, at) => hosts[at >> 1].run(name, edit(name))));
  assert.equal(readFileSync(join(folder, "f"), "utf8"), lines("new"));
});

test("patches that have not begun when their script is interrupted never begin", async (t) => {
  const items = await start(t, { tools: [{ name: "sent" }] }, "s");
  for (const n of range(20)) writeFileSync(join(items.folder, `f${n}`), "old\n");
  const lock = spawn("flock", [items.folder, "sh", "-c", "echo; cat"]);
  t.after(() => lock.stdin.end());
  await once(lock.stdout, "data");

  items.onLine = ({ type }) => type === "toolcell.call" && items.send({ type: "toolcell.interrupt", session: "s" });
  const patches = `for (let n = 0; n < 20; ++n) tools.apply_patch(${patchOf("f${n}", "old", "new")})`;
  assert.equal((await items.run("s", `${patches}; await tools.sent()`)).status, "terminated");
  lock.stdin.end();
  await items.close("s");
  for (const n of range(20)) assert.equal(readFileSync(join(items.folder, `f${n}`), "utf8"), "old\n");
});

test("a patch whose files are too large together is refused", async (t) => {
  const items = await start(t, {}, "s");
  for (const n of range(10)) {
    writeFileSync(join(items.folder, `f${n}`), "");
    truncateSync(join(items.folder, `f${n}`), 60 << 20);
  }
  const patch = `*** Begin Patch\n${range(10).map((n) => `*** Delete File: f${n}\n`).join("")}*** End Patch`;
  assert.match((await items.run("s", `await tools.apply_patch(${JSON.stringify(patch)})`)).error, /max_patch_total_bytes/);
  assert.equal(readdirSync(items.folder).length, 10);
});

test("commands whose output does not fit together are stopped, and the room is free again afterwards", async (t) => {
  const tools = [
    shellTool("print", "head -c 6000000 /dev/zero | tr '\\0' x; until [ -e done ]; do sleep 0.05; done"),
    shellTool("release", "touch done"),
  ];
  const items = await start(t, { tools, flags: ["--memory-mib", "16"] }, "s");
  const { printed } = await items.run(
    "s",
    `let refused = 0;
     const calls = Array.from({ length: 8 }, () => tools.print().then((text) => text.length, async (error) => {
       if (++refused === 6) await tools.release();
       return error.code;
     }));
     text((await Promise.all(calls)).filter((outcome) => outcome === "limit").length >= 6);
     text((await tools.print()).length);`,
  );
  assert.equal(printed, "true\n6000000");
});

test("among many commands that start and end at once, none is taken to have ended early", async (t) => {
  const items = await start(t, { tools: [shellTool("print", "head -c 200000 /dev/zero | tr '\\0' x")] }, "s");
  const lengths = "await Promise.all(Array.from({ length: 400 }, async () => (await tools.print()).length))";
  assert.equal((await items.run("s", `text([...new Set(${lengths})].join())`)).printed, "200000");
});

test("a command's JSON reaches the script with its digits, and anything else fails the call", async (t) => {
  const output_schema = { type: "object" };
  const tools = [shellTool("echo", "cat", { output_schema }), shellTool("plain", "echo hi", { output_schema })];
  const items = await start(t, { tools }, "s");
  const echoed = `await tools.echo({ id: JSON.rawJSON("123456789012345678901234567890") }); text(load("@1.1.exact").id)`;
  assert.equal((await items.run("s", echoed)).printed, "123456789012345678901234567890");
  assert.match((await items.run("s", "await tools.plain()")).error, /did not print JSON/);
});

test("past --memory-budget-mib the largest script ends, and the others go on", async (t) => {
  const items = await start(t, { flags: ["--memory-budget-mib", "64"] }, "a", "b");
  const small = items.run("b", "await new Promise((wake) => setTimeout(wake, 300)); text(1)");
  const large = await items.run("a", "const a = new Uint8Array(1e8).fill(1); await new Promise((w) => setTimeout(w, 1e9, a))");
  assert.equal(large.cause, "memory");
  assert.match(large.error, /memory budget of 64 MiB/);
  assert.equal((await small).printed, "1");
});

test("a program that the memory budget ends has no output, so that it can be resumed", async (t) => {
  const items = await start(t, { flags: ["--memory-budget-mib", "32"] }, "s");
  const ended = new Promise((resolve) => {
    items.onLine = (line) => ["program_output", "toolcell.error"].includes(line.type) && resolve(line);
  });
  const code = "const a = new Uint8Array(6e7).fill(1); await new Promise((wake) => setTimeout(wake, 1e9, a))";
  items.send({ type: "program", session: "s", call_id: "p", code });
  assert.partialDeepStrictEqual(await ended, { type: "toolcell.error", code: "limit" });
});

test("a session whose command has exited makes room", async (t) => {
  const server = new McpOverHttp({ flags: ["--sessions", "2"] });
  t.after(() => server.stop());
  for (const call of ['shell({ commands: ["true"] })', 'exec_command({ cmd: "true", login: false })']) {
    for (const n of range(4)) assert.equal(await server.run(`await tools.${call}; text(${n})`), String(n));
  }
});

test("a large store is imported and exported while other sessions go on, and its own lines keep their order", async (t) => {
  const items = await start(t, {}, "a");
  const store = { rows: range(500_000).map((id) => ({ id })) };
  const order = [];
  const ask = (name, line) => items.ask(line).then((reply) => order.push(name) && reply);
  const [, , loaded] = await Promise.all([
    ask("import", { type: "toolcell.store.import", session: "a", store }),
    ask("own", { type: "toolcell.cells", session: "a" }),
    items.run("a", "text(load('rows').length)"),
    ask("other", { type: "toolcell.hello" }),
  ]);
  assert.equal(loaded.printed, "500000");
  await Promise.all([ask("export", { type: "toolcell.store.export", session: "a" }), ask("other", { type: "toolcell.hello" })]);
  assert.deepEqual(order, ["other", "import", "own", "other", "export"]);
});

test("a call with large arguments is read while other sessions go on, and keeps its place in its own", async (t) => {
  const items = await start(t, { tools: [{ name: "f" }] }, "a");
  const call = { name: "f", arguments: { rows: range(500_000).map((id) => ({ id })) } };
  const order = [];
  const ask = (name, line) => items.ask(line).then((reply) => order.push(name) && reply);
  const [cancelled] = await Promise.all([
    items.ask({ type: "toolcell.answer", session: "a", call }),
    ask("own", { type: "toolcell.interrupt", session: "a" }),
    ask("other", { type: "toolcell.hello" }),
  ]);
  assert.deepEqual(order, ["other", "own"]);
  assert.equal(cancelled.result.error.code, "cancelled");
});
