// An MCP server that wants a bearer token, and a user's commands against it. The authorization server is the test's.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import readline from "node:readline";
import { json, text } from "node:stream/consumers";

/** Serves on loopback until the test ends, and gives the origin. */
export async function listen(context, handler) {
  const server = http.createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  context.after(() => (server.close(), server.closeAllConnections()));
  return `http://127.0.0.1:${server.address().port}`;
}

export function reply(response, status, body, headers) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

/** `scopesOf(token)` gives the scopes of a token that is valid, and otherwise nothing. */
export async function protectedServer(context, issuer, scopesOf) {
  /** `ran` has the `n` of each call that ran, and `tokens` each token that was sent. */
  const server = { ran: [], tokens: new Set(), gate: () => {} };
  const tools = {
    note: ({ n }) => (server.ran.push(n), "noted"),
    tokens: () => [...server.tokens].join(" "),
    erase: () => "erased",
    gate: async () => (await server.gate(), "passed"),
  };
  async function resultOf({ method, params }) {
    if (method === "server/discover") return { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } };
    if (method === "tools/list") return { tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })) };
    return { content: [{ type: "text", text: await tools[params.name](params.arguments) }] };
  }
  const origin = await listen(context, async (request, response) => {
    if (request.url === "/about") return reply(response, 200, { resource: server.url, authorization_servers: [issuer], scopes_supported: ["notes"] });
    const message = await json(request);
    const token = request.headers.authorization?.replace("Bearer ", "");
    const refuse = (status, details) =>
      reply(response, status, `refused ${token}`, { "www-authenticate": `Bearer resource_metadata="${origin}/about", ${details}` });
    if (token) server.tokens.add(token);
    const scopes = token && (await scopesOf(token));
    if (!scopes) return refuse(401, 'error="invalid_token"');
    if (message.params.name === "erase" && !scopes.includes("admin")) return refuse(403, 'error="insufficient_scope", scope="admin"');
    reply(response, 200, { jsonrpc: "2.0", id: message.id, result: await resultOf(message) });
  });
  server.url = `${origin}/mcp`;
  return server;
}

/** Someone with a state folder of their own, and a file that calls the server `shop`. */
export function userOf(context, program, entry) {
  const folder = fs.realpathSync(fs.mkdtempSync(`${os.tmpdir()}/toolcell-login-`));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  const config = `${folder}/mcp.json`;
  fs.writeFileSync(config, JSON.stringify({ mcpServers: { shop: entry } }));
  const logins = `${folder}/state/toolcell/logins`;

  function start(...args) {
    const child = spawn(program, args, { cwd: folder, env: { ...process.env, XDG_STATE_HOME: `${folder}/state` } });
    context.after(() => child.kill("SIGKILL"));
    return child;
  }
  async function outcomeOf(child) {
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { status, stdout, stderr };
  }
  const startScript = (script, ...flags) => start("run", "--no-builtin-tools", "--mcp-config", config, ...flags, "-e", `${script};text("done")`);

  return {
    folder, config, logins, start, startScript, outcomeOf,
    loginFile: () => `${logins}/${fs.readdirSync(logins).find((name) => name.endsWith(".json"))}`,
    run: (...args) => outcomeOf(startScript(...args)),
    logOut: () => outcomeOf(start("logout", "shop", "--mcp-config", config)),
    /** `browse` takes the address that is printed, and the command's input. */
    async logIn(browse, ...flags) {
      const child = start("login", "shop", "--mcp-config", config, ...flags);
      const ended = Promise.all([text(child.stderr), once(child, "exit")]);
      for await (const line of readline.createInterface({ input: child.stdout })) await browse(line, child.stdin);
      const [stderr, [status]] = await ended;
      assert.equal(status, 0, stderr);
      return stderr;
    },
  };
}

/** The outcome of a user's script that prints nothing of its own. */
export const done = { status: 0, stdout: "done\n", stderr: "" };
/** A script that makes `count` calls at once, numbered from `first`. */
export const notes = (first, count) =>
  `await Promise.all(Array.from({length: ${count}}, (_, n) => tools.mcp__shop__note({n: ${first} + n})));`;
export const numbers = (count) => Array.from({ length: count }, (_, n) => n);
export const sorted = (list) => list.toSorted((one, other) => one - other);
