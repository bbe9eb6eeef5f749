// usage: node neighbours.mjs [WORD...]
// One session runs a small script every 20 ms while others misbehave. With words, only the rows that have one of them.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

import { Items, McpOverHttp, mebibytes, patchOf, shellTool } from "./servers.mjs";

const MOST_WAIT_MS = 250;
const SPARE_MIB = 64;

const range = (length) => [...Array(length).keys()];
const many = (count, call) =>
  `text([...new Set(await Promise.all(Array.from({ length: ${count} }, (_, n) => ${call}.then(() => "ok", (e) => e.code))))].sort().join())`;

/** The work of running one script, which must print what `expected` matches. */
const script = (code, expected) => (items) => async () => {
  const { printed, error } = await items.run("busy", code);
  assert.match(error || printed, expected);
};

function writeFiles(folder, count, content, bytes = content.length) {
  for (const n of range(count)) {
    writeFileSync(join(folder, `f${n}`), content);
    truncateSync(join(folder, `f${n}`), bytes);
  }
}

/** Results on their way, results that the script has not read, one tree, and the results that are kept. */
const resultLimits = (memoryMib) => 3 * memoryMib + 16;

/**
 * `prepare` makes the inputs, and returns the work that is measured. `limits` is the sum, in MiB, of the limits on what
 * that work has the host hold.
 */
