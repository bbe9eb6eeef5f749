// Measures hosts that speak the code-mode protocol with one client, in alternating rounds.
// usage: node compare-hosts.mjs [--json] [--rounds N] [--only a,b] 'HOST COMMAND'...
// With two hosts, ours and the reference, there follow first / second and our target for that. Lower is better.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { treeKiB } from '../interop/codex/process-memory.mjs';
import { startHost } from '../interop/codex/client.mjs';

const TARGETS = {
  cell_ms: 0.5, cell_500_tools_ms: 0.6, saturated_ms_per_cell: 0.7, serial_call_ms: 0.8, fan_out_200_ms: 0.9,
  result_8mb_ms: 0.3, compute_ms: 1, parked_kib: 0.8, cold_start_ms: 1.8,
};

const median = values => values.toSorted((a, b) => a - b)[values.length >> 1];
const echo = [{ name: 'echo', handler: input => input }];

async function run(session, source, expected, options = {}) {
  const started = performance.now();
  const result = await session.execute(source, { yieldTimeMs: 120000, ...options });
  const elapsed = performance.now() - started;
  if (result.status !== 'completed' || result.items[0]?.text !== expected)
    throw new Error(`expected ${expected}, got ${JSON.stringify(result).slice(0, 300)}`);
  return elapsed;
}

async function repeat(times, step) {
  const samples = [];
  for (let i = 0; i < times; i++) samples.push(await step(i));
  return median(samples);
}

const WORKLOADS = {
  // One cell every 20 ms, as when a model writes them.
  cell_ms: session => repeat(60, async i => { await sleep(20); return run(session, `text(${i} + 1)`, `${i + 1}`, { tools: echo }); }),
  cell_500_tools_ms(session) {
    const tools = Array.from({ length: 500 }, (_, i) => ({ name: `tool_${i}`, description: `Looks up record kind ${i}. `.repeat(8), handler: () => i }));
    return repeat(20, async () => { await sleep(20); return run(session, 'text(await tools.tool_499({}))', '499', { tools }); });
  },
  async saturated_ms_per_cell(session) {
    const started = performance.now();
    await Promise.all(Array.from({ length: 8 }, () => repeat(50, i => run(session, `text(${i} + 1)`, `${i + 1}`))));
    return (performance.now() - started) / 400;
  },
  serial_call_ms: async session => await run(session,
    'let n = 0; for (let i = 0; i < 500; i++) n += (await tools.echo({ i })).i; text(n)', '124750', { tools: echo }) / 500,
  fan_out_200_ms: session => repeat(5, () => run(session,
    'text((await Promise.all(Array.from({ length: 200 }, (_, i) => tools.echo({ i })))).length)', '200', { tools: echo })),
  result_8mb_ms(session) {
    const rows = Array.from({ length: 100000 }, (_, id) => ({ id, customer: `customer-${id % 977}`, total: id % 311, state: 'shipped', tags: ['a', 'b'] }));
    return repeat(3, () => run(session, 'text((await tools.rows({})).filter(r => r.total === 0).length)', '322', { tools: [{ name: 'rows', handler: () => rows }] }));
  },
  compute_ms: session => repeat(3, () => run(session,
    'const m = new Map(); for (let i = 0; i < 1e6; i++) { const k = "k" + i % 5000; m.set(k, (m.get(k) ?? 0) + i); } text(m.size)', '5000')),
  async parked_kib(session, host) {
    const before = treeKiB(host.pid);
    const tools = [{ name: 'never', handler: () => new Promise(() => {}) }];
    for (let i = 0; i < 100; i++) {
      const { status } = await session.execute('yield_control(); await tools.never({})', { tools });
      if (status !== 'yielded') throw new Error(`cell ${i} is ${status}, not parked`);
    }
    await sleep(300);
    return (treeKiB(host.pid) - before) / 100;
  },
  cold_start_ms: (_session, _host, firstResultMs) => firstResultMs,
};

async function measure(command, workload) {
  const [program, ...args] = command.split(' ');
  const started = performance.now();
  const host = await startHost(program, { args });
  try {
    const session = await host.openSession();
    await run(session, 'text(1)', '1');
    return await workload(session, host, performance.now() - started);
  } finally { await host.close(); }
}

const { values: flags, positionals: commands } = parseArgs({ allowPositionals: true,
  options: { json: { type: 'boolean' }, rounds: { type: 'string', default: '3' }, only: { type: 'string' } } });
const table = {};
const print = (name, cells) => flags.json || console.log(name.padEnd(24), ...cells.map(cell => cell.padStart(10)));
if (commands.length === 2) print('', ['ours', 'reference', 'ratio', 'target']);
for (const name of flags.only?.split(',') ?? Object.keys(WORKLOADS)) {
  const samples = commands.map(() => []);
  for (let round = 0; round < Number(flags.rounds); round++)
    for (const [i, command] of commands.entries()) samples[i].push(await measure(command, WORKLOADS[name]));
  const row = table[name] = samples.map(median);
  if (row.length === 2) row.push(row[0] / row[1], TARGETS[name]);
  print(name, [...row.map(value => value.toFixed(3)), ...commands.length === 2 && row[2] > row[3] ? ['missed'] : []]);
}
if (flags.json) console.log(JSON.stringify(table));
