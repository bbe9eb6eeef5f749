// An MCP server of either era that misbehaves on request. It is strict about what the client sends.
//
// usage: node fake_server.mjs (legacy | modern) (stdio | http | https | sse) FOLDER [QUIRK]
// It appends each message to FOLDER/heard, writes its URL, if it has one, to FOLDER/url, and ends with its input.

import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import readline from "node:readline";
import { json } from "node:stream/consumers";

const [era, transport, folder, quirk] = process.argv.slice(2);
const modern = era === "modern";
const meta = "io.modelcontextprotocol/";
const never = new Promise(() => {});
const say = (text) => ({ content: [{ type: "text", text }] });
const record = (entry) => fs.appendFileSync(`${folder}/heard`, `${JSON.stringify(entry)}\n`);
const question = {
  message: "Which colour?",
  requestedSchema: {
    type: "object",
    properties: { colour: { type: "string" }, count: { type: "integer", default: 3 } },
  },
};

/** Sends what the server says unasked, once the client listens. */
let announce = null;
let changeIsUnannounced = false;
const awaitedAnswers = new Map();

function announceChange() {
  changeIsUnannounced = !announce;
  announce?.({ method: "notifications/tools/list_changed" });
}

/** Each takes the arguments, and the request with the means to answer it. */
const tools = {
  echo: (args) => ({ ...say(JSON.stringify(args)), structuredContent: args, _meta: { private: true } }),
  pid: () => say(String(process.pid)),
  "read-only": () => say("read"),
  refuse: () => ({ ...say("no such order"), isError: true }),
  fault: () => Promise.reject({ code: -32050, message: "the disk is full" }),
  wait: () => never,
  odd_schema: () => say("ran"),
  wrong_shape: () => ({ content: [], structuredContent: { count: "many" } }),
  surroundings: (_, { headers }) => ({ content: [], structuredContent: headers ?? { ...process.env } }),
  routed: (_, { headers }) => say(JSON.stringify([headers["mcp-param-zone"], headers["mcp-param-size"]])),
  bad_route: () => say("ran"),
  noisy: ({ text }, { id, write }) => (write(text.replace("ID", id)), say("heard")),
  raw: ({ text }, { id, write }) => (write(text.replace("ID", id)), never),
  progress(_, { params, send }) {
    for (const progress of [1, 2]) {
      const step = { progressToken: params._meta.progressToken, progress, total: 2, message: `step ${progress}` };
      send({ method: "notifications/progress", params: step });
    }
    return say("done");
  },
  halfway(_, { params, send }) {
    const step = { progressToken: params._meta.progressToken, progress: 1, total: 2, message: "sorting" };
    send({ method: "notifications/progress", params: step });
    return never;
  },
  async ask(_, { id, params, send }) {
    if (modern && params.requestState === "state 1") return say(JSON.stringify(params.inputResponses.first));
    const request = { method: "elicitation/create", params: question };
    if (modern) return { resultType: "input_required", inputRequests: { first: request }, requestState: "state 1" };
    // The id of the client's own open request, which the client must not take this for.
    send({ id, ...request });
    const { result, error } = await new Promise((resolve) => awaitedAnswers.set(id, resolve));
    return say(JSON.stringify(result ?? error.code));
  },
  change() {
    tools.added = () => say("new");
    delete tools.refuse;
    announceChange();
    return say("changed");
  },
  die() {
    fs.writeSync(2, `last words, with ${process.env.API_TOKEN}\n`);
    process.kill(process.pid, "SIGKILL");
  },
  large: ({ mebibytes }) => say("x".repeat(mebibytes << 20)),
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  async flood({ stream, mebibytes }) {
    const block = "x".repeat(1 << 20);
    for (let count = 0; count < mebibytes; count++) await new Promise((done) => process[stream].write(block, done));
    return say("flooded");
  },
  hang_up: (_, { response }) => (response.destroy(), never),
  deny(_, { response, headers }) {
    response.writeHead(401).end(`bad token ${headers.authorization.split(" ")[1]} for ${headers["x-tenant"]}`);
    return never;
  },
  bad_argument(_, { id, response }) {
    const error = { code: -32602, message: "session is required" };
    response.writeHead(400).end(JSON.stringify({ jsonrpc: "2.0", id, error }));
    return never;
  },
  fail_late({ status, message }, { id, response }) {
    response.writeHead(status).end(JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32002, message } }));
    return never;
  },
  forget_session: () => ((session += "+"), say("forgotten")),
  rename_session: (_, { response }) => (response.setHeader("mcp-session-id", (session += "*")), say("renamed")),
  answer_elsewhere(_, { id, response }) {
    response.writeHead(202).end();
    const answer = () => (announce ? announce({ id, result: say("elsewhere") }) : setTimeout(answer, 5));
    return (answer(), never);
  },
  page: (_, { response }) => (response.writeHead(200, { "content-type": "text/html" }).end("<h1>Sign in</h1>"), never),
  interrupt_stream(_, { id, response }) {
    resumed = { id, result: say("resumed") };
    response.writeHead(200, { "content-type": "text/event-stream" }).end("id: e1\nretry: 10\ndata:\n\n");
    return never;
  },
};

