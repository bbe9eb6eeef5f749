// What release 0.2 of `toolcell/temporal` wrote into histories, and the names by which its workers and clients find each
// other. A program that 0.2 started must go on under any later release. Messages may gain fields, and change their prose.

import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

const { resolve } = createRequire(new URL('../../../sdk/node/package.json', import.meta.url));
const load = (name) => import(pathToFileURL(resolve(name)).href);
const { asyncLocalStorage } = await load('@temporalio/activity');
const { Host } = await load('toolcell');
const temporal = await load('toolcell/temporal');
const workflow = await load('toolcell/temporal/workflow');

const bounds = { timeoutMs: 60000, heartbeatTimeoutMs: 5000, maxResultBytes: 1000 };
const tools = {
  price: { taskQueue: 'prices', idempotent: true, retry: { maximumAttempts: 3 }, ...bounds },
  charge: { taskQueue: 'billing', needsApproval: true, ...bounds },
};

const code = `const started = Date.now();
const codeOf = (error) => error.code;
const prices = await Promise.all(["a", "b"].map((item) => tools.price({ item }).catch(codeOf)));
await new Promise((go) => setTimeout(go, 60000));
const key = Math.floor(Math.random() * 1e6);
const charges = await Promise.all([1, 2].map((cents) => tools.charge({ cents, key }).catch(codeOf)));
text([prices, charges, key, Date.now() - started]);`;

