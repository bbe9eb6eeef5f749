import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';
import { bareSessionFor, definition, hasStatus, noYield, sessionFor, texts, UUID } from './support.mjs';

const withTools = { enabled_tools: [definition('a'), definition('b')] };
const answer = (session, { invocation_id }, output_json = '1') =>
  session.rpc('CompleteToolCall', { invocation_id, succeeded: { output_json } });
const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels);

test('a call carries its tool, input and place; the answer reaches the script', async (t) => {
  const session = await bareSessionFor(t);
  const calls = await session.subscribe();
  const tool_name = { name: 'add', namespace: 'mcp__fake' };
  const outcome = session.execute('text(await tools.fake_add("x")); await tools.a().catch(e => text(e.message))',
    { execution_id: 'e', enabled_tools: [definition('fake-add', { tool_name, kind: 2 }), definition('a')] });

  const first = await calls.next();
  assert.match(first.invocation_id, UUID);
  assert.deepEqual(first, { session_id: session.session_id, execution_id: 'e', cell_id: '1', tool_name, tool_kind: 2,
    invocation_id: first.invocation_id, runtime_tool_call_id: 'tool-1', input_json: '"x"', sequence: 1 });
  await answer(session, first, ' {"n": 1} ');

  const second = await calls.next();
  assert.deepEqual([second.input_json, second.runtime_tool_call_id, second.sequence], [undefined, 'tool-2', 2]);
  await session.rpc('CompleteToolCall', { invocation_id: second.invocation_id, failed: { message: 'no' } });
  assert.deepEqual(texts(await outcome), ['{"n":1}', 'no']);
  assert.equal((await session.events.next()).cell_closed.final_tool_call_sequence, 2);
});

test('an MCP result prints without the content that repeats it', async (t) => {
  const { session } = await sessionFor(t);
  const handler = () => ({ content: [{ type: 'text', text: '{"n":1}' }], structuredContent: { n: 1 } });
  const tools = [{ name: 'mcp', handler, mcp: true }, { name: 'plain', handler }];
  const result = await session.execute('text(await tools.mcp({})); text(await tools.plain({}))', { tools, ...noYield });
  assert.deepEqual(texts(result).map((text) => text.includes('"type"')), [false, true]);
});

test('a malformed answer is refused, and leaves the call waiting', async (t) => {
  const session = await bareSessionFor(t);
  const calls = await session.subscribe();
  const outcome = session.execute('text(await tools.a())', withTools);
  const call = await calls.next();
  for (const json of ['', '{', '1 2', '[1,]', 'NaN', nested(128), '"\\ud800"', '"\\udc00"', Buffer.of(34, 255, 34)]) {
    await hasStatus(3, answer(session, call, json));
  }
  await hasStatus(3, session.rpc('CompleteToolCall', { invocation_id: call.invocation_id }));
  await hasStatus(3, answer(session, { invocation_id: 'tool-1' }));
  await hasStatus(5, answer(session, { invocation_id: randomUUID() }));
  await hasStatus(5, answer(session, { invocation_id: call.invocation_id.replace(/.$/, 'f') }));
  await answer(session, call, nested(127));
  assert.deepEqual(texts(await outcome), [nested(127)]);
});

test('an unanswered call is cancelled when its script ends, and late answers are accepted', async (t) => {
  const session = await bareSessionFor(t);
  const calls = await session.subscribe();
  const outcome = session.execute('tools.a(); await tools.b()', withTools);
  const [dropped, awaited] = [await calls.next(), await calls.next()];
  await answer(session, awaited);
  await outcome;
  assert.deepEqual(await session.events.next(), { tool_call_cancelled: { invocation_id: dropped.invocation_id } });
  assert.ok((await session.events.next()).cell_closed);
  await answer(session, dropped);
  await answer(session, awaited);
});

test('calls go in rotation to the subscriptions that match', async (t) => {
  const session = await bareSessionFor(t);
  const subscriptions = [await session.subscribe(), await session.subscribe({ tool_names: [{ name: 'a' }] }),
    await session.subscribe({ tool_names: [{ name: 'a', namespace: 'other' }] })];
  await session.execute('tools.a(); tools.a(); tools.a(); tools.a(); tools.b(); tools.b();', withTools);
  await session.rpc('CloseSession');
  await Promise.all(subscriptions.map(({ stream }) => stream));
  assert.deepEqual(subscriptions.map(({ all }) => all.map((call) => call.sequence)), [[1, 3, 5, 6], [2, 4], []]);
});

test('a call that no subscription takes is rejected in the script, and has no sequence', async (t) => {
  const session = await bareSessionFor(t);
  const calls = await session.subscribe({ tool_names: [{ name: 'b' }] });
  const outcome = await session.execute('await tools.a().catch(e => text(e.message)); tools.b()', withTools);
  assert.deepEqual(texts(outcome), ['no code-mode tool subscription matches the requested tool']);
  const { runtime_tool_call_id, sequence } = await calls.next();
  assert.deepEqual([runtime_tool_call_id, sequence], ['tool-2', 1]);
});

for (const [asked, limit] of [[2, 2], [undefined, 1024], [5000, 4096]]) {
  test(`a session that asks for ${asked} pending calls may have ${limit}`, async (t) => {
    const session = await bareSessionFor(t, { max_pending_delegate_calls: asked });
    const calls = await session.subscribe();
    const outcome = await session.execute(`for (let i = 0; i < ${limit}; i++) tools.a(); await tools.b()`, withTools);
    assert.equal(outcome.completed.error_text, 'code-mode session has too many pending delegate calls');
    await session.execute('tools.a()', withTools);
    await session.rpc('CloseSession');
    await calls.stream;
    assert.equal(calls.all.length, limit + 1);
  });
}

test('a session has 128 subscriptions at most', async (t) => {
  const session = await bareSessionFor(t);
  await hasStatus(3, session.subscribe({ tool_names: [{ name: '' }] }));
  const [first] = await Promise.all(Array.from({ length: 128 }, () => session.subscribe()));
  await hasStatus(8, session.subscribe());
  first.stream.cancel();
  await assert.rejects(first.stream);
  await session.subscribe();
});

test('dropping a subscription that has unanswered calls closes the session', async (t) => {
  const session = await bareSessionFor(t);
  const calls = await session.subscribe();
  const outcome = session.execute('await tools.a()', withTools);
  await calls.next();
  calls.stream.cancel();
  assert.equal(await outcome, undefined);
  await session.lease;
});
