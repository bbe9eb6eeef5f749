import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { describe } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

export const program = process.env.TOOLCELL_PROGRAM;
export const MODERN = '2026-07-28';
export const LEGACY = '2025-11-25';
export const PATIENT = 3_600_000;
export const sleepForGood = 'await new Promise(resolve => setTimeout(resolve, 1e9));';
/** A statement of a script that waits for a file in the server's folder. */
export const untilExists = (name) => `while ((await tools.exec_command({ cmd: "test -e ${name}" })).exit_code !== 0);`;
export const key = (name) => `io.modelcontextprotocol/${name}`;

/** Declares the same tests for each era on each transport. */
export function everywhere(declare) {
  for (const version of [LEGACY, MODERN]) {
    for (const transport of ['stdio', 'http']) describe(`${version} on ${transport}`, () => declare({ version, transport }));
  }
}

/** Waits for what another process brings about, and returns it. CTest's own limit ends a test that has gone wrong. */
export async function until(condition) {
  for (;; await sleep(5)) {
    const value = await condition();
    if (value) return value;
  }
}

/** `toolcell mcp` with the tools of tools.json, in a folder of its own. It is stopped when the test ends. */
export async function serverFor(test, { transport = 'stdio', args = [], env = {}, files = {}, under = [] } = {}) {
  const folder = fs.mkdtempSync(path.join(tmpdir(), 'toolcell-mcp-'));
  const inFolder = (name) => path.join(folder, name);
  fs.copyFileSync(new URL('tools.json', import.meta.url), inFolder('tools.json'));
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(inFolder(name), content);
  const listen = transport === 'http' ? ['--http', '0'] : [];
  const [command, ...words] = [...under, program, 'mcp', '--tools', 'tools.json', ...listen, ...args];
  const child = spawn(command, words,
    { cwd: folder, env: { ...process.env, ...env }, stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(child, 'exit').then(([code, signal]) => code ?? signal);
  test.after(async () => {
    child.kill('SIGINT');
    const status = await exited;
    fs.rmSync(folder, { recursive: true });
    assert.ok([0, 130, 143].includes(status), `the server ended with ${status}`);
  });
  const lines = createInterface({ input: child.stdout });
  return {
    child, exited, lines, folder,
    url: transport === 'http' ? (await once(lines, 'line'))[0] : undefined,
    openGate: () => fs.writeFileSync(inFolder('open'), ''),
    /** Waits for a call of `gate`, and returns a test of whether its process is gone. */
    async atGate() {
      await until(() => fs.existsSync(inFolder('pid')));
      const pid = fs.readFileSync(inFolder('pid'), 'utf8').trim();
      return () => !fs.existsSync(`/proc/${pid}`);
    },
  };
}

/** One HTTP request. Each message of the response goes to `onMessage` as it comes. */
export function exchange(url, { body, headers, onMessage, ...options } = {}) {
  const given = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers };
  return new Promise((resolve, reject) => {
    const sent = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
    const request = http.request(url, { method: 'POST', headers: sent, ...options }, (response) => {
      const messages = [];
      const prefix = response.headers['content-type'] === 'text/event-stream' ? 'data: ' : '';
      createInterface({ input: response }).on('error', reject).on('line', (line) => {
        if (!line.startsWith(prefix)) return;
        messages.push(JSON.parse(line.slice(prefix.length)));
        onMessage?.(messages.at(-1));
      }).on('close', () => resolve({ status: response.statusCode, headers: response.headers, messages }));
    });
    request.on('error', reject).end(typeof body === 'object' ? JSON.stringify(body) : body);
  });
}

/** A client of either era on either transport, which hides nothing of the protocol. */
export class Client {
  /** Every message that has come. */
  received = [];
  /** The handle that the server gave, which exec() and wait() pass on. */
  session;
  headers = {};
  /** Whether it repeats the handle in a header, as a modern client must for a named instance. */
  mirrorsSession = false;
  #ids = 0;
  #listeners = new Set();

  constructor(server, version, capabilities = {}) {
    Object.assign(this, { server, version, capabilities, modern: version === MODERN });
    server.lines.on('line', (line) => this.#take(JSON.parse(line)));
  }

  #take = (message) => {
    this.received.push(message);
    for (const listener of this.#listeners) listener(message);
  };

  /** The first message that fits, whether it has come or is yet to. */
  message(fits) {
    return new Promise((resolve) => {
      const listener = (message) => fits(message) && this.#listeners.delete(listener) && resolve(message);
      this.#listeners.add(listener);
      this.received.forEach(listener);
    });
  }

  async send(fields, signal) {
    const body = { jsonrpc: '2.0', ...fields };
    if (!this.server.url) return void this.server.child.stdin.write(`${JSON.stringify(body)}\n`);
    const routing = this.modern ? { 'mcp-method': body.method, 'mcp-name': body.params?.name } : {};
    if (this.mirrorsSession) routing['mcp-param-session'] = body.params?.arguments?.session;
    const headers = { 'mcp-protocol-version': this.version, ...routing, ...this.headers };
    const response = await exchange(this.server.url, { body, headers, signal, onMessage: this.#take });
    this.headers['mcp-session-id'] ??= response.headers['mcp-session-id'];
    return response;
  }

  /** A promise of the response, with the request's `id` and a way to `cancel` it. */
  request(method, params = {}) {
    const id = ++this.#ids;
    const own = this.modern ? { [key('protocolVersion')]: MODERN, [key('clientCapabilities')]: this.capabilities } : {};
    const connection = new AbortController();
    const sent = this.send({ id, method, params: { ...params, _meta: { ...own, ...params._meta } } }, connection.signal);
    const ended = sent.catch((error) => assert.ok(connection.signal.aborted, error));
    const hangUp = () => connection.abort();
    const cancel = this.modern && this.server.url
      ? hangUp : () => this.send({ method: 'notifications/cancelled', params: { requestId: id } });
    const response = this.message((message) => message.id === id && !message.method);
    return Object.assign(ended.then(() => response), { id, cancel, hangUp });
  }

  start(name, args, more) {
    return this.request('tools/call', { name, arguments: { session: this.session, ...args }, ...more });
  }

  /** Calls a tool to its end. `answer` is given the parameters of each question. */
  async call(name, args, { answer, ...more } = {}) {
    const listener = async ({ id, method, params }) =>
      method === 'elicitation/create' && this.send({ id, result: await answer(params) });
    if (answer) this.#listeners.add(listener);
    let { result, error } = await this.start(name, args, more);
    while (result?.resultType === 'input_required') {
      const inputResponses = {};
      for (const [id, { params }] of Object.entries(result.inputRequests)) inputResponses[id] = await answer(params);
      ({ result, error } = await this.start(name, args, { ...more, inputResponses, requestState: result.requestState }));
    }
    this.#listeners.delete(listener);
    assert.equal(error, undefined);
    this.session ??= result._meta?.['toolcell/session'];
    return result;
  }

  exec(code, options) {
    return this.call('exec', { code: `// @exec: {"yield_time_ms": ${PATIENT}}\n${code}` }, options);
  }

  wait(started, args, options) {
    return this.call('wait', { cell_id: started._meta['toolcell/cellId'], yield_time_ms: PATIENT, ...args }, options);
  }
}

export async function connect(server, { version, capabilities = {} }) {
  const client = new Client(server, version, capabilities);
  if (client.modern) return client;
  await client.request('initialize', { protocolVersion: version, capabilities, clientInfo: { name: 'test', version: '1' } });
  await client.send({ method: 'notifications/initialized' });
  return client;
}

export const clientFor = async (test, options) => connect(await serverFor(test, options), options);

export const statusOf = (result) => result._meta['toolcell/status'];
/** What the script printed: the texts of a result, without the header and the notes. */
export const printed = (result) =>
  result.content.slice(1).map((block) => block.text).filter((text) => text && !text.startsWith('[toolcell]'));

export function assertFails(result, pattern) {
  assert.equal(result.isError, true);
  assert.match(result.content.map((block) => block.text).join('\n'), pattern);
}
