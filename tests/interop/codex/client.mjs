// Client for any program that speaks the code-mode host protocol.
// Node 20+, no packages.
//
//   import { startHost } from './client.mjs';
//   const host = await startHost('/path/to/codex-code-mode-host');   // or 'http://127.0.0.1:PORT'
//   const session = await host.openSession();
//   const r = await session.execute('text(await tools.add({a: 1, b: 2}))', {
//     tools: [{ name: 'add', handler: ({ a, b }) => a + b }],
//     yieldTimeMs: 10000,
//   });
//   // r = { status: 'completed'|'failed'|'yielded'|'terminated', cellId, items, error?, hostNs, missing? }
//   if (r.status === 'yielded') await session.wait(r.cellId, { yieldTimeMs: 1000 });
//   await session.terminate(r.cellId);
//   await session.close(); await host.close();
//
// A tool is { name, handler(input, call), kind?: 'function'|'freeform', description?, namespace?,
// toolName?, inputSchema?, outputSchema?, signature?, mcp? }. The handler's (awaited) value is the
// result; a throw fails the call; return rawJson(text) to send JSON text untouched.
// `call` is the decoded ToolCall; `call.signal` aborts if the host cancels it.
//
// Smoke test: node client.mjs HOST_PROGRAM ['JavaScript source']
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import http2 from 'node:http2';
import { Duplex } from 'node:stream';
import { pathToFileURL } from 'node:url';

