// usage: node soak.mjs [ROUNDS]
// Drives `toolcell items` and `toolcell mcp --http` with commands, patches, programs and slow readers, and checks every
// answer. The first stages warm everything up. No later one may leave more behind than they did.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

import { Items, McpOverHttp, patchOf, shellTool } from "./servers.mjs";

const STAGES = 5;
const WARM_UP_STAGES = 2;
const DRIVERS = 4;
const rounds = Number(process.argv[2] ?? 2000);

const parameters = { properties: { s: { pattern: "^[a-z ]*$" } } };
const tools = [shellTool("echo", "cat", { parameters, output_schema: { type: "object" } }), shellTool("hang", "sleep 600")];
const clientTool = { name: "double", allowed_callers: ["programmatic"], output_schema: { type: "integer" } };

/** Scripts that print `n` if all goes well. */
const scripts = (n) => [
  `text((await tools.exec_command({ cmd: "printf ${n}", login: false })).output)`,
  `await tools.apply_patch("*** Begin Patch\\n*** Add File: f${n}\\n+old\\n*** End Patch");
   await tools.apply_patch(${patchOf(`f${n}`, "old", n)});
   text((await tools.shell({ commands: ["tr -d '\\\\n' <f${n}; rm f${n}"] })).output[0].stdout)`,
  `text((await tools.echo({ n: ${n}, s: "word ".repeat(${n % 10 === 0 ? 1e5 : 1}) })).n)`,
  `tools.hang(); await new Promise((wake) => setTimeout(wake, 5)); text(${n})`,
];
const flood = `// @exec: {"max_output_tokens": 200000}\ntext("x".repeat(5e5))`;

function driveItems() {
  const server = new Items({ tools: [...tools, clientTool] });
  const programs = new Map();
  server.onLine = ({ type, session, call_id, caller, arguments: given, ...rest }) => {
    if (type === "toolcell.call") server.send({ type: "toolcell.result", session, call_id, value: 2 * given.n });
    if (type === "function_call")
      server.send({ type: "function_call_output", session, call_id, caller, output: String(2 * JSON.parse(given).n) });
    if (type === "program_output") programs.get(session)(rest);
    assert.notEqual(type, "toolcell.error", rest.message);
  };
  const round = async (n) => {
    const session = `s${n}`;
    await server.open(session, { store: { n } });
    for (const code of [...scripts(n), "text(await tools.double({ n: load('n') }) / 2)"])
      assert.equal((await server.run(session, code)).printed, String(n));

    const code = `text(await tools.double({ n: (await tools.echo({ n: ${n} })).n }))`;
    const ended = new Promise((resolve) => programs.set(session, resolve));
    server.send({ type: "program", session, call_id: `p${n}`, code });
    assert.equal((await ended).result, String(2 * n));
    programs.delete(session);

    if (n % 10 === 0) {
      server.lines.pause();
      const late = server.run(session, flood);
      await setTimeout(30);
      server.lines.resume();
      assert.equal((await late).printed.length, 5e5);
    }
    assert.deepEqual((await server.ask({ type: "toolcell.store.export", session })).store, { n });
    // Every other session is closed under a running command.
    const cutOff = n % 2 === 0 ? server.run(session, "await tools.hang()") : undefined;
    await Promise.all([cutOff, server.close(session)]);
  };
  return { name: "items", server, round };
}

function driveHttp() {
  const server = new McpOverHttp({ tools, flags: ["--sessions", String(2 * DRIVERS)] });
  const round = async (n) => {
    for (const code of scripts(n)) assert.equal(await server.run(code), String(n));
    if (n % 5 !== 0) return;
    const response = await server.start(flood);
    await setTimeout(30);
    // Every other slow reader hangs up.
    if (n % 2 === 0) assert.equal((await McpOverHttp.read(response)).length, 5e5);
    response.destroy();
  };
  return { name: "mcp --http", server, round };
}

function descendants(pid) {
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8"));
    return lists.join(" ").split(" ").filter(Boolean).reduce((sum, child) => sum + 1 + descendants(child), 0);
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return 0;
    throw error;
  }
}

const footprint = (server) => ({
  mib: Math.round(server.memory("RssAnon")),
  descriptors: server.count("fd"),
  threads: server.count("task"),
  processes: descendants(server.process.pid),
});

/** The allocator keeps some pages, the pool some idle threads, and a new template overlaps with the old one. */
const slack = { mib: 16, descriptors: 8, threads: 2 * DRIVERS, processes: 4 };

// The sanitizers keep freed memory aside.
if (process.env.ASAN_OPTIONS || process.env.TSAN_OPTIONS) slack.mib = Infinity;

/** Processes end a moment after their calls do. */
async function settledFootprint(server, level) {
  const isLevel = (now) => Object.keys(slack).every((key) => now[key] <= level[key] + slack[key]);
  const giveUp = performance.now() + 60_000;
  for (;;) {
    await setTimeout(200);
    const now = footprint(server);
    if (!level || isLevel(now)) return now;
    assert.ok(performance.now() < giveUp, `something has grown: ${JSON.stringify(now)}`);
  }
}

for (const drive of [driveItems, driveHttp]) {
  const { name, server, round } = drive();
  try {
    let next = 0;
    let level;
    for (let stage = 1; stage <= STAGES; ++stage) {
      const driver = async () => {
        while (next < (rounds * stage) / STAGES) await round(next++);
      };
      await Promise.all(Array.from({ length: DRIVERS }, driver));
      const now = await settledFootprint(server, level);
      console.log(`${name}, after ${next} rounds: ${JSON.stringify(now)}`);
      if (stage === WARM_UP_STAGES) level = now;
    }
  } finally {
    await server.stop();
  }
}
console.log("soak of the servers: passed");
