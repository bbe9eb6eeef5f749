import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Client, clientFor, everywhere, key, LEGACY, MODERN, printed, serverFor } from './support.mjs';

const codeOf = async (request) => (await request).error?.code;

everywhere((where) => {
  test('the tools are exec, wait and tool_search, and exec declares those of scripts', async (t) => {
    const client = await clientFor(t, where);
    const { result } = await client.request('tools/list');
    assert.deepEqual(result.tools.map((tool) => tool.name), ['exec', 'wait', 'tool_search']);
    const [exec, wait] = result.tools;
    assert.deepEqual(Object.keys(exec.inputSchema.properties), ['code', 'session']);
    assert.deepEqual(exec.inputSchema.required, ['code']);
    assert.deepEqual(wait.inputSchema.required, where.transport === 'http' ? ['cell_id', 'session'] : ['cell_id']);
    assert.match(exec.description, /### `echo`[^]*### `exec_command`/);
    const modernFields = [result.resultType, result.ttlMs, result.cacheScope, result._meta?.[key('serverInfo')].name];
    assert.deepEqual(modernFields, client.modern ? ['complete', 0, 'private', 'toolcell'] : Array(4).fill(undefined));
  });

  test('a search finds what scripts can call, and leaves the list as it was', async (t) => {
    const client = await clientFor(t, where);
    const before = await client.request('tools/list');
    const found = await client.call('tool_search', { query: 'weather' });
    assert.deepEqual(found.structuredContent.tools.map((tool) => tool.name), ['forecast']);
    assert.deepEqual(JSON.parse(found.content[0].text), found.structuredContent);
    assert.deepEqual((await client.request('tools/list')).result, before.result);
  });

  test('malformed requests get the errors of JSON-RPC', async (t) => {
    const client = await clientFor(t, where);
    assert.equal(await codeOf(client.request('prompts/list')), -32601);
    assert.equal(await codeOf(client.request('tools/list', { cursor: '' })), -32602);
    assert.equal(await codeOf(client.request('tools/call', { name: 'echo' })), -32602);
    assert.equal(await codeOf(client.request('tools/call', { name: 'exec', arguments: 'text(1)' })), -32602);
  });

  test('each era has only its own methods', async (t) => {
    const client = await clientFor(t, where);
    assert.equal(await codeOf(client.request('ping')), client.modern ? -32601 : undefined);
    assert.equal(await codeOf(client.request('server/discover')), client.modern ? undefined : -32601);
  });

  test('stray notifications and responses are ignored', async (t) => {
    const client = await clientFor(t, where);
    const before = client.received.length;
    await client.send({ method: 'notifications/cancelled', params: { requestId: 999 } });
    await client.send({ method: 'notifications/cancelled', params: 7 });
    await client.send({ method: 'notifications/unheard_of' });
    await client.send({ id: 'never asked', result: { action: 'accept' } });
    assert.deepEqual(printed(await client.exec('text(1)')), ['1']);
    assert.equal(client.received.length, before + 1);
  });
});

test('initialize settles on the version asked for, or else the newest legacy one', async (t) => {
  const client = new Client(await serverFor(t), LEGACY);
  const settled = async (protocolVersion) => (await client.request('initialize', { protocolVersion })).result;
  for (const version of [LEGACY, '2025-06-18', '2025-03-26', '2024-11-05'])
    assert.equal((await settled(version)).protocolVersion, version);
  const { protocolVersion, capabilities, serverInfo } = await settled(MODERN);
  assert.deepEqual([protocolVersion, capabilities, serverInfo.name], [LEGACY, { tools: {} }, 'toolcell']);
  assert.equal(await codeOf(client.request('initialize')), -32602);
});

test('a request needs either initialize or the modern _meta', async (t) => {
  const client = new Client(await serverFor(t), LEGACY);
  const list = (_meta) => client.request('tools/list', { _meta });
  assert.equal(await codeOf(list({})), -32602);
  assert.equal(await codeOf(list({ [key('protocolVersion')]: MODERN })), -32602);
  const { error } = await list({ [key('protocolVersion')]: '2099-01-01', [key('clientCapabilities')]: {} });
  assert.deepEqual([error.code, error.data], [-32022, { supported: [MODERN], requested: '2099-01-01' }]);
  assert.deepEqual((await client.request('ping')).result, {});
});

test('one pipe can speak both eras', async (t) => {
  const client = await clientFor(t, { version: LEGACY });
  const _meta = { [key('protocolVersion')]: MODERN, [key('clientCapabilities')]: {} };
  assert.deepEqual((await client.request('server/discover', { _meta })).result.supportedVersions, [MODERN]);
  assert.equal((await client.exec('store("k", 1)', { _meta })).resultType, 'complete');
  assert.deepEqual(printed(await client.exec('text(load("k"))')), ['1']);
});

test('the id of an open request cannot be used again', async (t) => {
  const client = await clientFor(t, { version: LEGACY });
  const open = client.start('exec', { code: 'await tools.gate({}); text("first")' });
  await client.send({ id: open.id, method: 'tools/call', params: { name: 'exec', arguments: { code: 'text("second")' } } });
  assert.equal(await codeOf(open), -32600);
  client.server.openGate();
  assert.deepEqual(printed((await client.message((message) => message.id === open.id && message.result)).result), ['first']);
});
