import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, clientFor, everywhere, LEGACY, MODERN, PATIENT, printed, sleepForGood, statusOf, until } from './support.mjs';

const progressOf = (client) => client.received.filter(({ method }) => method === 'notifications/progress').map(({ params }) => params);
const withToken = (progressToken) => ({ _meta: { progressToken } });

everywhere((where) => {
  test('a script calls tools, and its output follows the header', async (t) => {
    const client = await clientFor(t, where);
    const result = await client.exec('text(await tools.echo({ word: "né\\n" })); text(2)');
    assert.match(result.content[0].text, /^Script completed\nWall time [\d.]+ seconds\nOutput:\n$/);
    assert.deepEqual(JSON.parse(printed(result)[0]), { word: 'né\n' });
    assert.deepEqual([printed(result)[1], result.isError], ['2', false]);
  });

  test('what the model can mend is a result with isError', async (t) => {
    const client = await clientFor(t, where);
    assertFails(await client.exec('text("before"); null.x'), /before[^]*TypeError/);
    assertFails(await client.call('exec', {}), /invalid arguments for `exec`.*code/);
    assertFails(await client.call('exec', { code: ' ' }), /JavaScript/);
    assertFails(await client.call('wait', { cell_id: '99' }), /99/);
    assertFails(await client.call('wait', { cell_id: '1', yield_time_ms: -1 }), /0 or more/);
  });

  test('wait follows a script that has yielded, or ends it', async (t) => {
    const client = await clientFor(t, where);
    const started = await client.exec('text("one"); yield_control(); await tools.gate({}); text("two")');
    assert.match(started.content[0].text, /^Script running with cell ID 1\n/);
    assert.equal(statusOf(await client.wait(started, { yield_time_ms: 0, max_tokens: null })), 'yielded');
    client.server.openGate();
    assert.deepEqual([printed(started), printed(await client.wait(started, { yield_time_ms: 1e30 }))], [['one'], ['two']]);
    const endless = await client.exec(`yield_control(); ${sleepForGood}`);
    assert.equal(statusOf(await client.wait(endless, { terminate: true })), 'terminated');
  });

  test('notifications come as progress while the script runs', async (t) => {
    const client = await clientFor(t, where);
    const running = client.exec('notify("a"); notify("b"); await tools.gate({})', withToken('token'));
    await client.message(({ params }) => params?.message === 'b');
    client.server.openGate();
    assert.deepEqual(printed(await running), []);
    assert.deepEqual(progressOf(client), [
      { progressToken: 'token', progress: 1, message: 'a' }, { progressToken: 'token', progress: 2, message: 'b' }]);
  });

  test('without a progress token, notifications come with the result', async (t) => {
    const client = await clientFor(t, where);
    assert.deepEqual(printed(await client.exec('notify("a")')), ['Cell 1 notified: a']);
  });

  test('a notification that nobody was watching for goes to the next wait', async (t) => {
    const client = await clientFor(t, where);
    const started = await client.exec('yield_control(); notify("late"); await tools.gate({})', withToken(1));
    await client.server.atGate();
    await client.wait(started, { yield_time_ms: 0 }, withToken(2));
    assert.deepEqual(progressOf(client), [{ progressToken: 2, progress: 1, message: 'late' }]);
  });

  test('cancelling exec ends the script and its calls, and gets no response', async (t) => {
    const client = await clientFor(t, where);
    await client.exec('');
    const request = client.start('exec', { code: 'store("k", 1); await tools.gate({})' });
    const isGone = await client.server.atGate();
    await request.cancel();
    await until(isGone);
    assert.deepEqual(printed(await client.exec('text(load("k") ?? "dropped")')), ['dropped']);
    assert.ok(!client.received.some((message) => message.id === request.id));
  });

  test('cancelling wait leaves the script running, and loses no output', async (t) => {
    const client = await clientFor(t, where);
    const started = await client.exec('yield_control(); text("kept"); notify("ready"); await tools.gate({})');
    const request = client.start('wait', { cell_id: '1', yield_time_ms: PATIENT }, withToken(1));
    await client.message(({ params }) => params?.message === 'ready');
    assertFails(await client.wait(started), /already/);
    await request.cancel();
    const next = await until(async () => {
      const result = await client.wait(started, { yield_time_ms: 0 });
      return !result.isError && result;
    });
    assert.deepEqual([statusOf(next), printed(next)], ['yielded', ['kept']]);
  });
});

