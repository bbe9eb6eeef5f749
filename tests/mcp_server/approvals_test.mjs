import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, clientFor, everywhere, LEGACY, MODERN, printed, statusOf, until, untilExists } from './support.mjs';

const capabilities = { elicitation: {} };
const accept = { action: 'accept', content: {} };
const refund = 'try { text(await tools.refund({ order: 7 })); } catch (error) { text(error.message); }';
const isQuestion = (message) => message.method === 'elicitation/create';
const acceptAll = ({ inputRequests, requestState }) =>
  ({ requestState, inputResponses: Object.fromEntries(Object.keys(inputRequests).map((id) => [id, accept])) });

everywhere((where) => {
  test('an approved call runs, in a script that ran only once', async (t) => {
    const client = await clientFor(t, { ...where, capabilities });
    const asked = [];
    const result = await client.exec(`notify("ran"); ${refund}`, { answer: (question) => asked.push(question) && accept });
    assert.deepEqual(printed(result).map((text) => text.trim()), ['{"order":7}', 'Cell 1 notified: ran']);
    assert.equal(asked.length, 1);
    assert.match(asked[0].message, /refund[^]*\{"order":7\}/);
    assert.deepEqual(asked[0].requestedSchema, { type: 'object', properties: {} });
  });

  test('a call that is declined or dismissed is not run', async (t) => {
    const client = await clientFor(t, { ...where, capabilities });
    const after = async (action) => printed(await client.exec(refund, { answer: () => ({ action }) }));
    assert.deepEqual(await after('decline'), ['refund was not run: rejected by user']);
    assert.deepEqual(await after('cancel'), ['refund was not run: the user did not answer']);
  });

  test('a client that shows no forms is not asked, and the call is denied', async (t) => {
    for (const without of [{}, { elicitation: { url: {} } }]) {
      const client = await clientFor(t, { ...where, capabilities: without });
      assert.match(printed(await client.exec(refund))[0], /was not run: .*cannot ask its user/);
    }
  });

  test('each of many calls at once gets its own answer', async (t) => {
    const client = await clientFor(t, { ...where, capabilities });
    const answer = ({ message }) => (JSON.parse(message.match(/\{.*\}/)).n % 2 ? accept : { action: 'decline' });
    let result = await client.exec(`const calls = Array.from({ length: 40 }, (_, n) => tools.refund({ n }));
      text((await Promise.allSettled(calls)).map(each => each.status[0]).join(""))`, { answer });
    while (statusOf(result) === 'yielded') result = await client.wait(result, {}, { answer });
    assert.deepEqual(printed(result), ['rf'.repeat(20)]);
  });

  test('a question that arises between calls is put to the next wait', async (t) => {
    const client = await clientFor(t, { ...where, capabilities });
    const started = await client.exec('yield_control(); const paid = tools.refund({}); tools.gate({}); text(await paid)');
    await client.server.atGate();
    assert.equal(printed(await client.wait(started, {}, { answer: () => accept }))[0].trim(), '{}');
  });
});

test('--approvals answers in place of the client', async (t) => {
  for (const [given, outcome] of [['allow', /"order":7/], ['deny', /was not run/]]) {
    const client = await clientFor(t, { version: LEGACY, capabilities, args: ['--approvals', given] });
    assert.match(printed(await client.exec(refund))[0], outcome);
    assert.ok(!client.received.some(isQuestion));
  }
});

test('the user can spare themselves the same question', async (t) => {
  const client = await clientFor(t, { version: MODERN, capabilities });
  const asked = [];
  const answer = (question) => asked.push(question) && { action: 'accept', content: { remember: asked.length === 2 } };
  const script = `for (const n of [1, 2, 3])
    await tools.exec_command({ cmd: "basename a", sandbox_permissions: "require_escalated", justification: "a test" })`;
  assert.equal(statusOf(await client.exec(script, { answer })), 'completed');
  assert.equal(asked.length, 2);
  assert.match(asked[0].requestedSchema.properties.remember.description, /\["basename","a"\]/);
});