const takes = (properties) => ({ inputSchema: { type: "object", properties } });
const details = {
  echo: { ...takes({ n: { type: "number" } }), command: ["false"], require_approval: true },
  "read-only": { annotations: { readOnlyHint: true } },
  odd_schema: takes({ n: { type: "decimal" } }),
  wrong_shape: { outputSchema: { type: "object", properties: { count: { type: "integer" } } } },
  routed: takes({
    zone: { type: "string", "x-mcp-header": "Zone" },
    size: { type: "integer", "x-mcp-header": "Size" },
  }),
  bad_route: takes({ list: { type: "array", "x-mcp-header": "List" } }),
};

/** Three pages, the second of which has the empty cursor. */
function listTools(cursor) {
  const all = Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" }, ...details[name] }));
  if (quirk === "ignores-cursor") return { tools: all, nextCursor: "" };
  if (quirk === "refuses-empty-cursor") return cursor === "" ? Promise.reject({ code: -32602 }) : { tools: all, nextCursor: "" };
  if (quirk === "hides-a-fault") throw { code: -32603, message: "no database" };
  if (quirk === "has-no-tools") throw { code: -32601, message: "Method not found" };
  if (cursor === undefined) return { tools: all.slice(0, 2), nextCursor: "" };
  if (cursor === "") return { tools: all.slice(2, 4), nextCursor: "last" };
  return { tools: all.slice(4), nextCursor: quirk === "repeats-cursor" ? "last" : null };
}

let initialized = false;

function listen(send) {
  announce = send;
  if (changeIsUnannounced) announceChange();
}

function resultOf(request) {
  const { method, params, send } = request;
  const greeting = { capabilities: { tools: { listChanged: true } }, instructions: "For tests." };
  if (["declares-nothing", "has-no-tools", "hides-a-fault"].includes(quirk)) greeting.capabilities = {};
  if (modern && !params._meta?.[`${meta}clientCapabilities`]) throw { code: -32602, message: "no _meta" };
  if (modern && method === "server/discover") return { supportedVersions: ["2026-07-28"], ...greeting };
  if (modern && method === "subscriptions/listen") return (listen(send), never);
  if (!modern && method === "initialize")
    return { protocolVersion: quirk === "ancient" ? "2023-01-01" : "2025-06-18", ...greeting };
  if (!modern && !initialized && quirk === "exits-at-discover") process.exit(1);
  if (!modern && !initialized && quirk === "ignores-discover") return never;
  if (!modern && !initialized) throw { code: -32000, message: "not initialized" };
  if (method === "ping") return {};
  if (method === "tools/list") return listTools(params.cursor);
  return tools[params.name](params.arguments, request);
}

async function take(message, channel) {
  record(message);
  const send = (fields) => channel.write(JSON.stringify({ jsonrpc: "2.0", ...fields }));
  if (message.method === "notifications/initialized") initialized = true;
  if (!message.method) awaitedAnswers.get(message.id)(message);
  if (!message.method || message.id === undefined) return;
  const id = quirk === "quotes-ids" ? String(message.id) : message.id;
  try {
    return { jsonrpc: "2.0", id, result: await resultOf({ ...message, ...channel, send }) };
  } catch (error) {
    return { jsonrpc: "2.0", id, error };
  }
}

let session = "first";
let resumed = null;
let streams = 0;
let requests = 0;

function wrongHeader(headers, { method, params }) {
  if (!modern) return method !== "initialize" && headers["mcp-protocol-version"] !== "2025-06-18";
  return (
    headers["mcp-protocol-version"] !== params._meta?.[`${meta}protocolVersion`] ||
    headers["mcp-method"] !== method ||
    headers["mcp-name"] !== params.name
  );
}

