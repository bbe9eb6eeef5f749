// Runs a script against Python's FastMCP, over each transport.
//
// usage: node fastmcp.mjs PYTHON

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { after, test } from "node:test";
import { promisify } from "node:util";

const python = process.argv[2];
const server = `${import.meta.dirname}/fastmcp_server.py`;
// It would otherwise ask the package index for news of itself.
const env = { FASTMCP_CHECK_FOR_UPDATES: "off", PYTHONDONTWRITEBYTECODE: "1" };
const folder = fs.mkdtempSync(`${os.tmpdir()}/toolcell-fastmcp-`);
after(() => fs.rmSync(folder, { recursive: true }));

/* global tools */

const script = async () => ({
  sums: await Promise.all([1, 2, 3].map(async (a) => (await tools.mcp__shop__add({ a, b: 40 })).structuredContent.result)),
  order: (await tools.mcp__shop__get_order({ id: 7, note: null })).structuredContent,
  refusal: await tools.mcp__shop__refuse().then(({ isError, content }) => [isError, content[0].text]),
  count: (await tools.mcp__shop__count()).content[0].text,
  mistake: await tools.mcp__shop__add({ a: "one" }).catch((error) => error.code),
});

async function check(entry) {
  fs.writeFileSync(`${folder}/mcp.json`, JSON.stringify({ mcpServers: { shop: { startup_timeout_sec: 120, ...entry } } }));
  const args = ["run", "--mcp-config", `${folder}/mcp.json`, "-e", `text(JSON.stringify(await (${script})()))`];
  const { stdout, stderr } = await promisify(execFile)(`${process.env.TOOLCELL_BIN}/toolcell`, args);
  assert.equal(stderr, "");
  assert.deepEqual(JSON.parse(stdout), {
    sums: [41, 42, 43],
    order: { id: 7, note: null },
    refusal: [true, "no such order"],
    count: "counted",
    mistake: "invalid_arguments",
  });
}

async function originOf(context, transport) {
  const child = spawn(python, [server, transport], { env, stdio: ["ignore", "pipe", "ignore"] });
  context.after(() => child.kill("SIGKILL"));
  return `http://127.0.0.1:${Number((await once(child.stdout, "data"))[0])}`;
}

test("over stdio", () => check({ command: python, args: [server, "stdio"], env }));

test("over Streamable HTTP, also where the URL is redirected", async (context) => {
  const origin = await originOf(context, "http");
  for (const path of ["/mcp", "/mcp/"]) await check({ url: origin + path });
});

test("over HTTP+SSE, whether or not the file says so", async (context) => {
  const url = `${await originOf(context, "sse")}/sse`;
  for (const entry of [{ url, type: "sse" }, { url }]) await check(entry);
});
