import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';
import { bareSessionFor, hasStatus, idleCell, noYield, sessionFor, sleepForever, texts, UUID } from './support.mjs';

test('Execute sends started, then the outcome with each kind of item', async (t) => {
  const { rpc } = await bareSessionFor(t);
  const [image_url, audio_url] = ['data:image/png;base64,AAAA', 'data:audio/mpeg;base64,AAAA'];
  const source = `text("a"); image("${image_url}", "low"); audio("${audio_url}")`;
  const seen = [];
  await rpc('Execute', { execution_id: 'e', tool_call_id: 'c', source }, (event) => seen.push(event));
  const { code_mode_host_duration_ns } = seen[1].outcome;
  assert.ok(code_mode_host_duration_ns > 0);
  const content_items = [{ text: { text: 'a' } }, { image: { image_url, detail: 2 } }, { audio: { audio_url } }];
  assert.deepEqual(seen, [{ started: { execution_id: 'e', cell_id: '1' } },
    { outcome: { cell_id: '1', content_items, completed: {}, code_mode_host_duration_ns } }]);
});

test('an empty error is still a failure', async (t) => {
  const { execute } = await bareSessionFor(t);
  assert.deepEqual((await execute('throw ""')).completed, { error_text: '' });
});

test('a cell that is not there is missing, with the notes last', async (t) => {
  const { session } = await sessionFor(t);
  for (const { missing, error, items } of [await session.wait('7'), await session.terminate('7')]) {
    assert.deepEqual({ missing, error }, { missing: true, error: 'exec cell 7 not found' });
    assert.match(items.at(-1).text, /^\[toolcell\]/);
  }
});

test('identifiers have 1 to 256 bytes, and are used once', async (t) => {
  const { session, host } = await sessionFor(t);
  for (const id of ['', 'x'.repeat(257)]) {
    for (const request of [() => session.execute('', { executionId: id }), () => session.execute('', { callId: id }),
      () => session.wait(id), () => session.wait('1', { waitId: id }), () => session.terminate(id),
      () => session.cancelWait(id), () => session.yieldObservation({ waitId: id }),
      () => session.yieldObservation({ executionId: id })]) await hasStatus(3, request());
  }
  await hasStatus(3, host.rpc('YieldObservation', { session_id: session.id }));
  const id = 'x'.repeat(256);
  await session.execute('', { executionId: id, callId: id });
  await session.wait(id, { waitId: id });
  await hasStatus(6, session.execute('', { executionId: id }));
  await hasStatus(6, session.wait('1', { waitId: id }));
});

test('a cell has one observer, who shares the answer to Terminate', async (t) => {
  const { session } = await sessionFor(t);
  const cellId = await idleCell(session);
  const wait = session.wait(cellId, noYield);
  await assert.rejects(session.wait(cellId), { code: 9, message: 'exec cell 1 already has an active observer' });
  assert.equal((await session.terminate(cellId)).status, 'terminated');
  assert.equal((await wait).status, 'terminated');
});

test('CancelWait and a reset each free the cell and keep its output', async (t) => {
  const { host, session } = await sessionFor(t);
  const call = Promise.withResolvers();
  const tools = [{ name: 'never', handler: () => new Promise(call.resolve) }];
  const { cellId } = await session.execute('yield_control(); text("kept"); await tools.never()', { tools, ...noYield });
  await call.promise;

  const cancelled = hasStatus(1, session.wait(cellId, { waitId: 'a', ...noYield }));
  await host.metrics();
  await session.cancelWait('a');
  await cancelled;
  const reset = host.rpc('Wait', { session_id: session.id, cell_id: cellId, wait_id: 'b', yield_time_ms: noYield.yieldTimeMs });
  await host.metrics();
  reset.cancel();
  await assert.rejects(reset);
  assert.deepEqual(texts(await session.wait(cellId, { yieldTimeMs: 0 })), ['kept']);
});