let writeToStream = null;

/** The older transport, in which one stream carries all that the server says. */
async function serveSse(request, response, write) {
  if (request.method === "GET" && quirk !== "has-no-stream") {
    const endpoint = quirk === "points-elsewhere" ? `http://localhost:${request.socket.localPort}/messages` : `/messages?${session}`;
    response.writeHead(200, { "content-type": "text/event-stream" }).write(`event: endpoint\ndata: ${endpoint}\n\n`);
    writeToStream = write;
    return listen((fields) => write(JSON.stringify({ jsonrpc: "2.0", ...fields })));
  }
  if (request.url !== `/messages?${session}`) return response.writeHead(request.url === "/mcp" ? 405 : 404).end();
  const message = await json(request);
  const stream = writeToStream;
  response.writeHead(202).end("Accepted");
  const reply = await take(message, { write: stream, headers: request.headers });
  if (reply) stream(JSON.stringify(reply));
}

async function serve(request, response) {
  const { headers } = request;
  const write = (text) => {
    if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(`: a comment\r\nevent: message\r\ndata: ${text}\r\n\r\n`);
  };
  const send = (fields) => write(JSON.stringify({ jsonrpc: "2.0", ...fields }));
  if (request.url === "/moved") return response.writeHead(307, { location: "/mcp" }).end();
  if (request.url === "/elsewhere")
    return response.writeHead(307, { location: `http://localhost:${request.socket.localPort}/mcp` }).end();
  if (request.url === "/gone") return response.writeHead(301, { location: "/mcp" }).end();
  if (transport === "sse") return serveSse(request, response, write);
  if (quirk === "busy" && requests++ === 0) return response.writeHead(429, { "retry-after": "0" }).end();
  if (quirk === "busy-for-long") return response.writeHead(429, { "retry-after": "3600" }).end("quota spent");
  if (quirk === "wants-token" && headers.authorization !== "Bearer second-token")
    return response.writeHead(401, { "www-authenticate": 'Bearer scope="notes"' }).end();
  const message = request.method === "POST" ? await json(request) : { method: request.method };
  if (!modern && message.method === "initialize") response.setHeader("mcp-session-id", session);
  else if (!modern && headers["mcp-session-id"] !== session)
    return response.writeHead(headers["mcp-session-id"] ? 404 : 400).end();
  if (wrongHeader(headers, message)) return response.writeHead(400).end("wrong header");
  if (request.method === "DELETE") return (record(message), response.end());
  if (request.method === "GET" && quirk === "shaky-stream") {
    if (streams++ === 0) return response.writeHead(503).end();
    write("ping");
  }
  if (headers["last-event-id"] === "e1" && quirk === "shaky-gateway" && requests++ === 0) return response.writeHead(502).end();
  if (request.method === "GET") return headers["last-event-id"] === "e1" ? send(resumed) : listen(send);

  response.on("close", () => response.writableEnded || record({ closed: message.params?.name }));
  const reply = await take(message, { write, headers, response });
  if (!reply) response.writeHead(202);
  else if (response.headersSent) send(reply);
  else response.writeHead(200, { "content-type": "application/json" }).write(JSON.stringify(reply));
  response.end();
}

const input = readline.createInterface({ input: process.stdin });
if (quirk === "stubborn") {
  process.on("SIGTERM", () => record({ method: "SIGTERM" }));
  setInterval(() => {}, 1000);
} else {
  input.on("close", () => process.exit(0));
}

if (transport === "stdio") {
  const write = (text) => process.stdout.write(`${text}\r\n`);
  write("A banner, which has no business here");
  listen((fields) => write(JSON.stringify({ jsonrpc: "2.0", ...fields })));
  input.on("line", async (line) => {
    const reply = await take(JSON.parse(line), { write });
    if (reply) write(JSON.stringify(reply));
  });
} else {
  const identity = () => ({ key: fs.readFileSync(`${folder}/key.pem`), cert: fs.readFileSync(`${folder}/cert.pem`) });
  const server = transport === "https" ? https.createServer(identity(), serve) : http.createServer(serve);
  server.listen(0, "127.0.0.1", () => {
    fs.writeFileSync(`${folder}/url.new`, `${transport === "https" ? "https" : "http"}://127.0.0.1:${server.address().port}`);
    fs.renameSync(`${folder}/url.new`, `${folder}/url`);
  });
}