// Message layouts: field number -> 'name:type'; a trailing * marks a repeated field.
const LAYOUTS = {
  Empty: {},
  Metrics: { 1: 'process_id:uint', 2: 'process_start_time_seconds:double', 3: 'cpu_seconds_total:double', 4: 'resident_memory_bytes:uint' },
  Limits: { 1: 'max_yield_time_ms:uint', 2: 'max_heap_size_bytes:uint' },
  OpenSessionRequest: { 1: 'cell_execution_limits:Limits', 2: 'output_truncation:uint', 3: 'max_pending_delegate_calls:uint', 5: 'heartbeat_interval_s:uint' },
  SessionEvent: { 1: 'opened:SessionOpened', 2: 'tool_call_cancelled:ToolCallCancelled', 3: 'notification:Notification', 4: 'notification_cancelled:NotificationCancelled', 5: 'cell_closed:CellClosed', 6: 'heartbeat:Empty' },
  SessionOpened: { 1: 'session_id:string', 2: 'output_truncation:uint', 3: 'supports_catalog_revision:uint', 4: 'supports_tool_catalog_signature:uint' },
  ToolCallCancelled: { 1: 'invocation_id:string' },
  Notification: { 1: 'notification_id:string', 2: 'execution_id:string', 3: 'cell_id:string', 4: 'call_id:string', 5: 'text:string' },
  NotificationCancelled: { 1: 'notification_id:string' },
  CellClosed: { 1: 'execution_id:string', 2: 'cell_id:string', 3: 'final_tool_call_sequence:uint' },
  CloseSessionRequest: { 1: 'session_id:string' },
  SubscribeRequest: { 1: 'session_id:string', 2: 'tool_names:ToolName*', 4: 'heartbeat_interval_s:uint' },
  ToolName: { 1: 'name:string', 2: 'namespace:string' },
  ToolCall: { 1: 'session_id:string', 2: 'execution_id:string', 3: 'cell_id:string', 4: 'invocation_id:string', 5: 'runtime_tool_call_id:string', 6: 'tool_name:ToolName', 7: 'tool_kind:uint', 8: 'input_json:string', 9: 'sequence:uint', 10: 'traceparent:string', 11: 'heartbeat:Empty' },
  CompleteRequest: { 1: 'session_id:string', 2: 'invocation_id:string', 3: 'succeeded:Succeeded', 4: 'failed:Failed' },
  Succeeded: { 1: 'output_json:string', 2: 'result_format:uint' },
  Failed: { 1: 'message:string' },
  AcknowledgeRequest: { 1: 'session_id:string', 2: 'notification_id:string' },
  ExecuteRequest: { 1: 'session_id:string', 2: 'execution_id:string', 3: 'tool_call_id:string', 4: 'source:string', 5: 'enabled_tools:ToolDefinition*', 6: 'yield_time_ms:uint', 7: 'max_output_tokens:uint', 8: 'catalog_revision:uint' },
  ToolDefinition: { 1: 'name:string', 2: 'tool_name:ToolName', 3: 'description:string', 4: 'kind:uint', 5: 'input_schema_json:string', 6: 'output_schema_json:string', 8: 'signature:string' },
  ExecuteEvent: { 1: 'started:Started', 2: 'outcome:Outcome' },
  Started: { 1: 'execution_id:string', 2: 'cell_id:string' },
  Outcome: { 1: 'cell_id:string', 2: 'content_items:Item*', 3: 'yielded:Empty', 4: 'terminated:Empty', 5: 'completed:Completed', 6: 'code_mode_host_duration_ns:uint' },
  Completed: { 1: 'error_text:string' },
  Item: { 1: 'text:Text', 2: 'image:Image', 3: 'audio:Audio' },
  Text: { 1: 'text:string' },
  Image: { 1: 'image_url:string', 2: 'detail:uint' },
  Audio: { 1: 'audio_url:string' },
  WaitRequest: { 1: 'session_id:string', 2: 'cell_id:string', 3: 'wait_id:string', 4: 'yield_time_ms:uint', 5: 'max_output_tokens:uint' },
  WaitResponse: { 1: 'live_cell:Outcome', 2: 'missing_cell:Outcome' },
  CancelWaitRequest: { 1: 'session_id:string', 2: 'wait_id:string' },
  YieldRequest: { 1: 'session_id:string', 2: 'execution_id:string', 3: 'wait_id:string' },
  TerminateRequest: { 1: 'session_id:string', 2: 'cell_id:string', 3: 'max_output_tokens:uint' },
};
export const SERVICE = '/codex.code_mode.v1.CodeModeHost/';
// method -> [request layout, response layout]
export const METHODS = {
  GetProcessMetrics: ['Empty', 'Metrics'],
  OpenSession: ['OpenSessionRequest', 'SessionEvent'],
  CloseSession: ['CloseSessionRequest', 'Empty'],
  SubscribeToToolCalls: ['SubscribeRequest', 'ToolCall'],
  CompleteToolCall: ['CompleteRequest', 'Empty'],
  AcknowledgeNotification: ['AcknowledgeRequest', 'Empty'],
  Execute: ['ExecuteRequest', 'ExecuteEvent'],
  Wait: ['WaitRequest', 'WaitResponse'],
  YieldObservation: ['YieldRequest', 'Empty'],
  CancelWait: ['CancelWaitRequest', 'Empty'],
  Terminate: ['TerminateRequest', 'WaitResponse'],
};

const FIELDS = Object.fromEntries(Object.entries(LAYOUTS).map(([message, layout]) => [message,
  new Map(Object.entries(layout).map(([number, text]) => {
    const [name, type] = text.replace('*', '').split(':');
    return [Number(number), { name, type, repeated: text.endsWith('*') }];
  }))]));

function varint(value) {
  const bytes = [];
  let n = BigInt(value);
  for (; n > 127n; n >>= 7n) bytes.push(Number(n & 127n) | 128);
  bytes.push(Number(n));
  return Buffer.from(bytes);
}

export function encode(message, value) {
  const parts = [];
  for (const [number, { name, type, repeated }] of FIELDS[message]) {
    if (value[name] === undefined) continue;
    for (const v of repeated ? value[name] : [value[name]]) {
      if (type === 'uint') {
        parts.push(varint(number << 3), varint(v));
      } else if (type === 'double') {
        parts.push(varint(number << 3 | 1), Buffer.from(new Float64Array([v]).buffer));
      } else {
        const body = type === 'string' ? Buffer.from(v) : encode(type, v);
        parts.push(varint(number << 3 | 2), varint(body.length), body);
      }
    }
  }
  return Buffer.concat(parts);
}