const rows = [
  { name: "nothing", limits: 0, prepare: () => () => setTimeout(1000) },
  {
    name: "300 calls whose pattern backtracks",
    flags: ["--cpu-seconds", "3"],
    tools: [shellTool("f", "true", { parameters: { properties: { s: { pattern: "^([a-zA-Z0-9]+\\s?)*$" } } } })],
    limits: 0,
    prepare: script(many(300, `tools.f({ s: "a".repeat(40) + "!" })`), /cpu_time/),
  },
  ...[
    ["10 results of 5 million values, with a schema", 5e6, 256],
    ["10 results of 900,000 values, with a schema", 9e5, 64],
  ].map(([name, values, memoryMib]) => ({
    name,
    flags: ["--memory-mib", String(memoryMib)],
    tools: [shellTool("rows", "cat f0", { output_schema: { type: "array", items: { type: "integer" } } })],
    limits: resultLimits(memoryMib),
    prepare(items) {
      writeFiles(items.folder, 1, JSON.stringify(Array(values).fill(0)));
      return script("for (let n = 0; n < 10; ++n) await tools.rows().then(() => {}); text(1)", /^1$/)(items);
    },
  })),
  {
    name: "10 calls with 4.5 million values, under --trace",
    flags: ["--trace", "/dev/null"],
    tools: [shellTool("f", "true", { parameters: { type: "object" } })],
    limits: 64,
    prepare: script(
      "for (let n = 0; n < 10; ++n) await tools.f({ a: Array(45e5).fill(0) }).catch((e) => n || text(e.code))",
      /^limit$/,
    ),
  },
  {
    name: "160 results of 30 MB of text",
    flags: ["--memory-mib", "64"],
    tools: [shellTool("text", "cat f0; sleep 1")],
    limits: resultLimits(64),
    prepare(items) {
      writeFiles(items.folder, 1, "x".repeat(3e7));
      return script(many(160, "tools.text()"), /limit|memory_bytes/)(items);
    },
  },
  {
    name: "10 results of 20 MB of zero bytes",
    flags: ["--memory-mib", "64"],
    tools: [shellTool("zeros", "head -c 20000000 /dev/zero")],
    limits: resultLimits(64),
    prepare: script(many(10, "tools.zeros()"), /^limit$/),
  },
  {
    name: "a list of 300 commands that print 4 MB each",
    limits: resultLimits(64),
    flags: ["--memory-mib", "64"],
    prepare: script(
      `const commands = Array(300).fill("yes | head -c 2000000; yes | head -c 2000000 >&2");
       text((await tools.shell({ commands })).output.length)`,
      /^300$/,
    ),
  },
  {
    name: "two sessions patch one file 2,000 times each",
    limits: 32,
    async prepare(items) {
      const lines = (state) => [..."ab"].flatMap((name) => range(2000).map((n) => `${name}${n} ${state}\n`)).join("");
      writeFiles(items.folder, 1, lines("old"));
      const edit = async (name) => {
        await items.open(name);
        const patch = patchOf("f0", `${name}\${n} old`, `${name}\${n} new`);
        await items.run(name, `for (let n = 0; n < 2000; ++n) await tools.apply_patch(${patch})`);
      };
      return async () => {
        await Promise.all([..."ab"].map(edit));
        assert.equal(readFileSync(join(items.folder, "f0"), "utf8"), lines("new"));
      };
    },
  },
  {
    name: "400 patches of 2 MB files are interrupted",
    limits: 256,
    prepare(items) {
      writeFiles(items.folder, 400, `${"x\n".repeat(1e6)}old\n`);
      return async () => {
        const ended = items.run("busy", many(400, `tools.apply_patch(${patchOf("f${n}", "old", "new")})`));
        await setTimeout(500);
        items.send({ type: "toolcell.interrupt", session: "busy" });
        assert.equal((await ended).status, "terminated");
        await items.close("busy");
      };
    },
  },
  ...[
    ["a patch deletes 100 files of 60 MiB", 100, /max_patch_total_bytes/],
    ["a patch names 50,000 files that are missing", 50_000, /f0/],
  ].map(([name, count, expected]) => ({
    name,
    limits: 256,
    prepare(items) {
      if (count === 100) writeFiles(items.folder, count, "", 60 << 20);
      const sections = `Array.from({ length: ${count} }, (_, n) => "*** Delete File: f" + n + "\\n").join("")`;
      return script(`await tools.apply_patch("*** Begin Patch\\n" + ${sections} + "*** End Patch")`, expected)(items);
    },
  })),
  {
    name: "a store of 20 MB is imported and exported",
    limits: 1024 + 64,
    prepare(items) {
      const entries = range(100).map((key) => [key, range(10_000).map((id) => ({ id, n: "abc" }))]);
      const store = Buffer.from(`,"store":${JSON.stringify(Object.fromEntries(entries))}`);
      return async () => {
        const imported = await items.ask({ type: "toolcell.store.import", session: "busy" }, store);
        assert.equal(imported.type, "toolcell.store.imported");
        await items.ask({ type: "toolcell.store.export", session: "busy" });
      };
    },
  },
  ...[
    ["an object", (text) => text],
    ["text", JSON.stringify],
  ].map(([form, write]) => ({
    name: `10 direct calls with 3 million values, as ${form}`,
    tools: [shellTool("f", "true", { parameters: { type: "object" } })],
    limits: 1024 + 256,
    prepare(items) {
      const text = JSON.stringify({ rows: Array(15e5).fill({ n: 0 }) });
      const call = Buffer.from(`,"call":{"name":"f","arguments":${write(text)}}`);
      return async () => {
        for (let n = 0; n < 10; ++n) {
          assert.equal((await items.ask({ type: "toolcell.answer", session: "busy" }, call)).result.value, "");
        }
      };
    },
  })),
  {
    name: "4 sessions open, each with its own API document of 10,000 operations",
    limits: 4 * 256,
    prepare(items) {
      const parameters = range(10).map((n) => ({ name: `p${n}`, in: "query", schema: { type: "string" } }));
      const paths = Object.fromEntries(range(10_000).map((n) => [`/r${n}`, { get: { operationId: `get${n}`, parameters } }]));
      writeFiles(items.folder, 4, JSON.stringify({ openapi: "3.1.0", servers: [{ url: "http://127.0.0.1:1" }], paths }));
      return async () => {
        for (const n of range(4)) await items.open(`s${n}`, { tools: [{ type: "openapi", name: "api", spec: `f${n}` }] });
      };
    },
  },
  {
    name: "300 lines of 1 MB that are ignored",
    limits: 1024,
    prepare(items) {
      const content = Buffer.from(`,"content":${JSON.stringify(Array(500_000).fill(0))}`);
      return async () => {
        for (let n = 0; n < 300; ++n) await items.ask({ type: "toolcell.hello" }, content);
      };
    },
  },
  {
    name: "10 sessions open whose MCP server does not answer",
    limits: 0,
    async prepare(items) {
      let reached = 0;
      const server = createServer(() => ++reached);
      await once(server.listen(0, "127.0.0.1").unref(), "listening");
      const mcp_servers = { mute: { url: `http://127.0.0.1:${server.address().port}/mcp`, startup_timeout_sec: 2 } };
      return async () => {
        await Promise.all(range(10).map((n) => items.open(`s${n}`, { mcp_servers }).then(() => items.close(`s${n}`))));
        assert.ok(reached >= 10);
      };
    },
  },
  {
    name: "40 sessions start 64 terminals each",
    limits: 2560,
    prepare: (items) => async () => {
      for (const n of range(40)) {
        await items.open(`s${n}`);
        const call = `tools.exec_command({ cmd: "sleep 600", tty: true, login: false, yield_time_ms: 250 })`;
        assert.equal((await items.run(`s${n}`, many(64, call))).printed, "ok");
      }
    },
  },
  {
    name: "20 sessions at once start 64 commands each",
    tools: [shellTool("f", "true")],
    limits: 64,
    prepare: (items) => () =>
      Promise.all(
        range(20).map(async (n) => {
          await items.open(`s${n}`);
          assert.equal((await items.run(`s${n}`, many(64, "tools.f()"))).printed, "ok");
        }),
      ),
  },
  {
    name: "HTTP: 10 clients do not read 3 MB, and 60 sessions come and go",
    http: true,
    flags: ["--sessions", "16"],
    limits: 10 * 32,
    prepare: (server) => async () => {
      const flood = '// @exec: {"max_output_tokens": 1000000}\nimage("data:image/png;base64," + "A".repeat(3e6))';
      const unread = await Promise.all(range(10).map(() => server.start(flood)));
      for (const n of range(60)) assert.equal(await server.run(`await tools.shell({ commands: ["true"] }); text(${n})`), `${n}`);
      for (const response of unread) response.destroy();
    },
  },
];

