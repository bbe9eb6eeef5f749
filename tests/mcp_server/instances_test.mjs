// What a server needs behind a load balancer: its health route, its name, and its drain.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { describe, test } from 'node:test';
import {
  assertFails, connect, exchange, key, LEGACY, MODERN, printed, program, serverFor, sleepForGood, statusOf, until,
} from './support.mjs';

const start = (t, ...args) => serverFor(t, { transport: 'http', args });
const patiently = ['--drain-seconds', '3600'];
const health = (server, options) => exchange(new URL('/health', server.url), { method: 'GET', ...options });
const reasonOf = ({ status, messages }) => `${status} ${messages[0].error.message}`;

async function clientOf(server, version, capabilities) {
  return Object.assign(await connect(server, { version, capabilities }), { mirrorsSession: version === MODERN });
}

/** The HTTP response to a call. */
function post(client, name, args, more) {
  const _meta = client.modern ? { [key('protocolVersion')]: MODERN, [key('clientCapabilities')]: {} } : {};
  return client.send({ id: 'raw', method: 'tools/call', params: { name, arguments: args, _meta, ...more } });
}

async function drain(server) {
  server.child.kill('SIGTERM');
  await until(async () => (await health(server)).status === 503);
}

test('the health route needs neither the token nor an allowed Host', async (t) => {
  const server = await serverFor(t, { transport: 'http', env: { TOOLCELL_MCP_TOKEN: 'sesame' } });
  const { status, messages } = await health(server, { headers: { host: 'probe' } });
  assert.deepEqual([status, messages], [200, [{ status: 'ok' }]]);
  assert.equal((await health(server, { method: 'HEAD' })).status, 200);
  assert.equal((await exchange(server.url, { body: {} })).status, 401);
});

test('a name that a handle cannot start with is refused', () => {
  const { status, stderr } = spawnSync(program, ['mcp', '--http', '0', '--instance', 'a.b'], { encoding: 'utf8' });
  assert.equal(status, 2);
  assert.match(stderr, /--instance takes/);
});

test('only a named instance has clients repeat the handle in a header', async (t) => {
  const marks = [];
  for (const server of [await start(t), await start(t, '--instance', 'a')]) {
    const { result } = await (await clientOf(server, MODERN)).request('tools/list');
    marks.push(result.tools.slice(0, 2).map((tool) => tool.inputSchema.properties.session['x-mcp-header']));
  }
  assert.deepEqual(marks, [[undefined, undefined], ['Session', 'Session']]);
});

test('a request that reaches the wrong instance is told which has its session', async (t) => {
  const [a, b] = [await start(t, '--instance', 'a'), await start(t, '--instance', 'b')];
  const wrong = /belongs to the instance a, and the request reached b/;

  const legacy = await clientOf(a, LEGACY);
  await legacy.exec('');
  for (const handle of [legacy.session, legacy.headers['mcp-session-id']]) assert.match(handle, /^a\.[0-9a-f]{32}$/);
  legacy.server = b;
  const refusal = reasonOf(await post(legacy, 'exec', { code: '' }));
  assert.match(refusal, /^404 /);
  assert.match(refusal, wrong);

  const modern = await clientOf(b, MODERN);
  assertFails(await modern.call('exec', { code: '', session: legacy.session }), wrong);
  assertFails(await modern.call('exec', { code: '', session: 'b.0' }), /unknown or has expired/);
  assert.match(reasonOf(await post(modern, 'exec', { code: '' }, { requestState: 'a.0' })), wrong);
});

test('on a named instance, a question waits until the client has a handle to be routed by', async (t) => {
  const client = await clientOf(await start(t, '--instance', 'a'), MODERN, { elicitation: {} });
  const answer = t.mock.fn(() => ({ action: 'accept' }));
  const code = 'text(await tools.refund({ n: 1 }))';
  const first = await client.exec(code, { answer });
  assert.deepEqual([statusOf(first), answer.mock.callCount()], ['yielded', 0]);
  assert.deepEqual(printed(await client.wait(first, {}, { answer })), ['{"n":1}\n']);
  assert.deepEqual(printed(await client.exec(code, { answer })), ['{"n":1}\n']);
});

for (const version of [LEGACY, MODERN]) {
  describe(`draining, for ${version}`, () => {
    test('an open call gets its result, and new work is refused', async (t) => {
      const server = await start(t, ...patiently);
      const client = await connect(server, { version });
      const open = client.exec('await tools.gate({}); text("done")');
      await server.atGate();
      await drain(server);

      assert.deepEqual((await health(server)).messages, [{ status: 'draining' }]);
      const refusal = new RegExp(`^${version === MODERN ? 503 : 404} the server is shutting down`);
      assert.match(reasonOf(await post(client, 'exec', { code: 'text(1)' })), refusal);
      const hello = { jsonrpc: '2.0', id: 1, method: 'initialize', params: { protocolVersion: LEGACY } };
      const { status, headers } = await exchange(server.url, { body: hello });
      assert.deepEqual([status, headers['toolcell-draining']], [503, 'true']);
      server.openGate();
      assert.deepEqual(printed(await open), ['done']);
      assert.equal(await server.exited, 143);
    });

    test('a script that has yielded is approved, and its result is collected', async (t) => {
      const server = await start(t, ...patiently);
      const client = await connect(server, { version, capabilities: { elicitation: {} } });
      const started = await client.exec('yield_control(); await tools.gate({}); text(await tools.refund({ n: 1 }))');
      await drain(server);
      server.openGate();
      assert.deepEqual(printed(await client.wait(started, {}, { answer: () => ({ action: 'accept' }) })), ['{"n":1}\n']);
      assert.equal(await server.exited, 143);
    });

    test('the result of a script that has ended is kept for its wait', async (t) => {
      const server = await start(t, ...patiently);
      const client = await connect(server, { version });
      const started = await client.exec('yield_control(); await tools.gate({}); store("done", true); text("done")');
      server.openGate();
      await until(async () => printed(await client.exec('text(load("done"))'))[0] === 'true');
      await drain(server);
      assert.deepEqual(printed(await client.wait(started)), ['done']);
      assert.equal(await server.exited, 143);
    });

    test('a script that its client has terminated is not waited for', async (t) => {
      const server = await start(t, ...patiently);
      const client = await connect(server, { version });
      const started = await client.exec(`yield_control(); ${sleepForGood}`);
      await drain(server);
      assert.equal(statusOf(await client.wait(started, { terminate: true })), 'terminated');
      assert.equal(await server.exited, 143);
    });

    for (const [signal, args, status] of [['SIGTERM', ['--drain-seconds', '0.1'], 143], ['SIGINT', patiently, 130]]) {
      test(`a script that outlasts the time that ${signal} gives is ended, with a message`, async (t) => {
        const server = await start(t, ...args);
        const open = (await connect(server, { version })).exec(`tools.gate({}); ${sleepForGood}`);
        const isGone = await server.atGate();
        server.child.kill(signal);
        const result = await open;
        assert.equal(statusOf(result), 'terminated');
        assert.match(result.content.at(-1).text, /The server has shut down/);
        assert.equal(await server.exited, status);
        await until(isGone);
      });
    }
  });
}
