// Runs scripts against server-everything, server-filesystem and server-memory.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";

const interop = path.dirname(import.meta.dirname);
const folder = fs.realpathSync(fs.mkdtempSync(`${os.tmpdir()}/toolcell-servers-`));
after(() => fs.rmSync(folder, { recursive: true }));

const server = (name) => `${interop}/node_modules/.bin/mcp-server-${name}`;

/** What `toolcell` prints, which must succeed without a warning. */
function toolcell(...args) {
  const ran = spawnSync(`${process.env.TOOLCELL_BIN}/toolcell`, args, { cwd: folder, encoding: "utf8" });
  assert.deepEqual([ran.status, ran.stderr], [0, ""]);
  return ran.stdout;
}

/** The value of an async function, whose source runs as a script. */
function run(mcpServers, script) {
  fs.writeFileSync(`${folder}/mcp.json`, JSON.stringify({ mcpServers }));
  return JSON.parse(toolcell("run", "--mcp-config", "mcp.json", "-e", `text(JSON.stringify(await (${script})()))`));
}

/* global tools */

function checkEverything(all) {
  const seen = run({ all }, async () => ({
    sums: await Promise.all([1, 2].map(async (a) => (await tools.mcp__all__get_sum({ a, b: 40 })).content[0].text)),
    image: (await tools.mcp__all__get_tiny_image()).content.find((block) => block.type === "image").mimeType,
    weather: Object.keys((await tools.mcp__all__get_structured_content({ location: "Chicago" })).structuredContent),
    slow: (await tools.mcp__all__trigger_long_running_operation({ duration: 0.2, steps: 2 })).content[0].text,
    mistake: await tools.mcp__all__get_sum({ a: "one" }).catch((error) => error.code),
  }));
  assert.deepEqual(seen, {
    sums: ["The sum of 1 and 40 is 41.", "The sum of 2 and 40 is 42."],
    image: "image/png",
    weather: ["temperature", "conditions", "humidity"],
    slow: "Long running operation completed. Duration: 0.2 seconds, Steps: 2.",
    mistake: "invalid_arguments",
  });
}

test("server-everything over stdio", () => checkEverything({ command: server("everything") }));

test("server-everything over HTTP", async (context) => {
  // It listens where PORT says and cannot report a port that the kernel chose, so one is found for it first.
  const probe = net.createServer().listen(0);
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const everything = spawn(server("everything"), ["streamableHttp"], {
    env: { ...process.env, PORT: port },
    stdio: ["ignore", "ignore", "pipe"],
  });
  context.after(() => everything.kill());
  for await (const printed of everything.stderr.iterator({ destroyOnReturn: false })) {
    if (String(printed).includes("listening")) return checkEverything({ url: `http://127.0.0.1:${port}/mcp` });
  }
  assert.fail("the server did not start");
});

test("server-filesystem", () => {
  const seen = run({ files: { command: server("filesystem"), args: [folder] } }, async () => {
    const content = "é😀\n".repeat(100_000);
    await tools.mcp__files__write_file({ path: "large.txt", content });
    const read = await tools.mcp__files__read_text_file({ path: "large.txt" });
    const missing = await tools.mcp__files__read_text_file({ path: "missing.txt" });
    return [read.structuredContent.content === content, missing.isError];
  });
  assert.deepEqual(seen, [true, true]);
  assert.equal(fs.statSync(`${folder}/large.txt`).size, 700_000);
});

test("server-memory", () => {
  const memory = { command: server("memory"), env: { MEMORY_FILE_PATH: `${folder}/memory.jsonl` } };
  const stored = run({ memory }, async () => {
    const entities = [{ name: "Ada", entityType: "person", observations: ["likes tea"] }];
    return (await tools.mcp__memory__create_entities({ entities })).structuredContent.entities;
  });
  const found = run({ memory }, () => tools.mcp__memory__search_nodes({ query: "tea" })).structuredContent;
  assert.equal(stored.length, 1);
  assert.deepEqual(found.entities, stored);
});

test("the sample joins two servers", () => {
  // With the packages at hand, npx fetches nothing.
  fs.symlinkSync(`${interop}/node_modules`, `${folder}/node_modules`);
  fs.symlinkSync(`${interop}/../../samples`, `${folder}/samples`);
  assert.equal(
    toolcell("run", "--mcp-config", "samples/mcp/mcp.json", "samples/mcp/downtime.js"),
    "Payments: down for 50 minutes\nDiscovery: down for 15 minutes\n",
  );
});
