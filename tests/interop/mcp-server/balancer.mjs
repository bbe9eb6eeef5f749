// Each client counts in a session of its own, so a lost, repeated or misdirected script shows as a wrong answer.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { freePort } from '../free-port.mjs';
import { launch } from './launch.mjs';
import { clients, connect } from './official.mjs';

const CLIENTS = 50;
const CONNECTIONS = 256;
const fromRoot = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const headers = { Authorization: 'Bearer sesame' };

await using cleanup = new AsyncDisposableStack();

async function until(condition) {
  for (const deadline = Date.now() + 120_000; !(await condition()); await sleep(20))
    assert.ok(Date.now() < deadline, `gave up waiting for ${condition}`);
}

async function startInstance(name) {
  const args = ['mcp', '--http', '0', '--instance', name, '--drain-seconds', '60', '--connections', CONNECTIONS, '--policy', fromRoot('tests/interop/mcp-server/ask-policy.json')];
  const env = { ...process.env, TOOLCELL_MCP_TOKEN: 'sesame' };
  return cleanup.adopt(await launch(`${process.env.TOOLCELL_BIN}/toolcell`, args, { env }), (instance) => instance.stop());
}

/** nginx with the manual's configuration, in which only the ports are changed. Gives its URL. */
async function startBalancer(a, b) {
  const { path: folder } = cleanup.use(fs.mkdtempDisposableSync(`${os.tmpdir()}/toolcell-nginx-`));
  const ports = { 8080: await freePort(), 8081: new URL(a.url).port, 8082: new URL(b.url).port };
  const site = fs.readFileSync(fromRoot('samples/mcp/nginx.conf'), 'utf8').replace(/808[012]/g, (port) => ports[port]);
  const folders = ['client_body', 'proxy', 'fastcgi', 'scgi', 'uwsgi'].map((use) => `${use}_temp_path ${use};`).join(' ');
  // Started by root, nginx looks up a group `nobody`, which Debian lacks.
  const user = process.getuid() === 0 ? 'user root;' : '';
  const main = `${user} daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}`;
  fs.writeFileSync(`${folder}/nginx.conf`, `${main} http { access_log off; ${folders}\n${site} }`);
  const nginx = spawn(fromRoot('.deps/nginx/sbin/nginx'), ['-p', folder, '-e', 'stderr', '-c', 'nginx.conf'], { stdio: 'inherit' });
  const exited = once(nginx, 'exit');
  cleanup.defer(() => nginx.kill() && exited);
  const url = `http://127.0.0.1:${ports[8080]}/mcp`;
  await until(() => fetch(url).catch(() => assert.equal(nginx.exitCode, null)));
  return url;
}

/** Its approval and its yield make one script take several requests, all of which must reach one instance. */
const script = `
  await tools.tool_search({ query: "patch" });
  yield_control();
  await new Promise((go) => setTimeout(go, 300));
  store("count", (load("count") ?? 0) + 1);
  text(load("count"));`;

class User {
  /** For each session: its instance, the scripts that it has run, and the message with which it was lost. */
  sessions = [];
  isInScript = false;
  approvals = 0;

  constructor(kind, url) {
    Object.assign(this, { kind, url });
  }

  async work(shouldStop) {
    // Clients that start in step would, by the balancer's taking turns, all be on one instance if they are of one kind.
    await sleep(Math.random() * 1000);
    while (!shouldStop()) {
      const { client, call } = await connect(this.kind, { url: this.url, headers }, () => (++this.approvals, { action: 'accept', content: {} }));
      await client.listTools();
      const session = { scripts: 0 };
      this.sessions.push(session);
      while (!shouldStop() && !session.lostWith) await this.#runScript(call, session);
      await client.close();
    }
  }

  async #runScript(call, session) {
    let result = await call('exec', { code: script }).catch((error) => ({ isError: true, content: [{ text: error.message }] }));
    assert.notEqual(result._meta?.['toolcell/status'], 'failed', JSON.stringify(result.content));
    if (result.isError) return void (session.lostWith = result.content[0].text);
    session.instance ??= result._meta['toolcell/session'].split('.')[0];
    // A script that has started must end well, even on the instance that is drained.
    this.isInScript = true;
    while (result._meta['toolcell/status'] === 'yielded') result = await call('wait', { cell_id: result._meta['toolcell/cellId'] });
    this.isInScript = false;
    assert.equal(result.content[1].text, String(++session.scripts));
  }
}

