// Fills a host with cells that wait for a call, checks that one too many is refused, and answers them all in reverse.
// It also prints what a new cell costs with few and with many parked.
// usage: node parked.mjs HOST_PROGRAM
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startHost } from './client.mjs';

const LIVE_CELLS = 2048;
const host = await startHost(process.argv[2]);
const session = await host.openSession({ maxPendingCalls: 4096 });
const parked = [];

async function parkUpTo(count) {
  while (parked.length < count) {
    const arrival = Promise.withResolvers(), answer = Promise.withResolvers();
    const tools = [{ name: 'ask', handler: ({ n }) => { arrival.resolve(n); return answer.promise; } }];
    const source = `const n = ${parked.length}; yield_control(); text(n + ":" + await tools.ask({ n }))`;
    const { status, cellId } = await session.execute(source, { tools, yieldTimeMs: 600_000 });
    assert.equal(status, 'yielded');
    assert.equal(await arrival.promise, parked.length);
    parked.push({ n: parked.length, cellId, answer });
  }
}

async function newCellMs() {
  const samples = [];
  for (let i = 0; i < 41; i++) {
    await sleep(20);
    const started = performance.now();
    assert.equal((await session.execute('text(1)')).status, 'completed');
    samples.push(performance.now() - started);
  }
  return samples.sort((a, b) => a - b)[20];
}

await parkUpTo(10);
const few = await newCellMs();
await parkUpTo(2000);
const many = await newCellMs();
console.log(`a new cell takes ${few.toFixed(2)} ms with 10 parked and ${many.toFixed(2)} ms with 2000:`,
  `ratio ${(many / few).toFixed(2)}, target 3`);

await parkUpTo(LIVE_CELLS);
await assert.rejects(session.execute('text(1)'), { code: 8 });

for (const { n, answer } of parked.toReversed()) answer.resolve(n * n);
await Promise.all(parked.map(async ({ n, cellId }) => {
  const { status, items } = await session.wait(cellId, { yieldTimeMs: 600_000 });
  assert.deepEqual({ status, items }, { status: 'completed', items: [{ type: 'text', text: `${n}:${n * n}` }] });
}));
console.log(`${parked.length} cells resumed with the right answers`);
await host.close();
