import assert from 'node:assert/strict';
import { test } from 'node:test';
import { bareSessionFor, definition, hasStatus, texts } from './support.mjs';

async function namesIn(session, catalog_revision, ...names) {
  const enabled_tools = names.map((name) => definition(name));
  return texts(await session.execute('text("tools: " + Object.keys(tools))', { catalog_revision, enabled_tools }))[0];
}

test('ALL_TOOLS has descriptions, and signatures where they are given', async (t) => {
  const { execute } = await bareSessionFor(t);
  const enabled_tools = [definition('a', { description: 'First.', signature: 'a(): void', input_schema_json: '{}' }),
    definition('b')];
  assert.deepEqual(JSON.parse(texts(await execute('text(ALL_TOOLS)', { enabled_tools }))[0]),
    [{ name: 'a', description: 'First.', signature: 'a(): void' }, { name: 'b', description: '' }]);
});

test('a malformed definition is invalid', async (t) => {
  const { execute } = await bareSessionFor(t);
  for (const fault of [{ name: '' }, { name: 'x'.repeat(257) }, { tool_name: undefined }, { kind: 0 }, { kind: 3 },
    { input_schema_json: '{' }, { output_schema_json: '' }]) {
    await hasStatus(3, execute('', { enabled_tools: [definition('a', fault)] }));
  }
});

test('without a revision each request has just its own tools', async (t) => {
  const session = await bareSessionFor(t);
  for (const names of [['a'], ['a'], ['b'], ['b', 'a'], []]) {
    assert.equal(await namesIn(session, undefined, ...names), `tools: ${names}`);
  }
});

test('a session remembers its highest revision', async (t) => {
  const session = await bareSessionFor(t);
  assert.equal(await namesIn(session, 2, 'a'), 'tools: a');
  assert.equal(await namesIn(session, 2, 'a'), 'tools: a');
  assert.equal(await namesIn(session, 1, 'old'), 'tools: old');
  assert.equal(await namesIn(session, undefined, 'loose'), 'tools: loose');
  assert.equal(await namesIn(session, 2), 'tools: a');
  assert.equal(await namesIn(session, 3, 'b'), 'tools: b');
  assert.equal(await namesIn(session, 3), 'tools: b');
});

test('a revision that is 0, unknown or in conflict fails, and changes nothing', async (t) => {
  const session = await bareSessionFor(t);
  await hasStatus(9, namesIn(session, 0));
  await namesIn(session, 2, 'a');
  for (const request of [[0, 'a'], [1], [3], [2, 'b']]) await hasStatus(9, namesIn(session, ...request));
  await hasStatus(3, namesIn(session, 3, ''));
  assert.equal(await namesIn(session, 2), 'tools: a');
});
