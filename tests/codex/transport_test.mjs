import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { decode, encode, frame, unframer } from '../interop/codex/client.mjs';
import { hasStatus, hostFor, idleCell, MiB, noYield, program, refusalOf, sessionFor, streamTo, texts, unreadStream }
  from './support.mjs';

function prefix(size, compressed = 0) {
  const bytes = Buffer.from([compressed, 0, 0, 0, 0]);
  bytes.writeUInt32BE(size, 1);
  return bytes;
}

test('an unknown method is unimplemented', async (t) => {
  assert.equal(await refusalOf(streamTo(await hostFor(t), 'Dance').end(prefix(0))), 12);
});

test('a request that is badly framed fails alone', async (t) => {
  const host = await hostFor(t);
  for (const [bytes, code] of [[Buffer.alloc(0), 13], [prefix(3), 13], [Buffer.alloc(10), 13],
    [frame(Buffer.from([0xff])), 13], [prefix(0, 1), 12], [prefix(64 * MiB + 1), 11]]) {
    assert.equal(await refusalOf(streamTo(host, 'OpenSession').end(bytes)), code);
  }
  await host.openSession();
});

test('a request may come byte by byte, with fields that are unknown', async (t) => {
  const stream = streamTo(await hostFor(t), 'OpenSession');
  for (const byte of frame(Buffer.from([15 << 3, 1, 2 << 3, 2]))) await promisify(stream.write).call(stream, Buffer.of(byte));
  const body = await new Promise((resolve) => stream.end().on('data', unframer(resolve)));
  assert.equal(decode('SessionEvent', body).opened.output_truncation, 2);
});

test('a status keeps any text', async (t) => {
  const { session } = await sessionFor(t);
  const executionId = '100% é\n';
  await session.execute('', { executionId });
  await assert.rejects(session.execute('', { executionId }), (error) => error.message.includes(executionId));
});

test('a client that does not speak HTTP/2 is dropped', () => {
  assert.equal(spawnSync(program, { input: 'GET / HTTP/1.1\r\nHost: here\r\n\r\n' }).status, 0);
});

test('a ping is answered while a script spins', async (t) => {
  const { host, session } = await sessionFor(t);
  const { cellId } = await session.execute('yield_control(); for (;;);', noYield);
  await promisify(host.connection.ping).call(host.connection);
  assert.equal((await session.terminate(cellId)).status, 'terminated');
});

test('large values cross both ways', async (t) => {
  const { session } = await sessionFor(t);
  const tools = [{ name: 'echo', handler: (input) => input }];
  const result = await session.execute('text((await tools.echo({ s: "abc".repeat(7e6) })).s)', { tools, ...noYield });
  assert.ok(texts(result)[0] === 'abc'.repeat(7e6));
});

test('the request after 8192 is refused, and all may be reset at once', async (t) => {
  const host = await hostFor(t);
  const open = Array.from({ length: 8191 }, () => streamTo(host, 'Execute'));
  await host.metrics();
  open.push(streamTo(host, 'Execute'));
  await hasStatus(8, host.metrics());
  await Promise.all(open.map((stream) => once(stream.destroy(), 'close')));
  await host.metrics();
});

test('only 1 GiB of requests may be arriving', async (t) => {
  const host = await hostFor(t);
  const announce = async () => {
    const stream = streamTo(host, 'Execute');
    await promisify(stream.write).call(stream, prefix(64 * MiB));
    return stream;
  };
  const open = [];
  while (open.length < 16) open.push(await announce());
  await hasStatus(8, host.rpc('OpenSession', { output_truncation: 1 }));
  await once(open[0].destroy(), 'close');
  await host.openSession({ truncation: 'client' });
});

test('a client that leaves outcomes unread is refused more, until it lets them go', async (t) => {
  const { host, session, events } = await sessionFor(t);
  const cellId = await idleCell(session);
  // Of each outcome, the client's window takes 16 MiB. So 17 just fit in the host's 256 MiB, and 18 do not.
  const source = 'text("x".repeat(31 * 2 ** 20))';
  const unread = [];
  for (let attempt = 0; unread.length < 18; attempt++) {
    const request = { session_id: session.id, execution_id: `e${attempt}`, tool_call_id: 'c', source,
      yield_time_ms: noYield.yieldTimeMs };
    const stream = unreadStream(host, 'Execute', request);
    // The last outcome's 16 MiB may still be on their way.
    if (await refusalOf(stream) === 8) {
      assert.ok(attempt < 1000, 'the host stays full');
      await sleep(50);
      continue;
    }
    unread.push(stream);
    assert.ok((await events.next()).cell_closed);
  }
  await hasStatus(8, session.execute('text(1)'));
  await hasStatus(8, session.wait(cellId));
  await Promise.all(unread.map((stream) => once(stream.destroy(), 'close')));
  assert.deepEqual(texts(await session.execute('text(1)', noYield)), ['1']);
});

test('notifications that are left unread give the script an error', async (t) => {
  const host = await hostFor(t);
  const lease = unreadStream(host, 'OpenSession', {});
  await once(lease, 'readable');
  const { session_id } = decode('SessionEvent', lease.read().subarray(5)).opened;
  const execute = async (execution_id, source) => (await host.rpc('Execute',
    { session_id, execution_id, tool_call_id: 'c', source, yield_time_ms: noYield.yieldTimeMs })).outcome;
  assert.match((await execute('loud', 'for (;;) notify("x".repeat(1e5))')).completed.error_text, /notification_bytes/);
  assert.deepEqual((await execute('quiet', 'notify("x".repeat(1e5))')).completed, {});
});

test('a request of another content type gets the status 415', async (t) => {
  const host = await hostFor(t);
  for (const [type, status] of [['text/plain', 415], [undefined, 415], ['application/grpc+proto', 200]]) {
    const [headers] = await once(streamTo(host, 'GetProcessMetrics', { 'content-type': type }).end(prefix(0)), 'response');
    assert.equal(headers[':status'], status, type);
  }
});

test('a call ends at its grpc-timeout, as if it had been cancelled', async (t) => {
  const { host, session } = await sessionFor(t);
  const cell_id = await idleCell(session);
  const wait = (wait_id, timeout, yield_time_ms) => streamTo(host, 'Wait', { 'grpc-timeout': timeout })
    .end(frame(encode('WaitRequest', { session_id: session.opened.session_id, cell_id, wait_id, yield_time_ms })));
  assert.equal(await refusalOf(wait('first', '20m', noYield.yieldTimeMs)), 4);
  const [trailers] = await once(wait('second', '99999999H', 30).resume(), 'trailers');
  assert.equal(trailers['grpc-status'], '0');
});

test('on SIGTERM the host says GOAWAY, and ends its calls as unavailable', async (t) => {
  const { host, session } = await sessionFor(t);
  const told = once(host.connection, 'goaway');
  const ended = hasStatus(14, session.lease);
  host.child.kill('SIGTERM');
  assert.equal((await told)[0], 0);
  await ended;
  assert.equal((await host.exited).signal, 'SIGTERM');
});
