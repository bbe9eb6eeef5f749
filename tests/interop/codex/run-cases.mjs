#!/usr/bin/env node
// Runs conformance cases against any program that speaks the code-mode host protocol.
//
//   node run-cases.mjs HOST_PROGRAM CASES.jsonl [--only REGEX] [--skip-quirks] [--exact] [--record OUT.jsonl]
//     --only         run the cases whose name matches
//     --skip-quirks  leave out cases marked "quirk"
//     --exact        also compare the stack frames in error texts
//     --record       write the cases with what the host did as their expected values
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { RpcError, rawJson, startHost } from './client.mjs';

const CASE_TIMEOUT_MS = 15_000;
const { values: options, positionals: [program, file] } = parseArgs({ allowPositionals: true,
  options: { only: { type: 'string' }, record: { type: 'string' }, exact: { type: 'boolean' }, 'skip-quirks': { type: 'boolean' } } });
if (!file) {
  console.error('usage: node run-cases.mjs HOST_PROGRAM CASES.jsonl [--only REGEX] [--skip-quirks] [--exact] [--record OUT.jsonl]');
  process.exit(2);
}

const shorten = text => Buffer.byteLength(text) <= 2000 ? text
  : { bytes: Buffer.byteLength(text), sha256: createHash('sha256').update(text).digest('hex'), starts: [...text.slice(0, 200)].slice(0, 100).join('') };
const plain = value => JSON.parse(JSON.stringify(value));

// A host may add one item of notes; it is not compared.
const isNotes = item => item.type === 'text' && item.text.startsWith('[toolcell]');

function describe({ status, items, error, missing }) {
  return plain({ status, missing, error, items: items.filter(item => !isNotes(item)).map(item => item.type === 'text' ? shorten(item.text)
    : item.type === 'image' ? { image: item.url, detail: item.detail } : { audio: item.url }) });
}

// Returns the case with every `expect` replaced by what happened.
async function play(host, testCase, signal) {
  const cells = [], calls = [], notifications = [], cancelled = new Set(), closed = new Map(), released = new Set();
  const until = async condition => { while (!condition()) await sleep(2, undefined, { signal }); };
  const session = await host.openSession({
    truncation: testCase.session?.truncation,
    maxYieldTimeMs: testCase.session?.max_yield_time_ms,
    onEvent({ cell_closed, tool_call_cancelled }) {
      if (cell_closed) closed.set(cell_closed.cell_id, cell_closed.final_tool_call_sequence ?? 0);
      if (tool_call_cancelled) cancelled.add(tool_call_cancelled.invocation_id);
    },
  });
  const toolsFor = (definitions, cell) => definitions.map(tool => ({
    ...tool, toolName: tool.tool_name,
    async handler(input, call) {
      calls.push({ cell, tool: tool.name, call });
      if (tool.behaviour === 'fail') throw new Error(tool.message ?? '');
      if (tool.behaviour === 'const') return rawJson(tool.json ?? JSON.stringify(tool.value));
      if (tool.behaviour === 'delay') await sleep(tool.ms);
      if (tool.behaviour === 'gate') await until(() => released.has(tool.name));
      if (tool.behaviour === 'never') await new Promise(() => {});
      return rawJson(call.input_json ?? 'null');
    },
  }));
  const cellId = ref => typeof ref === 'string' ? ref : cells[ref - 1].id;

  async function perform(step) {
    const limits = { yieldTimeMs: step.yield_time_ms, maxOutputTokens: step.max_output_tokens };
    if ('wait' in step) return session.wait(cellId(step.wait), limits);
    if ('terminate' in step) return session.terminate(cellId(step.terminate), limits);
    const entry = {}, cell = cells.push(entry);
    return session.execute(step.exec, { ...limits, tools: toolsFor(step.tools ?? testCase.tools ?? [], cell),
      onStarted: id => entry.id = id, onNotify: text => notifications.push(shorten(text)) });
  }

  const steps = [], background = [];
  try {
    for (const step of testCase.steps) {
      const seen = { ...step };
      steps.push(seen);
      if ('release' in step) released.add(step.release);
      else if ('sleep_ms' in step) await sleep(step.sleep_ms);
      else if ('until_calls' in step) await until(() => calls.length >= step.until_calls);
      else {
        const done = perform(step).then(describe, error => {
          if (!(error instanceof RpcError)) throw error;
          return { rpc_code: error.code, error: error.message };
        }).then(result => { seen.expect = result; });
        if (step.background) { done.catch(() => {}); background.push(done); } else await done;
      }
    }
    await Promise.all(background);
    // Every case ends all its cells, so each must be reported closed, with all its calls delivered.
    await until(() => cells.every(({ id }, n) => id === undefined || calls.filter(call => call.cell === n + 1).length >= closed.get(id)));
  } finally {
    await session.close().catch(() => {});
  }

  const order = ({ call }) => Number(/\d+$/.exec(call.runtime_tool_call_id)?.[0] ?? call.sequence);
  const expect = plain({
    calls: calls.sort((a, b) => a.cell - b.cell || order(a) - order(b)).map(({ tool, call }) =>
      ({ tool, input_json: call.input_json && shorten(call.input_json), cancelled: cancelled.has(call.invocation_id) || undefined })),
    notifications,
  });
  for (const key of testCase.ignore ?? []) delete expect[key];
  return { ...testCase, steps, expect };
}

function differences(wanted, got) {
  const withoutFrames = result => options.exact || result?.error === undefined ? result
    : { ...result, error: result.error.replace(/\n {4}at .*/g, '') };
  return [...wanted.steps.map((step, n) => [`step ${n + 1}`, step.expect, got.steps[n].expect]), ['at the end', wanted.expect, got.expect]]
    .filter(([, a, b]) => !isDeepStrictEqual(withoutFrames(a), withoutFrames(b)))
    .map(([where, a, b]) => `  ${where}\n    expected ${JSON.stringify(a)}\n    got      ${JSON.stringify(b)}`);
}

const cases = fs.readFileSync(file, 'utf8').split('\n').filter(Boolean).map(line => JSON.parse(line))
  .filter(({ name, quirk }) => new RegExp(options.only ?? '').test(name) && !(quirk && options['skip-quirks']));
const recorded = [];
let host, failed = 0;
for (const testCase of cases) {
  const controller = new AbortController();
  let problems;
  try {
    const attempt = async () => play(host ??= await startHost(program, { args: ['--listen', 'grpc+stdio://'] }), testCase, controller.signal);
    const got = await Promise.race([attempt(), sleep(CASE_TIMEOUT_MS, undefined, { signal: controller.signal })
      .then(() => { throw new Error('timed out (an outcome, a tool call or a cell_closed event never came)'); })]);
    recorded.push(got);
    problems = options.record ? [] : differences(testCase, got);
  } catch (error) {
    problems = [`  ${error.message}`];
  }
  controller.abort();
  if (problems.length) {
    failed++;
    console.log(`FAIL ${testCase.name}\n${problems.join('\n')}`);
    await host?.close(); // the next case gets a fresh host
    host = undefined;
  }
}
await host?.close();
if (options.record) fs.writeFileSync(options.record, recorded.map(testCase => JSON.stringify(testCase) + '\n').join(''));
console.log(`${cases.length - failed} passed, ${failed} failed`);
process.exitCode = failed || !cases.length ? 1 : 0;
