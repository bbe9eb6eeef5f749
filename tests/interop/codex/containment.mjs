// Runs each line of a file as a runaway cell beside an innocent one, on a fresh host with a 128 MiB heap limit.
// Contained: the cell ends within 1 s of being told to (after 3 s), the host's processes stay under 768 MiB,
// the innocent cell finishes, and a new cell runs. A host that passes 3 GiB is killed.
// usage: node containment.mjs 'HOST COMMAND' SCRIPTS.txt
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { treeKiB } from './process-memory.mjs';
import { startHost } from './client.mjs';

const within = (ms, what, promise) => Promise.race([promise, sleep(ms, null, { ref: false }).then(() => { throw new Error(what); })]);

async function contain(host, source) {
  const other = await host.openSession(), session = await host.openSession({ maxHeapBytes: 128 << 20 });
  let open;
  const gate = new Promise(resolve => { open = resolve; });
  const tools = [{ name: 'gate', handler: () => gate }];
  const innocent = await other.execute('yield_control(); text(await tools.gate({}))', { tools });
  let result = await within(5000, 'no answer to exec', session.execute(source, { tools, yieldTimeMs: 3000 }));
  if (result.status === 'yielded') result = await within(1000, 'did not stop', session.terminate(result.cellId));
  open('fine');
  const finished = await within(2000, 'innocent cell hangs', other.wait(innocent.cellId));
  if (finished.items[0]?.text !== 'fine') throw new Error('innocent cell lost');
  const next = await within(2000, 'next cell hangs', session.execute('text(6 * 7)'));
  if (next.items[0]?.text !== '42') throw new Error('next cell failed');
  return result.status;
}

const [program, ...args] = process.argv[2].split(' ');
let passed = 0, failed = 0;
for (const source of readFileSync(process.argv[3], 'utf8').split('\n').filter(Boolean)) {
  const host = await startHost(program, { args, stderr: 'ignore' });
  let peakMiB = 0, verdict, ok = false;
  const watch = setInterval(() => {
    peakMiB = Math.max(peakMiB, treeKiB(host.pid) >> 10);
    if (peakMiB > 3072) host.child.kill('SIGKILL');
  }, 50);
  try { verdict = await contain(host, source); ok = peakMiB < 768; } catch (error) {
    await sleep(100);
    verdict = peakMiB > 3072 ? 'unbounded memory' : host.child.signalCode ? `host died of ${host.child.signalCode}` : error.message;
  }
  clearInterval(watch);
  await host.close();
  if (ok) passed++; else failed++;
  console.log(ok ? 'ok  ' : 'FAIL', verdict.slice(0, 28).padEnd(28), `${peakMiB} MiB`.padStart(9), source.slice(0, 70));
}
console.log(`${passed} passed, ${failed} failed`);
process.exit(failed ? 1 : 0);
