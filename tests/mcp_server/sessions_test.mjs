import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, clientFor, connect, LEGACY, MODERN, PATIENT, printed, statusOf, until, untilExists } from './support.mjs';

const overHttp = (...args) => ({ version: MODERN, transport: 'http', args });
const handleOf = (result) => result._meta['toolcell/session'];
const run = (client, session, code) => client.call('exec', { code, session });
const recall = async (client, session) => printed(await run(client, session, 'text(load("k") ?? "nothing")'))[0];

test('over HTTP a script without a handle gets a session of its own, and is told the handle once', async (t) => {
  const client = await clientFor(t, overHttp());
  const first = await run(client, undefined, 'store("k", "mine")');
  assert.match(handleOf(first), /^[0-9a-f]{32}$/);
  assert.ok(first.content.at(-1).text.includes(handleOf(first)));
  for (const none of [undefined, null, '']) assert.equal(await recall(client, none), 'nothing');
  assert.equal(await recall(client, handleOf(first)), 'mine');
  assert.equal((await run(client, handleOf(first), '')).content.length, 1);
});

test('a handle works on any connection and in either era', async (t) => {
  const client = await clientFor(t, overHttp());
  const handle = handleOf(await client.exec('store("k", "mine")'));
  assert.equal(await recall(await connect(client.server, { version: LEGACY }), handle), 'mine');
});

test('a cell cannot be reached from another session, nor a session by a wrong handle', async (t) => {
  const client = await clientFor(t, overHttp());
  const started = await client.exec('yield_control(); await tools.gate({})');
  const other = handleOf(await run(client, 'new', 'throw 1'));
  assertFails(await client.wait(started, { session: other, terminate: true }), /not found/);
  assertFails(await client.wait(started, { session: undefined }), /session/);
  assertFails(await client.wait(started, { session: 'new' }), /unknown or has expired/);
  assertFails(await run(client, '0'.repeat(32), ''), /unknown or has expired/);
  assert.equal(statusOf(await client.wait(started, { yield_time_ms: 0 })), 'yielded');
});

test('on stdio scripts share a session unless they ask for a new one', async (t) => {
  const client = await clientFor(t, { version: MODERN });
  assert.equal(handleOf(await run(client, undefined, 'store("k", "shared")')), undefined);
  const apart = handleOf(await run(client, 'new', 'store("k", "apart")'));
  assert.deepEqual([await recall(client, undefined), await recall(client, apart)], ['shared', 'apart']);
});

test('an unused session expires with what it started, but not the default one or one in use', async (t) => {
  const client = await clientFor(t, { version: MODERN, args: ['--idle-seconds', '0.1'] });
  await run(client, undefined, 'store("k", "shared")');
  const busy = run(client, 'new', `// @exec: {"yield_time_ms": ${PATIENT}}\n${untilExists('done')}`);
  const idle = await run(client, 'new', `const call = tools.gate({}); ${untilExists('pid')} yield_control(); await call`);
  await until(await client.server.atGate());
  assertFails(await run(client, handleOf(idle), ''), /unknown or has expired/);
  await run(client, undefined, 'await tools.exec_command({ cmd: "touch done" })');
  assert.equal(statusOf(await busy), 'completed');
  assert.equal(await recall(client, undefined), 'shared');
});

test('kept results do not keep a session from making room, but one whose script failed goes last', async (t) => {
  const client = await clientFor(t, overHttp('--sessions', '2'));
  const failed = handleOf(await run(client, 'new', 'null.x'));
  const completed = handleOf(await run(client, 'new', 'text(1)'));
  await run(client, 'new', 'null.x');
  assertFails(await run(client, completed, ''), /unknown or has expired/);
  assert.deepEqual(printed(await run(client, 'new', 'text(2)')), ['2']);
  assertFails(await run(client, failed, ''), /unknown or has expired/);
});

test('at the limit a session that holds nothing makes room, and one that holds something stays', async (t) => {
  const client = await clientFor(t, overHttp('--sessions', '3'));
  const stored = handleOf(await run(client, 'new', 'store("k", "kept")'));
  const yielded = await run(client, 'new', 'yield_control(); text("result")');
  const blank = handleOf(await run(client, 'new', 'text(1)'));
  await run(client, 'new', 'await tools.exec_command({ cmd: "echo session_id", yield_time_ms: 30000 })');
  await run(client, 'new', 'await tools.exec_command({ cmd: "sleep 600", yield_time_ms: 0 })');
  assertFails(await run(client, blank, ''), /unknown or has expired/);
  assertFails(await run(client, 'new', ''), /limit of 3 sessions \(--sessions\)/);
  assert.equal(await recall(client, stored), 'kept');
  assert.deepEqual(printed(await client.wait(yielded, { session: handleOf(yielded) })), ['result']);
});
