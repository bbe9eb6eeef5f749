import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';
import { bareSessionFor, hasStatus, hostFor, idleCell, MiB, noYield, sessionFor, sleepForever, texts, UUID }
  from './support.mjs';

test('a session opens with its features, and truncates only if asked', async (t) => {
  const host = await hostFor(t);
  for (const truncation of [undefined, 'client', 'server']) {
    const { session_id, ...features } = (await host.openSession({ truncation })).opened;
    assert.match(session_id, UUID);
    assert.deepEqual(features, { supports_catalog_revision: 1, supports_tool_catalog_signature: 1,
      ...truncation === 'server' && { output_truncation: 2 } });
  }
});

test('an unknown truncation mode and a pending limit of 0 are invalid', async (t) => {
  const host = await hostFor(t);
  await hasStatus(3, host.rpc('OpenSession', { output_truncation: 3 }));
  await hasStatus(3, host.rpc('OpenSession', { max_pending_delegate_calls: 0 }));
});

test('every method tells a malformed session id from an unknown one', async (t) => {
  const host = await hostFor(t);
  for (const method of ['CloseSession', 'SubscribeToToolCalls', 'CompleteToolCall', 'AcknowledgeNotification', 'Execute',
    'Wait', 'YieldObservation', 'CancelWait', 'Terminate']) {
    for (const session_id of ['', 'x'.repeat(36), randomUUID() + '0']) await hasStatus(3, host.rpc(method, { session_id }));
    await hasStatus(5, host.rpc(method, { session_id: randomUUID() }));
  }
});

test('sessions have their own stores and cell ids', async (t) => {
  const { host, session } = await sessionFor(t);
  await session.execute('store("k", 1)', noYield);
  const result = await (await host.openSession()).execute('text(typeof load("k"))', noYield);
  assert.deepEqual([result.cellId, ...texts(result)], ['1', 'undefined']);
});

for (const [how, close] of Object.entries({
  CloseSession: ({ rpc }) => rpc('CloseSession'),
  'a reset of its stream': ({ lease }) => lease.cancel(),
})) {
  test(`${how} cancels waits and ends the other streams quietly`, async (t) => {
    const session = await bareSessionFor(t);
    const calls = await session.subscribe();
    const { cell_id } = await session.execute(sleepForever, { yield_time_ms: 0 });
    const wait = hasStatus(1, session.rpc('Wait', { cell_id, wait_id: 'w', yield_time_ms: noYield.yieldTimeMs }));
    const execution = session.execute(sleepForever);
    await session.host.metrics();

    await close(session);
    await wait;
    assert.equal(await execution, undefined);
    await calls.stream;
    assert.equal(session.events.all.length, 1);
    await hasStatus(5, session.rpc('CloseSession'));
  });
}

test('silent streams have heartbeats', async (t) => {
  const session = await bareSessionFor(t, { heartbeat_interval_s: 1 });
  const calls = await session.subscribe({ heartbeat_interval_s: 1 });
  for (let beat = 0; beat < 2; beat++) {
    assert.deepEqual(await session.events.next(), { heartbeat: {} });
    assert.deepEqual(await calls.next(), { session_id: session.session_id, heartbeat: {} });
  }
});

test('max_yield_time_ms caps every yield time', async (t) => {
  const { session } = await sessionFor(t, { maxYieldTimeMs: 1 });
  const { status, cellId } = await session.execute(sleepForever, noYield);
  assert.equal(status, 'yielded');
  assert.equal((await session.wait(cellId, { yieldTimeMs: 2n ** 64n - 1n })).status, 'yielded');
});

test('max_heap_size_bytes is the memory limit, within what a cell can have', async (t) => {
  const host = await hostFor(t);
  const hog = 'const rows = []; for (;;) rows.push({ n: Math.random() });';
  for (const [maxHeapBytes, limit] of [[32 * MiB, / 32 MiB/], [0, / 8 MiB/]]) {
    assert.match((await (await host.openSession({ maxHeapBytes })).execute(hog, noYield)).error, limit);
  }
  const roomy = await host.openSession({ maxHeapBytes: 2n ** 64n - 1n });
  assert.deepEqual(texts(await roomy.execute('text(1)', noYield)), ['1']);
});

test('a cell past the limit is refused until one is closed', async (t) => {
  const { session } = await sessionFor(t, { args: ['--live-cells', '1'] });
  const cellId = await idleCell(session);
  await hasStatus(8, session.execute('text(1)'));
  await session.terminate(cellId);
  assert.equal((await session.execute('text(1)', noYield)).status, 'completed');
});
