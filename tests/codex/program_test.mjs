import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { startHost } from '../interop/codex/client.mjs';
import { hasStatus, idleCell, MiB, noYield, program, sessionFor, texts } from './support.mjs';

const run = (args, env) => spawnSync(program, args, { encoding: 'utf8', env });

for (const args of [[], ['--listen', 'grpc+stdio://'], ['--listen', 'stdio://'], ['--listen', 'stdio'],
  ['--otel-trace-listen', 'ignored', '--otel-trace-exporter', 'ignored']]) {
  test(`serves stdio, and exits with 0 though a cell is running: [${args}]`, async (t) => {
    const { host, session } = await sessionFor(t, { args });
    await idleCell(session);
    host.connection.destroy();
    host.child.stdin.destroy();
    assert.deepEqual(await host.exited, { code: 0, signal: null });
  });
}

/** Starts a host on a free port, and gives its URL. */
async function listeningHostFor(t) {
  const child = spawn(program, ['--listen', 'grpc://127.0.0.1:0'], { stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => child.kill());
  const line = String(await once(child.stdout, 'data'));
  assert.match(line, /^http:\/\/127\.0\.0\.1:\d+\n$/);
  return line.trim();
}

test('the connection after 512 is closed, until another has gone', async (t) => {
  const { hostname, port } = new URL(await listeningHostFor(t));
  const sockets = [];
  t.after(() => sockets.forEach((socket) => socket.destroy()));
  const isServed = () => new Promise((resolve) => {
    sockets.push(connect(port, hostname).on('data', () => resolve(true)).on('close', () => resolve(false)));
  });
  while (sockets.length < 512) assert.ok(await isServed());
  assert.ok(!await isServed());
  sockets[0].destroy();
  while (!await isServed());
});

test('serves many clients on TCP, and closes the sessions of one that leaves', async (t) => {
  const url = await listeningHostFor(t);
  const [leaving, staying] = [await startHost(url), await startHost(url)];
  t.after(() => staying.close());

  const session = await leaving.openSession();
  const cell_id = await idleCell(session);
  const wait = staying.rpc('Wait', { session_id: session.id, cell_id, wait_id: 'w', yield_time_ms: noYield.yieldTimeMs });
  await staying.metrics();
  await leaving.close();
  await hasStatus(1, wait);
  assert.deepEqual(texts(await (await staying.openSession()).execute('text(1)', noYield)), ['1']);
});

test('an address other than loopback needs a flag', async (t) => {
  // The port is taken, so that the host can get as far as binding but never serves the network.
  const holder = createServer().listen(0, '127.0.0.1');
  await once(holder, 'listening');
  t.after(() => holder.close());
  const args = ['--listen', `grpc://0.0.0.0:${holder.address().port}`];
  const [refused, allowed] = [run(args), run([...args, '--allow-unauthenticated-remote'])];
  assert.deepEqual([refused.status, allowed.status], [2, 1]);
  assert.match(refused.stderr, /--allow-unauthenticated-remote/);
  assert.match(allowed.stderr, /Address already in use/);
});

test('refuses a malformed address', () => {
  for (const url of ['', 'ws://127.0.0.1:0', 'grpc://', 'grpc://127.0.0.1', 'grpc://127.0.0.1:', 'grpc://localhost:0',
    'grpc://127.0.0.1:65536', 'grpc://127.0.0.1:0x']) {
    const { status, stderr } = run(['--listen', url]);
    assert.equal(status, 2, url);
    assert.match(stderr, /--listen/);
  }
});

test('refuses a bad limit, whether in a flag or a variable', () => {
  for (const { status, stderr } of [run(['--memory-mib', '1']), run([], { TOOLCELL_MEMORY_MIB: 'lots' })]) {
    assert.equal(status, 2);
    assert.match(stderr, /--memory-mib \(TOOLCELL_MEMORY_MIB\).* from 8 to 4000/);
  }
  for (const value of ['-1', '1.5', 'nan', '1x']) assert.equal(run(['--calls', value]).status, 2, value);
});

test('takes settings from variables, and lets flags win', async (t) => {
  const env = { TOOLCELL_CPU_SECONDS: '0.5', TOOLCELL_LOCALE: 'de-DE', TOOLCELL_TIME_ZONE: 'Europe/Oslo' };
  const { session } = await sessionFor(t, { env, args: ['--time-zone', 'Asia/Tokyo'] });
  assert.deepEqual(texts(await session.execute('text(new Date(0).getHours()); text(1.5.toLocaleString())', noYield)),
    ['9', '1,5']);
  assert.match((await session.execute('for (;;);', noYield)).error, /500 ms/);
});

test('started through a link, it uses the worker beside its real path', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'toolcell-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const [real, link] = [join(folder, 'real'), join(folder, 'codex-code-mode-host')];
  mkdirSync(real);
  copyFileSync(program, join(real, 'host'));
  symlinkSync(join(real, 'host'), link);
  // The worker where it was built would be found too, so this one leaves a mark.
  const worker = `#!/bin/sh\n: >"$0.used"\nexec "${join(dirname(program), 'toolcell-worker')}" "$@"\n`;
  writeFileSync(join(real, 'toolcell-worker'), worker, { mode: 0o755 });

  const host = await startHost(link);
  t.after(() => host.close());
  assert.deepEqual(texts(await (await host.openSession()).execute('text(1)', noYield)), ['1']);
  assert.ok(existsSync(join(real, 'toolcell-worker.used')));
});

test('reports its own process', async (t) => {
  const started = Date.now() / 1000;
  const { host } = await sessionFor(t);
  const metrics = await host.metrics();
  assert.equal(metrics.process_id, host.pid);
  assert.ok(metrics.process_start_time_seconds > started - 1 && metrics.process_start_time_seconds < Date.now() / 1000 + 1);
  assert.ok(metrics.cpu_seconds_total > 0);
  assert.ok(metrics.resident_memory_bytes > MiB);
});
