// An `openapi` entry of a tools file, against servers on loopback.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import os from "node:os";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

const folder = fs.mkdtempSync(`${os.tmpdir()}/toolcell-openapi-`);
after(() => fs.rmSync(folder, { recursive: true }));
const samples = `${import.meta.dirname}/../../samples/openapi`;
const TOKEN = "tok_9f8e7d6c5b4a";

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const json = (response, status, value, headers = {}) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
const elsewhere = await serve((request, response) => json(response, 200, { seen: Object.keys(request.headers).sort() }));
const requests = [];
const origin = await serve((request, response) => {
  requests.push(`${request.method} ${request.url}`);
  const id = request.url.split("/")[2];
  if (id === "slow") return;
  if (id === "away") response.writeHead(302, { location: elsewhere }).end();
  else if (id === "moved") response.writeHead(301, { location: "/pets/1" }).end();
  else if (id === "circle") response.writeHead(302, { location: request.url }).end();
  else if (id === "missing") json(response, 404, { message: `no pet for ${request.headers["x-key"]}` }, { "x-left": "7" });
  else if (id === "whose") json(response, 200, { name: request.headers["x-key"].slice(0, 3), key: request.headers["x-key"] });
  else if (id === "unending") response.write(Buffer.alloc(33 * 2 ** 20));
  else if (id === "dense") json(response, 200, Array(1e6).fill(0));
  else if (id === "odd") json(response, 200, { name: 7 });
  else json(response, 200, { name: "Rex", known: request.headers["x-key"] === TOKEN }, { "set-cookie": "s=1" });
});

const pet = { content: { "application/json": { schema: { properties: { name: { type: "string" } } } } } };
const paths = { "/pets/{id}": { get: { operationId: "get", responses: { 200: pet } }, delete: { operationId: "remove" } } };
fs.writeFileSync(`${folder}/pets.json`, JSON.stringify({ openapi: "3.1.0", paths }));
const pets = { type: "openapi", name: "pets", spec: "pets.json", base_url: origin, headers: { "X-Key": "${PETS_TOKEN}" } };

function toolcell(args, { input = "", env = {} } = {}) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, PETS_TOKEN: TOKEN, ...env }, cwd: folder };
    execFile(process.env.TOOLCELL_PROGRAM, args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout: stdout.trim(), stderr }),
    ).stdin.end(input);
  });
}

function toolsFile(entry) {
  fs.writeFileSync(`${folder}/tools.json`, JSON.stringify([{ ...pets, ...entry }]));
  return ["--no-builtin-tools", "--tools", `${folder}/tools.json`];
}

const run = (script, entry = {}) => toolcell(["run", ...toolsFile(entry), "-e", script]);

async function valueOf(expression, entry) {
  const { stdout, stderr } = await run(`text([await (${expression})])`, entry);
  assert.ok(stdout, stderr);
  return JSON.parse(stdout)[0];
}

test("a call carries the credential, and gives status, headers and data", async () => {
  const { status, headers, data } = await valueOf("tools.pets__get({ id: 'moved' })");
  assert.deepEqual([status, data], [200, { name: "Rex", known: true }]);
  assert.equal(headers["content-type"], "application/json");
  assert.equal(headers["set-cookie"], undefined);
});

test("another status rejects with the same three, and without the credential", async () => {
  const failure = "tools.pets__get({ id: 'missing' }).catch((e) => [e.code, e.status, e.headers['x-left'], e.data, e.message])";
  const data = { message: "no pet for [redacted]" };
  assert.deepEqual(await valueOf(failure), ["http_error", 404, "7", data, `GET /pets/{id} failed with status 404: ${JSON.stringify(data)}`]);
});

test("a credential follows no redirect to another origin, and redirects end", async () => {
  const { data } = await valueOf("tools.pets__get({ id: 'away' })");
  assert.deepEqual(data.seen.filter((name) => name !== "accept-encoding"), ["accept", "host", "user-agent"]);
  assert.equal(await valueOf("tools.pets__get({ id: 'circle' }).catch((e) => e.status)"), 302);
});

test("a result that does not fit is delivered, with a note", async () => {
  const { stdout, stderr } = await run("text((await tools.pets__get({ id: 'odd' })).data.name)");
  assert.match(stdout, /^7/);
  assert.match(stdout + stderr, /data\.name: expected string, got 7/);
});

test("a response counts against the cell's memory while it arrives, and before it is parsed", async () => {
  const script = `for (const id of ["unending", "dense", "1"]) text(await tools.pets__get({ id }).then((r) => r.status, (e) => e.code))`;
  const { stdout } = await toolcell(["run", ...toolsFile({}), "--memory-mib", "32", "-e", script]);
  assert.equal(stdout, "limit\nlimit\n200");
});

test("a write asks for approval unless the entry says otherwise", async () => {
  const remove = "tools.pets__remove({ id: '1' }).then((r) => r.status, (e) => e.code)";
  assert.equal(await valueOf(remove), "rejected");
  assert.ok(!requests.includes("DELETE /pets/1"));
  assert.equal(await valueOf(remove, { require_approval: "never" }), 200);
});

