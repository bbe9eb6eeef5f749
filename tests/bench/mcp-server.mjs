// usage: node mcp-server.mjs TOOLCELL
// Each client counts in a session of its own, so a lost, repeated or misdirected script shows as a wrong answer.

import { launch } from '../interop/mcp-server/launch.mjs';
import { clients, connect } from '../interop/mcp-server/official.mjs';

const CLIENTS = 50;
const SCRIPTS_EACH = 40;

const scriptOf = (client) => `
  const { tools: [found] } = await tools.tool_search({ query: "apply_patch" });
  store("count", (load("count") ?? 0) + 1);
  notify("counted");
  text(["${client}", load("count"), found.name].join(" "));`;

/** The milliseconds of each script, and what went wrong. */
async function runScripts({ call }, client, count) {
  const times = [];
  const errors = [];
  for (let n = 1; n <= count; ++n) {
    const start = performance.now();
    const answer = await call('exec', { code: scriptOf(client) }, { onprogress() {} })
      .then((result) => result.content.at(result.isError ? -1 : 1).text, String);
    times.push(performance.now() - start);
    if (answer !== `${client} ${n} apply_patch`) errors.push(answer);
  }
  return { times, errors };
}

async function measure(url, clientCount, scriptsEach) {
  const connections = await Promise.all(Array.from({ length: clientCount }, (_, n) => connect(clients[n % clients.length], { url })));
  const start = performance.now();
  const runs = await Promise.all(connections.map((connection, n) => runScripts(connection, n, scriptsEach)));
  const seconds = (performance.now() - start) / 1000;
  await Promise.all(connections.map(({ client }) => client.close()));

  const times = runs.flatMap((run) => run.times).sort((a, b) => a - b);
  const errors = runs.flatMap((run) => run.errors);
  const at = (share) => times[Math.floor(times.length * share)].toFixed(1);
  console.log(`${clientCount} at once: ${times.length} scripts, ${errors.length} errors, ` +
    `${Math.round(times.length / seconds)} a second, median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms`);
  if (errors.length > 0) throw new Error(`the first error: ${errors[0]}`);
}

const server = await launch(process.argv[2], ['mcp', '--http', '0']);
try {
  await measure(server.url, 1, 500);
  await measure(server.url, CLIENTS, SCRIPTS_EACH);
} finally {
  await server.stop();
}