test('a legacy client is told when its answer is no longer needed, and a late one approves nothing', async (t) => {
  const client = await clientFor(t, { version: LEGACY, capabilities });
  const running = client.exec('await Promise.race([tools.refund({}), tools.gate({})])');
  const { id } = await client.message(isQuestion);
  client.server.openGate();
  assert.equal(statusOf(await running), 'completed');
  await client.message(({ method, params }) => method === 'notifications/cancelled' && params.requestId === id);
  const next = client.exec(refund);
  const second = await client.message((message) => isQuestion(message) && message.id !== id);
  await client.send({ id, result: accept });
  await client.send({ id: second.id, error: { code: -32603, message: 'no window' } });
  assert.match(printed(await next)[0], /was not run/);
});

test('a legacy question that goes unanswered is a refusal in the end', async (t) => {
  const client = await clientFor(t, { version: LEGACY, capabilities, args: ['--idle-seconds', '0.1'] });
  assert.deepEqual(printed(await client.exec(refund)), ['refund was not run: the user did not answer']);
});

test('requestState is good once, and only for its own call', async (t) => {
  const client = await clientFor(t, { version: MODERN, capabilities });
  const repeat = (more, code = refund) => client.start('exec', { code }, more);
  const answers = acceptAll((await repeat()).result);
  assert.equal((await repeat({ ...answers, requestState: `${answers.requestState}0` })).error.code, -32602);
  assert.equal((await repeat(answers, 'text(1)')).error.code, -32602);
  assert.match(printed((await repeat(answers)).result)[0], /"order":7/);
  assert.equal((await repeat(answers)).error.code, -32602);
});

test('an answer that is missing or malformed is asked for again', async (t) => {
  const client = await clientFor(t, { version: MODERN, capabilities });
  let { result } = await client.start('exec', { code: refund });
  const [id] = Object.keys(result.inputRequests);
  for (const inputResponses of [undefined, { other: accept }, { [id]: true }, { [id]: { action: 'yes' } }]) {
    ({ result } = await client.start('exec', { code: refund }, { requestState: result.requestState, inputResponses }));
    assert.deepEqual(Object.keys(result.inputRequests), [id]);
  }
});

test('a script yields before a modern client would tire of repeating its call', async (t) => {
  const client = await clientFor(t, { version: MODERN, capabilities });
  let asked = 0;
  const answer = () => ++asked && accept;
  const started = await client.exec('for (let n = 0; n < 12; ++n) await tools.refund({ n })', { answer });
  assert.deepEqual([statusOf(started), asked], ['yielded', 8]);
  assert.deepEqual([statusOf(await client.wait(started, {}, { answer })), asked], ['completed', 12]);
});

test('a wait takes over from one that the client left parked', async (t) => {
  const client = await clientFor(t, { version: MODERN, capabilities });
  const started = await client.exec(`yield_control(); ${refund}`);
  const args = { cell_id: '1', yield_time_ms: 1e6 };
  const parked = (await client.start('wait', args)).result;
  assert.match(printed(await client.wait(started, {}, { answer: () => accept }))[0], /"order":7/);
  assert.equal((await client.start('wait', args, acceptAll(parked))).error.code, -32602);
});

test('a parked exec that nobody comes back to is ended', async (t) => {
  const client = await clientFor(t, { version: MODERN, capabilities, args: ['--idle-seconds', '0.1'] });
  const code = `tools.gate({}); ${untilExists('pid')} ${refund}`;
  const parked = (await client.start('exec', { code })).result;
  await until(await client.server.atGate());
  assert.equal((await client.start('exec', { code }, acceptAll(parked))).error.code, -32602);
  assertFails(await client.call('wait', { cell_id: '1' }), /not found/);
});