test("the filters and timeout are those of an MCP server", async () => {
  assert.deepEqual(await valueOf("Object.keys(tools)", { allowed_tools: { read_only: true } }), ["pets__get"]);
  assert.deepEqual(await valueOf("Object.keys(tools)", { disabled_tools: ["get"] }), ["pets__remove"]);
  assert.equal(await valueOf("tools.pets__get({ id: 'slow' }).catch((e) => e.code)", { tool_timeout_sec: 0.1 }), "http_timeout");
});

test("a mistake in the entry is named", async () => {
  for (const [entry, message] of [
    [{ base_url: null }, /needs "base_url"/],
    [{ spec: "none.yaml" }, /none\.yaml: No such file/],
    [{ disabled_tools: ["remve"] }, /has no tool "remve", which a filter names; did you mean "remove"/],
    [{ oauth: { client_id: "c" } }, /"oauth" is ignored/],
    [{ require_aproval: "always" }, /did you mean "require_approval"/],
    [{ headers: { "X-Key": "${PETS_UNSET}" } }, /the API `pets` is left out.*PETS_UNSET/],
  ]) assert.match((await run("1", entry)).stderr, message);
});

test("a client of the line protocol can give a session an API", async () => {
  const lines = [
    { type: "toolcell.open", tools: [{ ...pets, defer_loading: true }] },
    { type: "custom_tool_call", call_id: "c", name: "exec", input: `const [hit] = (await tools.tool_search({ query: "fetch a pet" })).tools;
      text((await tools[hit.name]({ id: "1" })).data.name)` },
  ];
  const { stdout } = await toolcell(["items", "--no-builtin-tools"], { input: lines.map((line) => `${JSON.stringify(line)}\n`).join("") });
  assert.match(stdout, /"text":"Rex"/);
});

test("sessions share a document until it changes, and each has its own credential", async () => {
  const spec = `${folder}/shared.json`;
  const save = (text, seconds) => {
    fs.writeFileSync(spec, text);
    fs.utimesSync(spec, seconds, seconds);
  };
  const child = spawn(process.env.TOOLCELL_PROGRAM, ["items", "--no-builtin-tools"], { stdio: ["pipe", "pipe", "inherit"] });
  after(() => child.kill());
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function ask(session, line) {
    child.stdin.write(`${JSON.stringify({ session, request: 1, ...line })}\n`);
    for (;;) {
      const { value } = await replies.next();
      if (!value.includes("toolcell.started")) return value;
    }
  }
  const open = (user) => ask(user, { type: "toolcell.open", tools: [{ ...pets, spec, headers: { "X-Key": `${user}_${TOKEN}` } }] });
  const input = "const { data } = await tools.pets__get({ id: 'whose' }); text(`${data.name} ${data.key}`)";
  const whose = (user) => ask(user, { type: "toolcell.answer", call: { type: "custom_tool_call", call_id: "c", name: "exec", input } });

  const document = JSON.stringify({ openapi: "3.1.0", paths });
  save(document, 1000);
  await open("ann");
  // A second reading would fail.
  save(" ".repeat(document.length), 1000);
  await open("bob");
  for (const user of ["ann", "bob"]) assert.match(await whose(user), new RegExp(`"${user} \\[redacted\\]"`));
  for (const user of ["ann", "bob"]) await ask(user, { type: "toolcell.close" });
  await open("cyd");
  assert.match(await whose("cyd"), /"cyd /);
  save(" ".repeat(document.length), 2000);
  assert.match(await open("dee"), /shared\.json: this is not an OpenAPI document/);
});

test("a script cannot edit the document", async () => {
  const before = fs.readFileSync(`${folder}/pets.json`, "utf8");
  const patch = (file) => JSON.stringify(`*** Begin Patch\n*** Delete File: ${file}\n*** End Patch`);
  fs.writeFileSync(`${folder}/other.json`, before);
  const script = `await tools.apply_patch(${patch("other.json")}); await tools.apply_patch(${patch("pets.json")})`;
  assert.equal((await toolcell(["run", ...toolsFile({}).slice(1), "--workspace", folder, "-e", script])).code, 1);
  assert.ok(!fs.existsSync(`${folder}/other.json`));
  assert.equal(fs.readFileSync(`${folder}/pets.json`, "utf8"), before);
});

test("toolcell tools says what the catalog costs", async () => {
  const { stdout } = await toolcell(["tools", ...toolsFile({}), "--format", "cost"]);
  assert.match(stdout, /^ *\d+ +the description of exec$/m);
  assert.match(stdout, /\d+ +pets__get\n *\d+ +pets__remove/);
});

test("the sample runs", async () => {
  const { handleRequest } = await import(`${samples}/library.mjs`);
  const env = { LIBRARY_URL: await serve(handleRequest) };
  const args = ["run", "--tools", `${samples}/tools.json`, "--approvals", "allow", `${samples}/overdue.js`];
  assert.equal((await toolcell(args, { env })).stdout, "reminded Ada about Middlemarch\nreminded Cy about Persuasion");
});