test('a reset of Execute terminates the cell', async (t) => {
  const { rpc, events } = await bareSessionFor(t);
  const request = { execution_id: 'e', tool_call_id: 'c', source: sleepForever, yield_time_ms: noYield.yieldTimeMs };
  const execution = rpc('Execute', request, () => execution.cancel());
  await assert.rejects(execution);
  assert.deepEqual(await events.next(), { cell_closed: { execution_id: 'e', cell_id: '1' } });
});

test('YieldObservation ends the request that it names, and no other', async (t) => {
  const { host, session } = await sessionFor(t);
  const execution = session.execute(sleepForever, { executionId: 'e', ...noYield });
  await host.metrics();
  await session.yieldObservation({ executionId: 'e' });
  const { status, cellId } = await execution;
  assert.equal(status, 'yielded');

  const wait = session.wait(cellId, { waitId: 'w', ...noYield });
  await host.metrics();
  await session.yieldObservation({ executionId: 'e' });
  await hasStatus(9, session.wait(cellId, { yieldTimeMs: 0 }));
  await session.yieldObservation({ waitId: 'w' });
  assert.equal((await wait).status, 'yielded');
});

test('a yield or a cancellation that comes first is applied on arrival', async (t) => {
  const { session } = await sessionFor(t);
  await session.yieldObservation({ executionId: 'e' });
  await session.yieldObservation({ waitId: 'y' });
  await session.cancelWait('c');
  const { status, cellId } = await session.execute(sleepForever, { executionId: 'e', ...noYield });
  assert.equal(status, 'yielded');
  assert.equal((await session.wait(cellId, { waitId: 'y', ...noYield })).status, 'yielded');
  await hasStatus(1, session.wait(cellId, { waitId: 'c', ...noYield }));
});

test('only the latest 4096 early cancellations are kept', async (t) => {
  const { session } = await sessionFor(t);
  await session.cancelWait('forgotten');
  await session.cancelWait('kept');
  await Promise.all(Array.from({ length: 4095 }, (_, n) => session.cancelWait(`w${n}`)));
  await hasStatus(1, session.wait('1', { waitId: 'kept' }));
  assert.ok((await session.wait('1', { waitId: 'forgotten' })).missing);
});

test('notifications come in order, before cell_closed', async (t) => {
  const { execute, events, rpc } = await bareSessionFor(t);
  await execute('notify("one"); notify("two")', { execution_id: 'e', tool_call_id: 'c' });
  const ids = new Set();
  for (const text of ['one', 'two']) {
    const { notification_id, ...rest } = (await events.next()).notification;
    assert.match(notification_id, UUID);
    assert.deepEqual(rest, { execution_id: 'e', cell_id: '1', call_id: 'c', text });
    ids.add(notification_id);
  }
  assert.equal(ids.size, 2);
  assert.ok((await events.next()).cell_closed);
  await rpc('AcknowledgeNotification', { notification_id: randomUUID() });
  await hasStatus(3, rpc('AcknowledgeNotification', { notification_id: 'x' }));
});

test('the budget and the error item are applied only where the host truncates', async (t) => {
  const { host, session } = await sessionFor(t, { truncation: 'server' });
  const long = 'text("x".repeat(50000))';
  assert.match(texts(await session.execute(long, { maxOutputTokens: 5, ...noYield }))[0], /…12495 tokens truncated…/);
  assert.match(texts(await session.execute(long, noYield))[0], /…2500 tokens truncated…/);
  const failure = await session.execute('throw "boom"', noYield);
  assert.deepEqual([failure.error, ...texts(failure)], ['boom', 'Script error:\nboom']);

  const raw = await host.openSession();
  assert.deepEqual(texts(await raw.execute(`${long}; throw "boom"`, { maxOutputTokens: 5, ...noYield })), ['x'.repeat(50000)]);
});

test('an outcome over 64 MiB is out of range, and its cell is closed', async (t) => {
  const { session, events } = await sessionFor(t, { args: ['--output-mib', '80'] });
  await hasStatus(11, session.execute('for (let i = 0; i < 65; i++) text("x".repeat(2 ** 20))', noYield));
  assert.ok((await events.next()).cell_closed);
});
