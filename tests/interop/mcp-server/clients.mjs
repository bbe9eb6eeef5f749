// Has each official client use `toolcell mcp`, on stdio and over HTTP.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { launch } from './launch.mjs';
import { clients, connect } from './official.mjs';

const command = `${process.env.TOOLCELL_BIN}/toolcell`;
const args = ['mcp', '--tools', fileURLToPath(new URL('../../mcp_server/tools.json', import.meta.url))];
const firstPrinted = (result) => result.content[1].text.trim();

async function connectionFor(t, kind, transport, answer) {
  const env = { ...process.env, TOOLCELL_MCP_TOKEN: 'sesame' };
  const server = transport === 'http' && await launch(command, [...args, '--http', '0'], { env });
  let connection;
  t.after(async () => {
    await connection?.client.close();
    if (server) await server.stop();
  });
  const target = server ? { url: server.url, headers: { Authorization: 'Bearer sesame' } } : { command, args };
  return (connection = await connect(kind, target, answer));
}

function declareTests(kind, transport) {
  test('lists and searches', async (t) => {
    const { client } = await connectionFor(t, kind, transport);
    assert.equal(client.getNegotiatedProtocolVersion?.() ?? '2025-11-25', kind.version ?? '2025-11-25');
    assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name), ['exec', 'wait', 'tool_search']);
    const found = await client.callTool({ name: 'tool_search', arguments: { query: 'weather' } });
    assert.equal(found.structuredContent.tools[0].name, 'forecast');
  });

  test('runs scripts that share a store, fail, and give images', async (t) => {
    const { call } = await connectionFor(t, kind, transport);
    await call('exec', { code: 'store("k", await tools.echo({ n: 1 }))' });
    assert.equal(firstPrinted(await call('exec', { code: 'text(load("k"))' })), '{"n":1}');
    assert.equal((await call('exec', { code: 'null.x' })).isError, true);
    const { content } = await call('exec', { code: 'image("data:image/png;base64,iVBORw==")' });
    assert.deepEqual(content[1], { type: 'image', data: 'iVBORw==', mimeType: 'image/png' });
  });

  test('hears progress, cancels a wait, and terminates', async (t) => {
    const { call } = await connectionFor(t, kind, transport);
    const code = 'yield_control(); notify("halfway"); await new Promise(resolve => setTimeout(resolve, 1e9))';
    const cell_id = (await call('exec', { code }))._meta['toolcell/cellId'];
    const cancellation = new AbortController();
    const options = { signal: cancellation.signal, onprogress: ({ message }) => cancellation.abort(message) };
    await assert.rejects(call('wait', { cell_id, yield_time_ms: 50_000 }, options), /halfway/);
    assert.match((await call('wait', { cell_id, terminate: true })).content[0].text, /^Script terminated/);
  });

  test('approves some of a long series of calls', async (t) => {
    const answer = ({ message }) => (/[02468]\}/.test(message) ? { action: 'accept', content: {} } : { action: 'decline' });
    const { call } = await connectionFor(t, kind, transport, answer);
    let result = await call('exec', { code: `let marks = "";
      for (let n = 0; n < 12; ++n) marks += await tools.refund({ n }).then(() => "+", () => "-");
      text(marks)` });
    while (result._meta['toolcell/status'] === 'yielded') result = await call('wait', { cell_id: '1' });
    assert.equal(firstPrinted(result), '+-'.repeat(6));
  });

  test('is denied approval if it cannot ask', async (t) => {
    const { call } = await connectionFor(t, kind, transport);
    assert.match(firstPrinted(await call('exec', { code: 'await tools.refund({}).catch(text)' })), /cannot ask its user/);
  });
}

for (const kind of clients) {
  for (const transport of ['stdio', 'http']) describe(`${kind.name} on ${transport}`, () => declareTests(kind, transport));
}

test("a script that asks for a minute yields before the client's own timeout", async (t) => {
  const { call } = await connectionFor(t, clients[0], 'stdio');
  const code = '// @exec: {"yield_time_ms": 60000}\nawait new Promise(resolve => setTimeout(resolve, 1e9))';
  assert.equal((await call('exec', { code }))._meta['toolcell/status'], 'yielded');
});