// Absent fields stay undefined. Fields not in LAYOUTS appear as unknown_<number>.
export function decode(message, buffer) {
  const out = {};
  let at = 0;
  const readVarint = () => {
    for (let n = 0, scale = 1; ; scale *= 128) {
      if (at >= buffer.length) throw new Error(`truncated ${message}`);
      const byte = buffer[at++];
      n += (byte & 127) * scale;
      if (byte < 128) return n;
    }
  };
  while (at < buffer.length) {
    const key = readVarint(), wire = key & 7;
    let v;
    if (wire === 0) v = readVarint();
    else {
      const size = wire === 2 ? readVarint() : wire === 1 ? 8 : 4;
      v = buffer.subarray(at, at += size);
    }
    const field = FIELDS[message].get(key >> 3);
    if (!field) { out[`unknown_${key >> 3}`] = wire === 0 ? v : v.toString(); continue; }
    if (field.type === 'string') v = v.toString();
    else if (field.type === 'double') v = v.readDoubleLE();
    else if (field.type !== 'uint') v = decode(field.type, v);
    if (field.repeated) (out[field.name] ??= []).push(v); else out[field.name] = v;
  }
  return out;
}

export function frame(body) {
  const head = Buffer.alloc(5);
  head.writeUInt32BE(body.length, 1);
  return Buffer.concat([head, body]);
}

// Returns a function that takes stream chunks and calls onMessage once per whole gRPC message.
export function unframer(onMessage) {
  let chunks = [], have = 0, need = 5;
  return chunk => {
    chunks.push(chunk);
    have += chunk.length;
    while (have >= need) {
      const all = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
      chunks = [all];
      need = 5 + all.readUInt32BE(1);
      if (have < need) return;
      const body = all.subarray(5, need);
      have -= need;
      chunks = have ? [all.subarray(need)] : [];
      need = 5;
      onMessage(body);
    }
  };
}

export class RpcError extends Error {
  constructor(code, message) { super(message); this.code = code; }
}

class RawJson { constructor(text) { this.text = text; } }
export const rawJson = text => new RawJson(text);

// `target` is a program to spawn (protocol on its stdin/stdout) or an http://IP:PORT URL.
export async function startHost(target, { args = [], stderr = 'inherit', env } = {}) {
  const options = { settings: { initialWindowSize: 1 << 24 }, maxSessionMemory: 1024 };
  let child;
  if (!target.startsWith('http://')) {
    child = spawn(target, args, { stdio: ['pipe', 'pipe', stderr], env });
    await new Promise((resolve, reject) => child.once('spawn', resolve).once('error', reject));
    options.createConnection = () => Duplex.from({ readable: child.stdout, writable: child.stdin }).on('error', () => {});
  }
  const connection = http2.connect(child ? 'http://code-mode-host' : target, options);
  await new Promise((resolve, reject) => connection.once('connect', resolve).on('error', reject));
  connection.setLocalWindowSize(1 << 26);
  return new Host(connection, child);
}

export class Host {
  constructor(connection, child) {
    this.connection = connection;
    this.child = child;
    this.pid = child?.pid;
    this.exited = child && new Promise(resolve => child.once('exit', (code, signal) => {
      connection.destroy();
      resolve({ code, signal });
    }));
  }

  // Any RPC. Resolves with the last response message; rejects with RpcError. Has a .cancel().
  rpc(method, request, onMessage) {
    const [requestType, responseType] = METHODS[method];
    let stream;
    const done = new Promise((resolve, reject) => {
      stream = this.connection.request({ ':method': 'POST', ':path': SERVICE + method, 'content-type': 'application/grpc', te: 'trailers' });
      let last, status, text = 'stream closed without a gRPC status';
      const readStatus = headers => {
        if (headers['grpc-status'] === undefined) return;
        status = Number(headers['grpc-status']);
        text = decodeURIComponent(headers['grpc-message'] ?? '');
      };
      stream.on('response', headers => { readStatus(headers); done.onHeaders?.(headers); });
      stream.on('trailers', readStatus);
      stream.on('data', unframer(body => { last = decode(responseType, body); onMessage?.(last); }));
      stream.on('error', error => { if (status === undefined) text = error.message; });
      stream.on('close', () => status === 0 ? resolve(last) : reject(new RpcError(status ?? 14, text)));
      stream.end(frame(encode(requestType, request)));
    });
    done.cancel = () => stream?.close(http2.constants.NGHTTP2_CANCEL);
    return done;
  }