test('progress goes to the right call among many, some of them refused', async (t) => {
  const client = await clientFor(t, { version: MODERN });
  const sources = Array.from({ length: 30 }, (_, n) => (n % 3 === 0 ? '// @exec: {\n' : '') + `notify("${n}")`);
  client.server.child.stdin.cork();
  const calls = sources.map((code, n) => client.call('exec', { code }, withToken(n)));
  client.server.child.stdin.uncork();
  assert.deepEqual((await Promise.all(calls)).map((result) => result.isError), sources.map((_, n) => n % 3 === 0));
  assert.equal(progressOf(client).length, 20);
  for (const { progressToken, message } of progressOf(client)) assert.equal(message, String(progressToken));
});

test('notifications that cannot be delivered are bounded', async (t) => {
  const client = await clientFor(t, { version: MODERN, args: ['--notification-mib', '0.01'] });
  const result = await client.exec(`for (;;) { notify("x".repeat(1000)); await new Promise(go => setTimeout(go)); }`);
  assertFails(result, /notification/);
  assert.equal(printed(result).filter((text) => text.startsWith('Cell 1 notified')).length, 10);
});

test('images and audio come as blocks, and one that is not Base64 spoils nothing else', async (t) => {
  const client = await clientFor(t, { version: MODERN });
  const { content } = await client.exec(`
    image("data:image/png;name=dot;base64,iVBO\\nRw"); audio({ type: "audio", data: "AAAA", mimeType: "audio/mpeg" });
    image("data:image/png;base64,<svg>"); image("data:image/svg+xml,svg"); image("data:")`);
  assert.deepEqual(content.slice(1, 3), [
    { type: 'image', mimeType: 'image/png', data: 'iVBORw==' }, { type: 'audio', mimeType: 'audio/mpeg', data: 'AAAA' }]);
  assert.deepEqual(content.slice(3).map((block) => /left out/.test(block.text)), [true, true, true]);
});

test('a revision without audio is told that some was left out', async (t) => {
  const client = await clientFor(t, { version: '2024-11-05' });
  assert.match((await client.exec('audio("data:audio/mpeg;base64,AAAA")')).content[1].text, /audio here was left out/);
});

test('a result names the back end once a command has been sandboxed', async (t) => {
  const client = await clientFor(t, { version: LEGACY });
  assert.equal((await client.exec('1'))._meta['toolcell/sandbox'], undefined);
  const result = await client.exec('text((await tools.exec_command({ cmd: "printf $TOOLCELL_SANDBOX", login: false })).output)');
  assert.deepEqual([result._meta['toolcell/sandbox']], printed(result));
});

test('the shared flags apply, and a runaway ends only itself', async (t) => {
  const client = await clientFor(t, { version: LEGACY, args: ['--cpu-seconds', '0.2', '--lenient', '--no-builtin-tools'] });
  assertFails(await client.exec('for (;;);'), /CPU/i);
  assert.deepEqual(printed(await client.exec('console.log("exec_command" in tools)')), ['false']);
});

test('a script yields at the longest yield time, whatever its pragma or a wait asks for', async (t) => {
  const client = await clientFor(t, { version: '2025-11-25', args: ['--max-yield-seconds', '0.05'] });
  const started = await client.exec(sleepForGood);
  assert.deepEqual([statusOf(started), statusOf(await client.wait(started, { yield_time_ms: 1e9 }))], ['yielded', 'yielded']);
});
