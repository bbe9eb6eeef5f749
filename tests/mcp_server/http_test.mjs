import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { clientFor, connect, exchange, key, LEGACY, MODERN, printed, program, serverFor, until } from './support.mjs';

const _meta = { [key('protocolVersion')]: MODERN, [key('clientCapabilities')]: {} };
const list = { jsonrpc: '2.0', id: 1, method: 'tools/list', params: { _meta } };
const listHeaders = { 'mcp-protocol-version': MODERN, 'mcp-method': 'tools/list' };

const httpServer = (t, ...args) => serverFor(t, { transport: 'http', args });
const post = (server, headers, options) => exchange(server.url, { body: list, headers: { ...listHeaders, ...headers }, ...options });
const statusWith = async (...args) => (await post(...args)).status;
const outcome = ({ status, messages }) => [status, messages[0].error?.code];

async function socketTo(server) {
  const { hostname, port } = new URL(server.url);
  const socket = net.connect(port, hostname);
  await once(socket, 'connect');
  return socket;
}

function rawRequest(headers, body = JSON.stringify(list)) {
  const all = { host: 'localhost', 'content-type': 'application/json', ...listHeaders, ...headers };
  return `POST /mcp HTTP/1.1\r\n${Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`).join('')}\r\n${body}`;
}
const sized = (headers) => rawRequest({ 'content-length': JSON.stringify(list).length, ...headers });

/** The statuses of all that the server says to `bytes` before it closes the connection. */
async function statusesOf(server, bytes) {
  const socket = await socketTo(server);
  socket.write(bytes);
  return [...(await text(socket)).matchAll(/HTTP\/1\.1 (\d+)/g)].map((match) => Number(match[1]));
}

function refusedStart(args, env = {}) {
  const { status, stderr } = spawnSync(program, ['mcp', ...args], { encoding: 'utf8', env });
  assert.equal(status, 2);
  return stderr;
}

test('a port alone is on loopback, and other addresses need a token', async (t) => {
  const server = await httpServer(t);
  assert.match(server.url, /^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  for (const address of ['0.0.0.0:0', '[::]:0']) assert.match(refusedStart(['--http', address]), /needs a bearer token/);
  for (const address of ['localhost', '70000', ':80x', '']) assert.match(refusedStart(['--http', address]), /PORT/);
  assert.match(refusedStart(['--http', new URL(server.url).host]), /cannot listen on .*in use/);
  assert.match(refusedStart(['--http', '0'], { TOOLCELL_MCP_TOKEN: '' }), /TOOLCELL_MCP_TOKEN must hold the token/);
});

test('Host and Origin must be the server’s own, or be allowed', async (t) => {
  const server = await httpServer(t, '--allow-host', 'tools.test', '--allow-origin', 'https://app.test');
  for (const host of ['localhost', 'LOCALHOST:1', '127.0.0.1:1', '[::1]:1', 'Tools.test:443'])
    assert.equal(await statusWith(server, { host }), 200, host);
  for (const host of ['other.test', 'localhost.other.test', '127.0.0.1.other.test', '[other.test]'])
    assert.equal(await statusWith(server, { host }), 403, host);
  for (const origin of [new URL(server.url).origin, 'https://app.test']) assert.equal(await statusWith(server, { origin }), 200);
  for (const origin of ['http://other.test', 'null', '', 'http://localhost:1', 'https://app.test.other.test'])
    assert.equal(await statusWith(server, { origin }), 403, origin);
});

test('a token from a variable or a file is demanded', async (t) => {
  const sources = [{ env: { TOOLCELL_MCP_TOKEN: 'sesame' } }, { files: { token: '\uFEFFsesame\r\n' }, args: ['--token-file', 'token'] }];
  for (const source of sources) {
    const server = await serverFor(t, { transport: 'http', ...source });
    for (const authorization of [undefined, 'Bearer', 'Bearer sesam', 'Bearer sesamesesame', 'Bearer Sesame', 'sesame']) {
      const { status, headers } = await post(server, { authorization });
      assert.deepEqual([status, headers['www-authenticate']], [401, 'Bearer'], authorization);
    }
    assert.equal(await statusWith(server, { authorization: 'bearer sesame' }), 200);
  }
});

test('the programs that scripts run do not get the token', async (t) => {
  const files = { 'more.json': '[{"type": "function", "name": "variables", "command": ["env"]}]' };
  const env = { TOOLCELL_MCP_TOKEN: 'sesame', PLAIN: 'seen' };
  const client = await clientFor(t, { version: MODERN, transport: 'http', env, files, args: ['--tools', 'more.json'] });
  client.headers.authorization = 'Bearer sesame';
  assert.deepEqual(printed(await client.exec('text((await tools.variables({})).match(/=(sesame|seen)$/gm))')), ['["=seen"]']);
});

test('only a POST of JSON to the endpoint is served', async (t) => {
  const server = await httpServer(t);
  for (const method of ['GET', 'DELETE', 'PUT']) assert.equal(await statusWith(server, {}, { method, body: undefined }), 405);
  assert.equal(await statusWith(server, {}, { path: '/' }), 404);
  assert.equal(await statusWith(server, { 'content-type': 'text/plain' }), 415);
  assert.equal(await statusWith(server, { 'content-type': 'Application/JSON; charset=utf-8' }, { path: '/mcp?x' }), 200);
  assert.deepEqual(outcome(await post(server, {}, { body: '{' })), [400, -32700]);
  assert.deepEqual(outcome(await post(server, {}, { body: [list] })), [400, -32600]);
});

test('a modern request must agree with its headers', async (t) => {
  const server = await httpServer(t);
  for (const name of Object.keys(listHeaders)) {
    for (const value of [undefined, LEGACY]) assert.deepEqual(outcome(await post(server, { [name]: value })), [400, -32020]);
  }
  const body = { ...list, method: 'tools/call', params: { _meta, name: 'exec', arguments: { code: '1' } } };
  const named = async (name) => outcome(await post(server, { 'mcp-method': 'tools/call', 'mcp-name': name }, { body }));
  for (const name of [undefined, 'wait', '=?base64?ZXhlYw?=']) assert.deepEqual(await named(name), [400, -32020]);
  assert.deepEqual(await named('=?base64?ZXhlYw==?='), [200, undefined]);
  assert.deepEqual(outcome(await post(server, {}, { body: { ...list, params: {} } })), [400, -32602]);
  assert.deepEqual(outcome(await post(server, { 'mcp-method': 'ping' }, { body: { ...list, method: 'ping' } })), [404, -32601]);
});

test('a legacy session starts with initialize, and DELETE ends it and its calls', async (t) => {
  const client = await clientFor(t, { version: LEGACY, transport: 'http' });
  const { server, headers } = client;
  const ping = async (given) => (await exchange(server.url, { body: { jsonrpc: '2.0', id: 0, method: 'ping' }, headers: given })).status;
  assert.deepEqual([await ping(headers), await ping({}), await ping({ 'mcp-session-id': 'other' })], [200, 400, 404]);
  assert.equal(await ping({ ...headers, 'mcp-protocol-version': '1999-01-01' }), 400);
  assert.equal((await client.send({ method: 'notifications/initialized' })).status, 202);
  client.start('exec', { code: 'await tools.gate({})' });
  const isGone = await server.atGate();
  assert.equal((await exchange(server.url, { method: 'DELETE', headers })).status, 200);
  await until(isGone);
  assert.equal(await ping(headers), 404);
});

test('a legacy call outlives its connection, and other clients cannot cancel it', async (t) => {
  const client = await clientFor(t, { version: LEGACY, transport: 'http' });
  await client.exec('');
  const request = client.start('exec', { code: 'await tools.gate({}); store("k", "done")' });
  await client.server.atGate();
  request.hangUp();
  const other = await connect(client.server, { version: LEGACY });
  await other.send({ method: 'notifications/cancelled', params: { requestId: request.id } });
  client.server.openGate();
  await until(async () => printed(await client.exec('text(load("k"))'))[0] === 'done');
});

test('a client that accepts no stream gets everything in one body', async (t) => {
  const client = await clientFor(t, { version: LEGACY, transport: 'http', capabilities: { elicitation: {} } });
  client.headers.accept = 'application/json';
  const result = await client.exec('notify("a"); await tools.refund({}).catch(text)', { _meta: { progressToken: 1 } });
  assert.match(printed(result).join('\n'), /cannot ask its user\nCell 1 notified: a/);
});

test('bodies and headers are capped, and a refusal does not wait for the body', async (t) => {
  const server = await httpServer(t, '--message-mib', '1');
  assert.equal(await statusWith(server, {}, { body: JSON.stringify(list).padEnd(2 ** 20) }), 200);
  assert.deepEqual(await statusesOf(server, rawRequest({ 'content-length': 2 ** 20 + 1 }, '')), [413]);
  const chunked = (body) => rawRequest({ 'transfer-encoding': 'chunked' }, body);
  assert.deepEqual(await statusesOf(server, chunked(`80000\r\n${' '.repeat(2 ** 19)}\r\n`.repeat(3))), [413]);
  assert.deepEqual(await statusesOf(server, chunked(`1;${'x'.repeat(100_000)}`)), [400]);
  assert.deepEqual(await statusesOf(server, sized({ padding: 'x'.repeat(100_000) })), [431]);
  assert.deepEqual(await statusesOf(server, 'not HTTP\r\n\r\n'), [400]);
});

test('a connection serves requests in turn, however they are cut up', async (t) => {
  const server = await httpServer(t);
  const json = JSON.stringify(list);
  const inChunks = rawRequest({ 'transfer-encoding': 'chunked' }, `${[...json].map((each) => `1\r\n${each}\r\n`).join('')}0\r\n\r\n`);
  const requests = sized().repeat(300) + inChunks + sized({ expect: '100-continue', connection: 'close' });
  assert.deepEqual(await statusesOf(server, requests), [...Array(301).fill(200), 100, 200]);
});

test('a connection past the limit is refused, until another closes', async (t) => {
  const server = await httpServer(t, '--connections', '2');
  const held = [await socketTo(server), await socketTo(server)];
  assert.equal(await statusWith(server, {}, { agent: false }), 503);
  held.forEach((socket) => socket.destroy());
  await until(async () => await statusWith(server, {}, { agent: false }) === 200);
});

test('every connection past the limit is told why, however many there are', async (t) => {
  const server = await httpServer(t, '--connections', '1');
  const held = [];
  for (let count = 0; count < 100; count++) held.push(await socketTo(server));
  assert.equal(await statusWith(server, {}, { agent: false }), 503);
  for (const socket of held.slice(1, 30)) assert.match(await text(socket), /^HTTP\/1\.1 503 /);
  held.forEach((socket) => socket.destroy());
});

test('behind a proxy that speaks HTTP/1.0, a stream carries an approval and ends with the connection', async (t) => {
  const client = await clientFor(t, { version: LEGACY, transport: 'http', capabilities: { elicitation: {} } });
  const params = { name: 'exec', arguments: { code: 'await tools.refund({}); text("refunded")' } };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 99, method: 'tools/call', params });
  const headers = { 'mcp-protocol-version': LEGACY, ...client.headers, accept: 'text/event-stream', 'content-length': body.length };
  const socket = await socketTo(client.server);
  socket.write(rawRequest(headers, body).replace('HTTP/1.1', 'HTTP/1.0'));
  let received = '';
  socket.on('data', (bytes) => (received += bytes));
  const ended = once(socket, 'end');
  await until(() => /elicitation\/create.*\n\n/.test(received));
  await client.send({ id: JSON.parse(received.match(/^data: (.*)/m)[1]).id, result: { action: 'accept', content: {} } });
  await ended;
  assert.doesNotMatch(received, /chunked/);
  assert.match(received, /"text":"refunded"/);
});

test('a low soft limit on descriptors does not hold connections back', async (t) => {
  const server = await serverFor(t, { transport: 'http', under: ['sh', '-c', 'ulimit -Sn 64 && exec "$@"', 'sh'] });
  const held = await Promise.all(Array.from({ length: 100 }, () => socketTo(server)));
  assert.equal(await statusWith(server, {}, { agent: false }), 200);
  held.forEach((socket) => socket.destroy());
});