/** Each step of one run of `code`, without its `replay`, which is the code and the checkpoints of the results before. */
const record = [
  {
    step: {"workflowId":"order-1","context":"ann","replies":[],"open":[],"time":1798672009884,"history":{"events":3,"bytes":500,"updates":0}},
    result: {"status":"paused","repliesTaken":0,"more":false,"checkpoints":[{"type":"toolcell_checkpoint","version":1,"call_id":"p","sequence":0,"previous":"","checksum":"6e5199b69af8723823e0d8567127badb","entries":[{"is":"opening","code":"b20c4935ddb11d8ccc21632c23a7872a","seed":[1852772682,4246043987,2869371982,3227083462],"time":1798672009893,"time_zone":"UTC","locale":"en-US","lenient":true,"tools":["price","charge"],"exact_integers":true},{"is":"call","n":1,"tool":"price","arguments":"f706ce9acf503a40e91de5de42994fc3"},{"is":"call","n":2,"tool":"price","arguments":"0b24cfd01b14443b9f2e8b08ce8aeea8"}]}],"calls":[{"id":"call_1c70203b22a83f2f9b0b_1","tool":"price","arguments":{"item":"a"},"maxResultBytes":1000,"activity":{"taskQueue":"prices","startToCloseTimeout":60000,"heartbeatTimeout":5000,"retry":{"maximumAttempts":3}}},{"id":"call_1c70203b22a83f2f9b0b_2","tool":"price","arguments":{"item":"b"},"maxResultBytes":1000,"activity":{"taskQueue":"prices","startToCloseTimeout":60000,"heartbeatTimeout":5000,"retry":{"maximumAttempts":3}}}],"approvals":[],"cellKept":true},
  },
  {
    step: {"workflowId":"order-1","context":"ann","after":"6e5199b69af8723823e0d8567127badb","replies":[{"id":"call_1c70203b22a83f2f9b0b_1","value":{"cents":12}},{"id":"call_1c70203b22a83f2f9b0b_2","error":{"code":"not_found","message":"no such item"}}],"open":["call_1c70203b22a83f2f9b0b_1","call_1c70203b22a83f2f9b0b_2"],"time":1798672010884,"history":{"events":13,"bytes":3500,"updates":0}},
    result: {"status":"paused","repliesTaken":2,"more":false,"checkpoints":[{"type":"toolcell_checkpoint","version":1,"call_id":"p","sequence":1,"previous":"6e5199b69af8723823e0d8567127badb","checksum":"ec3f0d031b985c81a894bbf4771b25f4","entries":[{"is":"resolved","n":1,"time":1798672010884,"json":"{\"cents\":12}"}]},{"type":"toolcell_checkpoint","version":1,"call_id":"p","sequence":2,"previous":"ec3f0d031b985c81a894bbf4771b25f4","checksum":"5c1ddfccee97f40ed09cb66f5bfeb28a","entries":[{"is":"rejected","n":2,"time":1798672010884,"code":"not_found","message":"no such item"}]}],"calls":[],"approvals":[],"timerDue":1798672070884,"cellKept":false},
  },
  {
    step: {"workflowId":"order-1","context":"ann","after":"5c1ddfccee97f40ed09cb66f5bfeb28a","replies":[],"open":[],"time":1798672070884,"history":{"events":23,"bytes":6500,"updates":0}},
    result: {"status":"paused","repliesTaken":0,"more":false,"checkpoints":[{"type":"toolcell_checkpoint","version":1,"call_id":"p","sequence":3,"previous":"5c1ddfccee97f40ed09cb66f5bfeb28a","checksum":"249b024f5198522bc08be4e9702c373e","entries":[{"is":"timer","n":1,"time":1798672070884},{"is":"call","n":3,"tool":"charge","arguments":"47ed4c3ac69008f6a0858bc61ee2dbfc"},{"is":"call","n":4,"tool":"charge","arguments":"9930f3913ad936b35ac537aa03057411"}]}],"calls":[],"approvals":[{"id":"req_1c70203b22a83f2f9b0b_3","tool":"charge","arguments":{"cents":1,"key":388730},"reason":"the tool charge requires approval"},{"id":"req_1c70203b22a83f2f9b0b_4","tool":"charge","arguments":{"cents":2,"key":388730},"reason":"the tool charge requires approval"}],"cellKept":false},
  },
  {
    step: {"workflowId":"order-1","context":"ann","after":"249b024f5198522bc08be4e9702c373e","replies":[{"id":"req_1c70203b22a83f2f9b0b_3","approve":true},{"id":"req_1c70203b22a83f2f9b0b_4","approve":false,"reason":"too much"}],"open":["req_1c70203b22a83f2f9b0b_3","req_1c70203b22a83f2f9b0b_4"],"time":1798672071884,"history":{"events":33,"bytes":9500,"updates":2}},
    result: {"status":"paused","repliesTaken":2,"more":false,"checkpoints":[{"type":"toolcell_checkpoint","version":1,"call_id":"p","sequence":4,"previous":"249b024f5198522bc08be4e9702c373e","checksum":"23beaec2f068139663aa47dfb70762a0","entries":[{"is":"approved","n":3}]},{"type":"toolcell_checkpoint","version":1,"call_id":"p","sequence":5,"previous":"23beaec2f068139663aa47dfb70762a0","checksum":"7a8da49346e7b17ab8879d59eb103607","entries":[{"is":"rejected","n":4,"time":1798672071884,"code":"rejected","message":"charge was not run: too much"}]}],"calls":[{"id":"call_1c70203b22a83f2f9b0b_3","tool":"charge","arguments":{"cents":1,"key":388730},"maxResultBytes":1000,"activity":{"taskQueue":"billing","startToCloseTimeout":60000,"heartbeatTimeout":5000,"retry":{"maximumAttempts":1}}}],"approvals":[],"cellKept":true},
  },
  {
    step: {"workflowId":"order-1","context":"ann","after":"7a8da49346e7b17ab8879d59eb103607","replies":[{"id":"call_1c70203b22a83f2f9b0b_3","error":{"code":"outcome_unknown","message":"charge was started, but its result was lost (Activity task timed out). It may or may not have taken effect"}}],"open":["call_1c70203b22a83f2f9b0b_3"],"time":1798672072884,"history":{"events":43,"bytes":12500,"updates":2}},
    result: {"status":"ended","output":{"status":"completed","result":"[[{\"cents\":12},\"not_found\"],[\"outcome_unknown\",\"rejected\"],388730,62991]","media":[]}},
  },
];