/** A request for a session of an instance that has no connection to spare must not be told that the session is lost. */
async function checkBusyInstance(instance, url) {
  const post = (to, message, more) =>
    fetch(to, { method: 'POST', headers: { ...headers, 'Content-Type': 'application/json', ...more }, body: JSON.stringify({ jsonrpc: '2.0', id: 1, ...message }) });
  const opened = await post(instance.url, { method: 'initialize', params: { protocolVersion: '2025-11-25' } });
  const ping = async () => (await post(url, { method: 'ping' }, { 'Mcp-Session-Id': opened.headers.get('Mcp-Session-Id') })).status;
  assert.equal(await ping(), 200);

  const sockets = [];
  let status = 200;
  // A connection that was still closing leaves room for one more.
  for (let count = CONNECTIONS; status === 200; count = 1) {
    for (let n = 0; n < count; ++n) {
      sockets.push(net.connect(new URL(instance.url).port, '127.0.0.1'));
      await once(sockets.at(-1), 'connect');
    }
    status = await ping();
  }
  assert.equal(status, 503);
  for (const socket of sockets) socket.destroy();
  await until(async () => (await ping()) === 200);
}

const [a, b] = [await startInstance('a'), await startInstance('b')];
const url = await startBalancer(a, b);
await checkBusyInstance(a, url);
const users = Array.from({ length: CLIENTS }, (_, n) => new User(clients[n % clients.length], url));
let stopped = false;
const working = Promise.all(users.map((user) => user.work(() => stopped)));
const whileWorking = (waiting) => Promise.race([waiting, working]);

await whileWorking(until(() => users.every(({ sessions }) => sessions[0]?.scripts >= 2)));
const [onA, onB] = ['a', 'b'].map((name) => users.filter(({ sessions }) => sessions[0].instance === name));
for (const kind of clients) assert.ok([onA, onB].every((some) => some.some((user) => user.kind === kind)), kind.name);

// This script keeps the drain going until it is terminated, so that nginx has refusals to pass on.
const holder = await connect(clients[0], { url: a.url, headers });
const held = await holder.call('exec', { code: 'yield_control(); await new Promise((go) => setTimeout(go, 1e9))' });
await whileWorking(until(() => onA.some((user) => user.isInScript)));
const underWay = onA.filter((user) => user.isInScript).length;
const exited = a.stop('SIGTERM');
await whileWorking(until(async () => (await fetch(new URL('/health', a.url))).status === 503));
await whileWorking(until(() => onA.every(({ sessions }) => sessions[1]?.scripts >= 1)));
await holder.call('wait', { cell_id: held._meta['toolcell/cellId'], terminate: true });
await holder.client.close();
const [exitCode] = await whileWorking(exited);
const before = onB.map(({ sessions }) => sessions[0].scripts);
await whileWorking(until(() => onA.every(({ sessions }) => sessions[1]?.scripts >= 2)));
await whileWorking(until(() => onB.every(({ sessions }, n) => sessions[0].scripts >= before[n] + 2)));
stopped = true;
await working;

// Now that the instance is gone, another says so in its place.
const late = await connect(clients.at(-1), { url, headers });
await late.client.listTools();
const lost = await late.client.callTool({ name: 'exec', arguments: { code: '', session: held._meta['toolcell/session'] } });
assert.match(lost.content[0].text, /belongs to the instance a, and the request reached b/);
await late.client.close();

assert.equal(exitCode, 143);
for (const { sessions } of onB) assert.deepEqual(sessions.map(({ lostWith }) => lostWith), [undefined]);
for (const { sessions: [lost, ...later] } of onA) {
  assert.match(lost.lostWith, /the server is shutting down|belongs to the instance a, and the request reached b/);
  assert.deepEqual(later.map(({ instance, lostWith }) => [instance, lostWith]), [['b', undefined]]);
}
const scripts = users.flatMap((user) => user.sessions).reduce((sum, session) => sum + session.scripts, 0);
assert.equal(users.reduce((sum, user) => sum + user.approvals, 0), scripts);
console.log(`${CLIENTS} clients ran ${scripts} scripts. The instance a finished the ${underWay} that had yielded when its drain began.`);
console.log(`None of b's ${onB.length} sessions was lost. The clients of a's ${onA.length} went on at b, after these messages:`);
for (const [message, told] of Map.groupBy(onA, ({ sessions }) => sessions[0].lostWith)) console.log(`  ${told.length}: ${message}`);
