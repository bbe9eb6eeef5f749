import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { assertFails, clientFor, connect, everywhere, LEGACY, MODERN, printed, statusOf, until, untilExists } from './support.mjs';

const fake = fileURLToPath(new URL('../mcp/fake_server.mjs', import.meta.url));
const serverOf = (era) => ({ command: process.execPath, args: [fake, era, 'stdio', '.'] });
const files = { 'servers.json': JSON.stringify({ mcpServers: { old: serverOf('legacy'), new: serverOf('modern') } }) };
const withServers = { files, args: ['--mcp-config', 'servers.json'], capabilities: { elicitation: {} } };
const ask = (server) => `text((await tools.mcp__${server}__ask({})).content[0].text);`;
const isQuestion = (message) => message.method === 'elicitation/create';

/** On a busy machine, toolcell may begin to serve before the other servers have started. */
async function clientWithServers(t, options) {
  const client = await clientFor(t, options);
  const ofBoth = /mcp__new__echo[^]*mcp__old__echo/;
  await until(async () => ofBoth.test((await client.request('tools/list')).result.tools[0].description));
  return client;
}

everywhere((where) => {
  test('a script joins the results of other servers, whose tools are declared and found', async (t) => {
    const client = await clientWithServers(t, { ...where, ...withServers });
    assert.match((await client.request('tools/list')).result.tools[0].description, /mcp__new__echo[^]*mcp__old__echo/);
    const found = await client.call('tool_search', { query: 'mcp__old__echo' });
    assert.equal(found.structuredContent.tools[0].name, 'mcp__old__echo');
    const result = await client.exec(`const both = await Promise.all([tools.mcp__old__echo({ n: 1 }), tools.mcp__new__echo({ n: 2 })]);
      text(both.map(each => each.structuredContent.n))`);
    assert.deepEqual(printed(result), ['[1,2]']);
  });

  test('their questions reach the user, under their names', async (t) => {
    const client = await clientWithServers(t, { ...where, ...withServers });
    const answer = ({ message }) => (message === 'The MCP server `old` asks: Which colour?'
      ? { action: 'accept', content: { colour: 'red' } } : { action: 'decline' });
    assert.deepEqual(printed(await client.exec(ask('old') + ask('new'), { answer })).map((text) => JSON.parse(text)),
      [{ action: 'accept', content: { colour: 'red', count: 3 } }, { action: 'decline' }]);
  });
});

test('a question is dismissed if the client cannot ask', async (t) => {
  const client = await clientWithServers(t, { version: MODERN, ...withServers, capabilities: {} });
  assert.deepEqual(printed(await client.exec(ask('new'))), ['{"action":"cancel"}']);
});

test('a question that could belong to either of two sessions is shown to neither', async (t) => {
  const client = await clientWithServers(t, { version: LEGACY, transport: 'http', ...withServers });
  const other = await connect(client.server, { version: LEGACY, ...withServers });
  await other.exec('const call = tools.mcp__old__wait({}); await tools.mcp__old__echo({}); yield_control(); await call');
  assert.deepEqual(printed(await client.exec(ask('old'))), ['{"action":"cancel"}']);
  assert.ok(![...client.received, ...other.received].some(isQuestion));
});

test('a question is withdrawn when its server dies, and the script goes on', async (t) => {
  const client = await clientWithServers(t, { version: LEGACY, ...withServers });
  const running = client.exec(`const asked = tools.mcp__old__ask({}).catch(() => text("failed"));
    ${untilExists('kill')} await tools.mcp__old__die({}).catch(() => {}); await asked; await tools.gate({})`);
  const { id } = await client.message(isQuestion);
  await client.exec('await tools.exec_command({ cmd: "touch kill" })');
  await client.message(({ method, params }) => method === 'notifications/cancelled' && params.requestId === id);
  client.server.openGate();
  assert.deepEqual([statusOf(await running), printed(await running)], ['completed', ['failed']]);
});

test('a server that dies fails only its own call, and a tool that it adds later is found', async (t) => {
  const client = await clientWithServers(t, { version: MODERN, ...withServers });
  assertFails(await client.exec('await tools.mcp__old__die({})'), /last words/);
  await client.exec('await tools.mcp__old__change({})');
  await until(async () => (await client.call('tool_search', { query: 'added' })).structuredContent.tools.length > 0);
  assert.deepEqual(printed(await client.exec('text((await tools.mcp__old__added({})).content[0].text)')), ['new']);
});

test('a question that could belong to either of two scripts is put through the one that is watched', async (t) => {
  const client = await clientWithServers(t, { version: LEGACY, ...withServers });
  await client.exec('const call = tools.mcp__old__wait({}); await tools.mcp__old__echo({}); yield_control(); await call');
  assert.deepEqual(printed(await client.exec(ask('old'), { answer: () => ({ action: 'decline' }) })), ['{"action":"decline"}']);
});

test('a server that is slow to start holds up nobody, and its tools appear later', async (t) => {
  const late = { command: 'sh', args: ['-c', 'until test -e open; do sleep 0.1; done; exec "$@"', 'sh', process.execPath, fake, 'legacy', 'stdio', '.'] };
  const servers = JSON.stringify({ mcpServers: { late: { ...late, startup_timeout_sec: 3600 } } });
  const client = await clientFor(t, { version: LEGACY, ...withServers, files: { 'servers.json': servers } });
  client.server.openGate();
  await until(async () => (await client.call('tool_search', { query: 'mcp__late__echo' })).structuredContent.tools.length > 0);
});

test('half a surrogate pair in a request becomes U+FFFD', async (t) => {
  const client = await clientFor(t, { version: MODERN });
  assert.deepEqual(printed(await client.exec('text("a\ud83d")')), ['a\uFFFD']);
});