const asPayload = (value) => JSON.parse(JSON.stringify(value));

async function runActivity(activity, input) {
  const context = { info: { heartbeatTimeoutMs: 5000 }, heartbeat() {}, cancellationSignal: new AbortController().signal };
  return asPayload(await asyncLocalStorage.run(context, () => activity(asPayload(input))));
}

/** The activities of a worker that has seen no program. */
function newWorker(t) {
  const folder = process.env.TOOLCELL_BIN;
  const host = new Host(folder ? { command: [`${folder}/toolcell`] } : {});
  t.after(() => host.close());
  return temporal.programActivities({ host, tools });
}

/** `actual` without the fields that `expected` lacks. */
function withFieldsOf(expected, actual) {
  if (typeof expected !== 'object' || typeof actual !== 'object' || !expected || !actual) return actual;
  if (Array.isArray(actual)) return actual.map((each, at) => withFieldsOf(expected[at], each));
  return Object.fromEntries(Object.keys(expected).map((name) => [name, withFieldsOf(expected[name], actual[name])]));
}

test('the workflow, its query and update, and the activities have their names', async (t) => {
  for (const { toolcellProgram, approvalsQuery, approvalUpdate } of [temporal, workflow]) {
    assert.equal(toolcellProgram.name, 'toolcellProgram');
    assert.deepEqual([approvalsQuery.type, approvalsQuery.name], ['query', 'toolcell.approvals']);
    assert.deepEqual([approvalUpdate.type, approvalUpdate.name], ['update', 'toolcell.approval']);
  }
  assert.equal(typeof (await newWorker(t)).toolcellStep, 'function');
  assert.deepEqual(Object.keys(temporal.toolActivities({ 'get-order': () => {} })), ['tools.get-order']);
  assert.equal(typeof temporal.activityTool, 'function');
});

// The first step draws the program's seed, so only the later ones can be taken again.
for (const [at, { step, result }] of [...record.entries()].slice(1)) {
  test(`a new worker takes the recorded step ${at}, with the recorded result`, async (t) => {
    const { toolcellStep } = await newWorker(t);
    assert.equal((await runActivity(toolcellStep, step)).status, 'no_cell');

    const checkpoints = record.slice(0, at).flatMap((earlier) => earlier.result.checkpoints);
    const actual = await runActivity(toolcellStep, { ...step, replay: { code, checkpoints } });
    const expected = asPayload(result);
    // A checkpoint may gain entries, and keeping the cell is the worker's choice.
    delete expected.cellKept;
    if (expected.checkpoints) expected.checkpoints = expected.checkpoints.map(({ sequence, previous }) => ({ sequence, previous }));
    for (const approval of expected.approvals ?? []) delete approval.reason;
    assert.deepEqual(withFieldsOf(expected, actual), expected);
  });
}

test("a tool's activity takes a recorded input, and ends in the forms that the workflow reads", async () => {
  const activities = temporal.toolActivities({
    price({ item }, { callId, context }) {
      if (item === 'a') return { cents: 12, callId, context };
      throw Object.assign(new Error('no such item'), { code: 'not_found' });
    },
  });
  const [found, missing] = record[0].result.calls.map(({ id, arguments: given, maxResultBytes }) => ({ id, arguments: given, maxResultBytes, context: 'ann' }));
  const call = (input) => runActivity(activities['tools.price'], input);
  const failsWith = (toolcellCode) => (failure) => failure.name === 'ApplicationFailure' && failure.details[0].toolcellCode === toolcellCode;

  assert.deepEqual((await call(found)).value, { cents: 12, callId: found.id, context: 'ann' });
  await assert.rejects(call(missing), failsWith('not_found'));
  await assert.rejects(call({ ...found, maxResultBytes: 10 }), failsWith('limit'));
});