  // truncation: 'client' (the host returns all output; the default) or 'server'.
  // onEvent sees every SessionEvent.
  async openSession({ truncation, maxYieldTimeMs, maxHeapBytes, maxPendingCalls, heartbeatS, onEvent } = {}) {
    const session = new Session(this, onEvent);
    const limited = maxYieldTimeMs !== undefined || maxHeapBytes !== undefined;
    session.opened = await new Promise((resolve, reject) => {
      session.lease = this.rpc('OpenSession', {
        cell_execution_limits: limited ? { max_yield_time_ms: maxYieldTimeMs, max_heap_size_bytes: maxHeapBytes } : undefined,
        output_truncation: { client: 1, server: 2 }[truncation],
        max_pending_delegate_calls: maxPendingCalls,
        heartbeat_interval_s: heartbeatS,
      }, event => event.opened ? resolve(event.opened) : session.handleEvent(event));
      session.lease.then(() => reject(new Error('session stream ended before it opened')), reject);
    });
    session.id = session.opened.session_id;
    await new Promise((resolve, reject) => {
      session.subscription = this.rpc('SubscribeToToolCalls', { session_id: session.id, heartbeat_interval_s: heartbeatS },
        call => call.heartbeat || session.handleCall(call));
      session.subscription.onHeaders = headers => Number(headers['grpc-status'] ?? 0) || resolve();
      session.subscription.catch(reject);
    });
    return session;
  }

  metrics() { return this.rpc('GetProcessMetrics', {}); }

  // Closes the connection; a spawned host that has not left within two seconds is killed.
  async close() {
    this.connection.destroy();
    if (!this.child) return;
    this.child.stdin.destroy();
    const timer = setTimeout(() => this.child.kill('SIGKILL'), 2000);
    const result = await this.exited;
    clearTimeout(timer);
    return result;
  }
}

const DETAILS = [undefined, 'auto', 'low', 'high', 'original'];
function toResult(outcome) {
  const error = outcome.completed?.error_text;
  const status = outcome.yielded ? 'yielded' : outcome.terminated ? 'terminated'
    : !outcome.completed ? 'invalid' : error === undefined ? 'completed' : 'failed';
  const items = (outcome.content_items ?? []).map(({ text, image, audio }) =>
    text ? { type: 'text', text: text.text ?? '' }
      : image ? { type: 'image', url: image.image_url, detail: DETAILS[image.detail ?? 0] }
        : { type: 'audio', url: audio.audio_url });
  return { status, cellId: outcome.cell_id, items, ...(error !== undefined && { error }), hostNs: outcome.code_mode_host_duration_ns ?? 0 };
}
const toWaitResult = r => r.live_cell ? toResult(r.live_cell) : { ...toResult(r.missing_cell), missing: true };
const json = value => value === undefined ? undefined : JSON.stringify(value);

export class Session {
  #executions = new Map(); // execution id -> options given to execute()
  #pending = new Map();    // invocation id -> cancel function
  #cancelledEarly = new Set();

  constructor(host, onEvent) { this.host = host; this.onEvent = onEvent; }

  // Other options: maxOutputTokens, callId, executionId, onNotify(text, notification), onStarted(cellId),
  // catalogRevision, and sendTools: false to refer to a revision the host already has.
  async execute(source, options = {}) {
    const { tools = [], executionId = randomUUID() } = options;
    this.#executions.set(executionId, options);
    const last = await this.host.rpc('Execute', {
      session_id: this.id, execution_id: executionId, tool_call_id: options.callId ?? 'call_1', source,
      enabled_tools: options.sendTools === false ? [] : tools.map(tool => ({
        name: tool.name,
        tool_name: { name: tool.toolName ?? tool.name, namespace: tool.namespace },
        description: tool.description,
        kind: tool.kind === 'freeform' ? 2 : 1,
        input_schema_json: json(tool.inputSchema),
        output_schema_json: json(tool.outputSchema),
        signature: tool.signature,
      })),
      yield_time_ms: options.yieldTimeMs, max_output_tokens: options.maxOutputTokens, catalog_revision: options.catalogRevision,
    }, event => event.started && options.onStarted?.(event.started.cell_id));
    if (!last?.outcome) throw new RpcError(13, 'execution ended without an outcome');
    return toResult(last.outcome);
  }

