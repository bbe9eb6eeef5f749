// Runs the programs, and plays the servers, for the tests of release 0.2. This file is never edited.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** Where the programs run. */
export const folder = realpathSync(mkdtempSync(join(tmpdir(), "toolcell-frozen-")));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

export const frozenText = (name) => readFileSync(join(import.meta.dirname, name), "utf8");
export const fromLines = (all) => all.split("\n").filter(Boolean).map((line) => JSON.parse(line));

/** Writes a text, or a value as JSON, and returns the file's path. */
export function save(name, content) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode: 0o600 });
  return path;
}

function spawnProgram(args, { program = "toolcell", env } = {}) {
  const variables = { ...process.env, XDG_STATE_HOME: join(folder, "state"), no_proxy: "127.0.0.1", ...env };
  const child = spawn(join(process.env.TOOLCELL_BIN, program), args, { cwd: folder, env: variables });
  return { child, exited: once(child, "exit").then(([status]) => status), stderr: text(child.stderr) };
}

/** Runs a program to its end. */
export async function run(args, options) {
  const { child, exited, stderr } = spawnProgram(args, options);
  child.stdin.end();
  return { stdout: await text(child.stdout), stderr: await stderr, status: await exited };
}

export async function outputOf(args, options) {
  const { status, stdout, stderr } = await run(args, options);
  assert.equal(status, 0, stderr);
  return stdout.trimEnd();
}

export const printed = (flags, source, options) => outputOf(["run", ...flags, "-e", source], options);

/** Starts `toolcell`, which is stopped when `test` ends. */
export function start(test, args) {
  const { child, exited } = spawnProgram(args);
  test.after(() => (child.kill("SIGINT"), exited));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return { child, exited, nextLine: async () => (await lines.next()).value };
}

/** A client of `toolcell items`. */
export function connect(test, ...flags) {
  const { child, nextLine } = start(test, ["items", ...flags]);
  const unread = [];
  let requests = 0;
  const send = (...lines) => lines.forEach((line) => child.stdin.write(`${JSON.stringify(line)}\n`));
  async function take(fits) {
    while (!unread.some(fits)) unread.push(JSON.parse((await nextLine()) ?? assert.fail(JSON.stringify(unread))));
    return unread.splice(unread.findIndex(fits), 1)[0];
  }
  const checked = (line, fields) => (assert.partialDeepStrictEqual(line, fields), line);
  return {
    send,
    /** Takes the next line of a type, which must have at least the fields given. */
    expect: async (type, fields = {}) => checked(await take((line) => line.type === type), fields),
    /** Sends a request, whose reply must have at least the fields given, and no warnings. */
    async ask(line, fields = {}) {
      const request = line.request ?? ++requests;
      send({ ...line, request });
      const reply = await take(({ reply_to }) => reply_to === request);
      assert.deepEqual(reply.warnings ?? [], []);
      return checked(reply, fields);
    },
  };
}

function answerMcp({ id, method, params }) {
  const results = {
    initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" } },
    "tools/list": { tools: [{ name: "ping", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: "pong" }] },
  };
  const outcome = results[method] ? { result: results[method] } : { error: { code: -32601, message: "unknown" } };
  return id === undefined ? [202] : [200, { jsonrpc: "2.0", id, ...outcome }];
}

/**
 * Plays an API at /v1, an MCP server at /mcp that takes the token `new-access-token`, and its authorization server.
 * `requests` has all that it was sent.
 */
export async function serveShop(test) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, headers, url } = incoming;
    const request = { method, url, authorization: headers.authorization, body: await text(incoming) };
    requests.push(request);
    const [status, body, fields] = answer(request, new URL(url, origin));
    response.writeHead(status, { "content-type": "application/json", ...fields }).end(JSON.stringify(body));
  });
  function answer({ method, authorization, body }, { pathname, searchParams: query }) {
    if (pathname.startsWith("/v1/")) return pathname.endsWith("/lost") ? [404, { gone: true }] : [200, { name: "Rex" }];
    switch (pathname) {
      case "/mcp":
        if (authorization !== "Bearer new-access-token") return [401, {}, { "www-authenticate": "Bearer" }];
        return method === "POST" ? answerMcp(JSON.parse(body)) : [405];
      case "/.well-known/oauth-protected-resource/mcp":
        return [200, { resource: `${origin}/mcp`, authorization_servers: [origin] }];
      case "/.well-known/oauth-authorization-server": {
        const endpoints = ["authorization", "token", "registration"].map((at) => [`${at}_endpoint`, `${origin}/${at}`]);
        return [200, { issuer: origin, ...Object.fromEntries(endpoints), code_challenge_methods_supported: ["S256"] }];
      }
      case "/registration":
        return [201, { client_id: "registered", client_secret: "registered-secret" }];
      case "/authorization":
        return [302, {}, { location: `${query.get("redirect_uri")}?code=code&state=${query.get("state")}` }];
      case "/token":
        return [200, { access_token: "new-access-token", refresh_token: "new-refresh-token", expires_in: 86400 }];
      default:
        return [404];
    }
  }
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, requests };
}
