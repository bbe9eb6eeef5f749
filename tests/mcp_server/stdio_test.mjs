import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { clientFor, LEGACY, printed, program } from './support.mjs';

const ping = (id) => JSON.stringify({ jsonrpc: '2.0', id, method: 'ping' });

/** The responses to all of `input`, each as its id and its error code. */
function responsesTo(input, ...args) {
  const { stdout, stderr, status } = spawnSync(program, ['mcp', ...args], { input, encoding: 'utf8', maxBuffer: Infinity });
  assert.deepEqual([status, stderr], [0, '']);
  return stdout.split('\n').slice(0, -1).map((line) => JSON.parse(line)).map(({ id, error }) => [id, error?.code]);
}

test('a byte order mark, CRLF, blank lines and a missing last newline do no harm', () => {
  assert.deepEqual(responsesTo(`\uFEFF${ping(1)}\r\n\r\n\n${ping('two')}`), [[1, undefined], ['two', undefined]]);
});

test('a bad line gets an error, and the next is served', () => {
  const lines = ['{"jsonrpc":', '['.repeat(100_000), `[${ping(1)}]`, '7', ping(null), '{"id":5,"method":"ping"}', ping(6)];
  assert.deepEqual(responsesTo(lines.join('\n')),
    [[null, -32700], [null, -32700], [null, -32600], [null, -32600], [null, -32600], [5, -32600], [6, undefined]]);
});

test('a line is served up to the limit, and refused past it', () => {
  const lines = [ping(1).padEnd(2 ** 20), ping(2).padEnd(2 ** 20 + 1), ping(3).padStart(2 ** 22), ping(4)];
  assert.deepEqual(responsesTo(lines.join('\n'), '--message-mib', '1'),
    [[1, undefined], [null, -32600], [null, -32600], [4, undefined]]);
});

test('a client that asks for more than the backlog holds gets it all', () => {
  const initialize = { jsonrpc: '2.0', id: 0, method: 'initialize', params: { protocolVersion: LEGACY } };
  const lists = Array.from({ length: 4000 }, (_, n) => ({ jsonrpc: '2.0', id: n + 1, method: 'tools/list' }));
  const requests = [initialize, ...lists];
  assert.deepEqual(responsesTo(requests.map((each) => JSON.stringify(each)).join('\n')), requests.map(({ id }) => [id, undefined]));
});

test('a large script and a large result pass whole', async (t) => {
  const client = await clientFor(t, { version: LEGACY, args: ['--max-output-tokens', '10000000'] });
  const text = 'é'.repeat(500_000);
  assert.ok(printed(await client.exec(`text("${text}")`))[0] === text);
});

for (const [how, end, status] of [
  ['the end of input', ({ server }) => server.child.stdin.end(), 0],
  ['SIGTERM', ({ server }) => server.child.kill(), 143],
  ['a closed output', (client) => client.server.child.stdout.on('close', () => client.request('ping')).destroy(), 0],
]) {
  test(`${how} ends the server and what its scripts started`, async (t) => {
    const client = await clientFor(t, { version: LEGACY });
    client.exec('await tools.gate({})');
    const isGone = await client.server.atGate();
    end(client);
    assert.equal(await client.server.exited, status);
    assert.ok(isGone());
  });
}

test('bad configuration is told at the start, and not on standard output', () => {
  const { status, stdout, stderr } = spawnSync(program, ['mcp', '--workspace', program], { encoding: 'utf8' });
  assert.deepEqual([status, stdout], [2, '']);
  assert.match(stderr, /is not a folder/);
});