  async wait(cellId, { yieldTimeMs = 10000, maxOutputTokens, waitId = randomUUID() } = {}) {
    return toWaitResult(await this.host.rpc('Wait', { session_id: this.id, cell_id: cellId, wait_id: waitId, yield_time_ms: yieldTimeMs, max_output_tokens: maxOutputTokens }));
  }

  async terminate(cellId, { maxOutputTokens } = {}) {
    return toWaitResult(await this.host.rpc('Terminate', { session_id: this.id, cell_id: cellId, max_output_tokens: maxOutputTokens }));
  }

  cancelWait(waitId) { return this.host.rpc('CancelWait', { session_id: this.id, wait_id: waitId }); }

  yieldObservation({ executionId, waitId }) {
    return this.host.rpc('YieldObservation', { session_id: this.id, execution_id: executionId, wait_id: waitId });
  }

  async close() {
    try { await this.host.rpc('CloseSession', { session_id: this.id }); } finally {
      this.lease.cancel();
      this.subscription.cancel();
      for (const cancel of this.#pending.values()) cancel();
    }
  }

  handleEvent(event) {
    this.onEvent?.(event);
    if (event.notification) {
      this.#executions.get(event.notification.execution_id)?.onNotify?.(event.notification.text ?? '', event.notification);
    } else if (event.tool_call_cancelled) {
      const id = event.tool_call_cancelled.invocation_id, cancel = this.#pending.get(id);
      if (cancel) cancel(); else this.#cancelledEarly.add(id);
    } else if (event.cell_closed) {
      // A call can still be on its way over the other stream.
      setTimeout(() => this.#executions.delete(event.cell_closed.execution_id), 1000).unref();
    }
  }

  async handleCall(call) {
    const options = this.#executions.get(call.execution_id);
    if (!options) return;
    let cancelled = this.#cancelledEarly.delete(call.invocation_id), controller;
    this.#pending.set(call.invocation_id, () => { cancelled = true; controller?.abort(); });
    Object.defineProperty(call, 'signal', { get() {
      controller ??= new AbortController();
      if (cancelled) controller.abort();
      return controller.signal;
    } });
    const reply = { session_id: this.id, invocation_id: call.invocation_id };
    try {
      const tool = options.tools.find(t => (t.toolName ?? t.name) === call.tool_name.name && t.namespace === call.tool_name.namespace);
      const value = await tool.handler(call.input_json === undefined ? undefined : JSON.parse(call.input_json), call);
      reply.succeeded = { output_json: value instanceof RawJson ? value.text : json(value) ?? 'null', result_format: tool.mcp ? 1 : undefined };
    } catch (error) {
      reply.failed = { message: error instanceof Error ? error.message : String(error) };
    }
    this.#pending.delete(call.invocation_id);
    if (cancelled) return;
    await this.host.rpc('CompleteToolCall', reply).catch(error => {
      // Cancelled, not found and unavailable all mean the cell or session went away first.
      if (![1, 5, 14].includes(error.code) && !this.host.connection.destroyed) console.error(`CompleteToolCall: ${error.message}`);
    });
  }
}

if (process.argv[1] && import.meta.url === pathToFileURL(process.argv[1]).href) {
  const [program, source = 'text(await tools.echo({ a: 1 })); yield_control(); await new Promise(r => setTimeout(r, 20)); text("done");'] = process.argv.slice(2);
  if (!program) { console.error('usage: node client.mjs HOST_PROGRAM [SOURCE]'); process.exit(2); }
  const host = await startHost(program);
  const session = await host.openSession();
  let result = await session.execute(source, { tools: [{ name: 'echo', handler: input => input }], onNotify: text => console.log('notify:', text) });
  for (; console.log(JSON.stringify(result)), result.status === 'yielded';) result = await session.wait(result.cellId);
  await session.close();
  await host.close();
}
