// Times the same calls to server-everything over stdio: from a toolcell script, and from both official clients.
//
// usage: node compare-clients.mjs TOOLCELL

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const rounds = 5;
const command = `${import.meta.dirname}/../node_modules/.bin/mcp-server-everything`;

/** Milliseconds per call, after a warm-up. Its source also runs as the script, where Date is the only clock. */
async function measure(echo) {
  const figures = {};
  const large = "x".repeat(1 << 20);
  for (const [name, batches, width, message] of [
    ["warm-up", 3000, 1, "hello"],
    ["one at a time", 3000, 1, "hello"],
    ["50 at a time", 100, 50, "hello"],
    ["1 MiB each way", 20, 1, large],
  ]) {
    const start = Date.now();
    for (let batch = 0; batch < batches; batch++) {
      const results = await Promise.all(Array.from({ length: width }, () => echo({ message })));
      if (results.some((result) => result.content[0].text !== `Echo: ${message}`)) throw new Error("a wrong result");
    }
    figures[name] = (Date.now() - start) / (batches * width);
  }
  delete figures["warm-up"];
  return figures;
}

function throughScript() {
  const folder = fs.mkdtempSync(`${os.tmpdir()}/toolcell-bench-`);
  fs.writeFileSync(`${folder}/mcp.json`, JSON.stringify({ mcpServers: { all: { command } } }));
  const script = `text(await (${measure})(tools.mcp__all__echo))`;
  const printed = execFileSync(process.argv[2], ["run", "--mcp-config", `${folder}/mcp.json`, "-e", script]);
  fs.rmSync(folder, { recursive: true });
  return JSON.parse(printed);
}

async function throughClient(Kind, Transport) {
  const client = new Kind({ name: "bench", version: "1" });
  await client.connect(new Transport({ command, stderr: "ignore" }));
  assert.ok((await client.listTools()).tools.length > 0);
  const figures = await measure((args) => client.callTool({ name: "echo", arguments: args }));
  await client.close();
  return figures;
}

const ways = {
  "toolcell script": throughScript,
  "official client 2": () => throughClient(Client, StdioClientTransport),
  "official client 1": () => throughClient(OlderClient, OlderTransport),
};
const samples = Object.fromEntries(Object.keys(ways).map((way) => [way, []]));
for (let round = 0; round < rounds; round++) {
  for (const [way, sample] of Object.entries(ways)) samples[way].push(await sample());
}

const table = {};
for (const [way, all] of Object.entries(samples)) {
  for (const name of Object.keys(all[0])) {
    const median = all.map((figures) => figures[name]).sort((a, b) => a - b)[rounds >> 1];
    (table[name] ??= {})[way] = Number(median.toPrecision(3));
  }
}
console.log(`Milliseconds per call to a stdio server, the median of ${rounds} rounds:`);
console.table(table);
