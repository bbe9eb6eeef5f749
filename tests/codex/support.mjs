import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { encode, frame, METHODS, SERVICE, startHost } from '../interop/codex/client.mjs';

export const program = process.env.CODEX_HOST_PROGRAM;
export const MiB = 2 ** 20;
/** A yield time that no test outlasts. */
export const noYield = { yieldTimeMs: 3_600_000 };
export const sleepForever = 'await new Promise(resolve => setTimeout(resolve, 1e9));';
export const UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;

/** Messages in the order they came. `next` waits for one. */
export class Inbox {
  all = [];
  #read = 0;
  #arrival = Promise.withResolvers();

  add = (message) => {
    this.all.push(message);
    this.#arrival.resolve();
    this.#arrival = Promise.withResolvers();
  };

  async next() {
    while (this.#read === this.all.length) await this.#arrival.promise;
    return this.all[this.#read++];
  }
}

/** A host that is closed when the test ends. */
export async function hostFor(test, options) {
  const host = await startHost(program, options);
  test.after(() => host.close());
  return host;
}

export async function sessionFor(test, options = {}) {
  const host = await hostFor(test, options);
  const events = new Inbox();
  const session = await host.openSession({ ...options, onEvent: events.add });
  return { host, session, events };
}

/** A session without a subscription, for tests that make and answer their own. */
export async function bareSessionFor(test, request = {}) {
  const host = await hostFor(test);
  const events = new Inbox();
  const lease = host.rpc('OpenSession', request, events.add);
  lease.catch(() => {});
  const { session_id } = (await events.next()).opened;
  const rpc = (method, fields, onMessage) => host.rpc(method, { session_id, ...fields }, onMessage);
  return {
    host, session_id, events, lease, rpc,
    async execute(source, fields) {
      const defaults = { execution_id: randomUUID(), tool_call_id: 'call', yield_time_ms: noYield.yieldTimeMs };
      return (await rpc('Execute', { ...defaults, source, ...fields })).outcome;
    },
    async subscribe(fields) {
      const calls = new Inbox();
      calls.stream = rpc('SubscribeToToolCalls', fields, calls.add);
      await new Promise((resolve, reject) => {
        calls.stream.onHeaders = (headers) => headers['grpc-status'] ?? resolve();
        calls.stream.catch(reject);
      });
      return calls;
    },
  };
}

export const definition = (name, fields) => ({ name, tool_name: { name }, kind: 1, ...fields });

/** The text of a result, without the notes. */
export const texts = (result) => (result.items ?? result.content_items?.map((item) => item.text) ?? [])
  .map((item) => item.text).filter((text) => !text.startsWith('[toolcell]'));

/** Starts a cell that never ends, and returns its id. */
export async function idleCell(session) {
  return (await session.execute(sleepForever, { yieldTimeMs: 0 })).cellId;
}

export const hasStatus = (code, promise) => assert.rejects(promise, { code });

/** An HTTP/2 stream to a method, with nothing written yet. */
export function streamTo(host, method, headers) {
  return host.connection
    .request({ ':method': 'POST', ':path': SERVICE + method, 'content-type': 'application/grpc', ...headers })
    .on('error', () => {});
}

/** Sends a request, and leaves its replies unread. */
export function unreadStream(host, method, request) {
  return streamTo(host, method).end(frame(encode(METHODS[method][0], request)));
}

/** The status of a request that is refused without a message. */
export async function refusalOf(stream) {
  const [headers] = await once(stream, 'response');
  return Number(headers['grpc-status']);
}