/** Returns the longest time that the small script took while `work` went on. */
async function worstWaitDuring(server, work) {
  const probe = async () => (server.url ? server.run("text(1)") : (await server.run("probe", "text(1)")).printed);
  await probe();
  let worst = 0;
  let done = false;
  const probing = async () => {
    for (; !done; await setTimeout(20)) {
      const start = performance.now();
      assert.equal(await probe(), "1");
      worst = Math.max(worst, performance.now() - start);
    }
  };
  await Promise.all([probing(), work().finally(() => (done = true))]);
  return worst;
}

async function withServer(row, use) {
  const server = row.http ? new McpOverHttp(row) : new Items(row);
  try {
    if (!row.http) await Promise.all(["probe", "busy"].map((session) => server.open(session)));
    await use(server);
  } finally {
    await server.stop();
  }
}

const figure = (value, most) => `${Math.round(value)}${value < most ? "" : " (missed)"}`;

async function measure(row, server) {
  const worst = await worstWaitDuring(server, await row.prepare(server));
  const most = row.limits + SPARE_MIB;
  console.log(`| ${row.name} | ${figure(worst, MOST_WAIT_MS)} | ${figure(server.memory("VmHWM"), most)} | ${most} |`);
}

/** The machine's own figures are the only ones that count shared pages once and cost nothing to read. */
async function fillTheBudget(items, cells, budgetMib) {
  const used = () => mebibytes("/proc/meminfo", "AnonPages") + mebibytes("/proc/meminfo", "PageTables");
  await Promise.all(range(cells).map((n) => items.open(`s${n}`)));
  const before = used();
  let peak = 0;
  const sampler = setInterval(() => (peak = Math.max(peak, used() - before)), 5);
  const fill = `await new Promise((wake) => setTimeout(wake, 1000));
    const kept = Array.from({ length: 256 }, () => new Uint8Array(1 << 20).fill(1));
    await new Promise((wake) => setTimeout(wake, 1000, kept))`;
  const causes = {};
  const worst = await worstWaitDuring(items, () =>
    Promise.all(
      range(cells).map(async (n) => {
        const { cause, error } = await items.run(`s${n}`, fill);
        const key = error?.includes("memory budget") ? `${cause} (the budget)` : cause;
        causes[key] = (causes[key] ?? 0) + 1;
      }),
    ),
  );
  clearInterval(sampler);
  console.log(
    `\n${cells} cells fill 256 MiB each under a budget of ${budgetMib} MiB: the peak was ` +
      `${figure(peak, budgetMib * 1.25)} MiB, and every small script completed, the slowest in ${Math.round(worst)} ms. ` +
      `Causes: ${JSON.stringify(causes)}`,
  );
}

const words = process.argv.slice(2);
const isWanted = (name) => words.length === 0 || words.some((word) => name.includes(word));

console.log(`| Meanwhile | Worst wait, ms (under ${MOST_WAIT_MS}) | The host's peak, MiB | Allowed |\n|---|---|---|---|`);
for (const row of rows.filter(({ name }) => isWanted(name))) await withServer(row, (server) => measure(row, server));
if (isWanted("budget")) await withServer({ flags: ["--memory-budget-mib", "2048"] }, (items) => fillTheBudget(items, 200, 2048));
