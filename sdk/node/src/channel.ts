import { Caller } from "./caller.js";
import type { Connection } from "./connection.js";
import { messageOf, ToolcellError } from "./errors.js";
import { openFields, type CallerOptions, type RequestOptions, type SessionOptions } from "./options.js";
import {
  camelCased,
  readMcpApproval,
  type CallLine,
  type CheckpointLine,
  type ErrorLine,
  type Line,
  type RequestLine,
} from "./protocol.js";
import { Responder } from "./responder.js";
import { Spans, type EventFields } from "./telemetry.js";
import { declarationOf, toolsByName, type Tool } from "./tool.js";
import type { Checkpoint, CheckpointStore, JsonObject, OutputItem, SessionEvent } from "./types.js";

interface PendingReply {
  resolve(line: Line): void;
  reject(error: Error): void;
}

interface OpenProgram {
  store: CheckpointStore;
  /** Its latest checkpoint's way into the store. */
  saving?: Promise<void>;
}

/** A request has a number, and a program the id that its caller gave it. */
type Key = number | string;

/** Requests are numbered from 1. */
const stepKey = 0;
const stepEnds = ["toolcell.paused", "program_output", "toolcell.error"];

/** One session's side of the line protocol: matches replies to requests, and routes the other lines. */
export class Channel {
  readonly id: string;
  readonly opened: Promise<unknown>;
  readonly #connection: Connection;
  readonly #onEvent?: (event: SessionEvent) => void;
  readonly #warn: (message: string) => void;
  readonly #spans?: Spans;
  readonly #responder: Responder;
  readonly #replies = new Map<Key | undefined, PendingReply>();
  /** The caller of a script that has yielded stays here after its reply, until the script ends. */
  readonly #callers = new Map<Key | undefined, Caller>();
  readonly #programs = new Map<string, OpenProgram>();
  /** Stands in for the caller of what belongs to no request. */
  readonly #opener = new Caller({}, () => {});
  #lastRequest = 0;
  #endedBy?: Error;
  /** The lines that have come for the step that is open. */
  #stepLines?: Line[];

  /** Sends `toolcell.open`. Requests may follow at once, without waiting for `opened`. */
  constructor(id: string, connection: Connection, options: SessionOptions, warn: (message: string) => void) {
    const { traceContent = false, onEvent } = options;
    const tools = toolsByName(options.tools ?? {});
    this.id = id;
    this.#connection = connection;
    this.#onEvent = onEvent;
    this.#warn = warn;
    this.#spans = Spans.ifEnabled(traceContent);
    this.#responder = new Responder(tools, options, this, this.#spans);
    this.opened = this.request({
      ...openFields(options),
      type: "toolcell.open",
      tools: [...Array.from(tools, declarationOf), ...(options.declarations ?? [])],
      events: (onEvent ?? this.#spans) && { results: traceContent, output: traceContent },
    });
  }

  get tools(): Map<string, Tool> {
    return this.#responder.tools;
  }

  get ended(): boolean {
    return this.#endedBy !== undefined;
  }

  send(line: object): void {
    if (this.#endedBy) throw this.#endedBy;
    // First, so that toolcell knows whose line it is even if it refuses the rest.
    this.#connection.send({ session: this.id, ...line });
  }

  /** Gives the reply, or rejects with toolcell's error. */
  async request(line: object): Promise<Line> {
    const request = ++this.#lastRequest;
    this.send({ ...line, request });
    return this.#replyTo(request);
  }

  caughtUp(): Promise<unknown> {
    return this.request({ type: "toolcell.cells" }).catch(() => {});
  }

  async answer(call: unknown, format: string | undefined, options: RequestOptions): Promise<Line> {
    options.signal?.throwIfAborted();
    const request = ++this.#lastRequest;
    this.send({
      type: "toolcell.answer",
      request,
      call,
      format,
      context: this.#contextFor(options),
      stream: options.onOutput && true,
      yield_time_ms: options.yieldTimeMs,
      max_output_tokens: options.maxOutputTokens,
    });
    this.#callers.set(
      request,
      new Caller(options, () => this.send({ type: "toolcell.cancel", target: request, terminate: true })),
    );
    const reply = await this.#replyTo(request);
    options.signal?.throwIfAborted();
    return reply;
  }

  async runProgram(id: string, code: string, store: CheckpointStore, options: CallerOptions): Promise<Line> {
    if (typeof id !== "string" || id === "") throw new TypeError("a program needs an id, a string that is not empty");
    if (this.#programs.has(id)) throw new ToolcellError("repeated_call", `the program ${id} is running already`);
    const program: OpenProgram = { store };
    this.#programs.set(id, program);
    try {
      return await this.#resume(id, code, [...(await store.load(id))], options);
    } finally {
      // The next run must find every checkpoint of this one.
      await program.saving;
      this.#programs.delete(id);
    }
  }

  async #resume(id: string, code: string, checkpoints: Checkpoint[], options: CallerOptions): Promise<Line> {
    options.signal?.throwIfAborted();
    for (const checkpoint of checkpoints) {
      if (checkpoint?.type !== "toolcell_checkpoint" || checkpoint.call_id !== id) {
        throw new ToolcellError(
          "bad_checkpoint",
          `the store gave something that is not a checkpoint of the program ${id}`,
        );
      }
    }
    for (const checkpoint of checkpoints) this.send({ ...checkpoint, session: this.id });
    this.send({
      type: "program",
      call_id: id,
      code,
      mode: "continuous",
      acknowledge: true,
      context: this.#contextFor(options),
    });
    const caller: Caller = new Caller(options, () => void this.#releaseProgram(id, caller));
    this.#callers.set(id, caller);
    const reply = await this.#replyTo(id).finally(() => this.#responder.cancelAll(options.signal?.reason, caller));
    options.signal?.throwIfAborted();
    return reply;
  }

  /** For a session that only steps one program. Gives all that `line` causes, up to a pause or the program's output. */
  async step(line: object): Promise<Line[]> {
    this.send(line);
    const lines: Line[] = (this.#stepLines = []);
    await this.#replyTo(stepKey);
    return lines;
  }

  receive(line: Line): void {
    for (const warning of line.warnings ?? []) this.#warn(warning);
    if (line.reply_to !== undefined) return this.#settle(line.reply_to, line);
    if (this.#stepLines && line.type !== "toolcell.event") {
      this.#stepLines.push(line);
      if (!stepEnds.includes(line.type)) return;
      this.#stepLines = undefined;
      return this.#settle(stepKey, line);
    }
    switch (line.type) {
      case "toolcell.call":
        return this.#responder.call(line as CallLine, this.#callerOf(line));
      case "function_call":
        return this.#responder.call(
          { ...(line as CallLine), arguments: JSON.parse(line.arguments as string) },
          this.#callerOf(line),
        );
      case "toolcell.request":
        return this.#responder.request(line as RequestLine, this.#callerOf(line));
      case "mcp_approval_request":
        return this.#responder.request(readMcpApproval(line), this.#callerOf(line));
      case "toolcell.cancelled":
        return this.#responder.cancel(line.id as string);
      case "toolcell.started":
        this.#callerOf(line).startedScript = true;
        return;
      case "toolcell.ended":
        return this.#release(line.request);
      case "toolcell.output": {
        const caller = this.#callerOf(line);
        return caller.notify(() => caller.options.onOutput?.(camelCased<OutputItem>(line.item)));
      }
      case "toolcell.event":
        return this.#report(line.event as EventFields, line.request);
      case "toolcell_checkpoint": {
        const program = this.#programs.get(line.call_id as string);
        if (program)
          program.saving = this.#callerOf(line).runInAsyncScope(() =>
            this.#save(program.store, line as CheckpointLine),
          );
        return;
      }
      case "program_output":
        return this.#settle(line.call_id as string, line);
      case "toolcell.error":
        return this.#receiveError(line as ErrorLine);
    }
  }

  /** Fails what is still open, and every later request, with `error`. */
  end(error: ToolcellError): void {
    this.#endedBy ??= error;
    for (const key of this.#callers.keys()) this.#release(key);
    this.#responder.cancelAll(error);
    this.#spans?.endAll(error.code);
    for (const reply of this.#replies.values()) reply.reject(error);
    this.#replies.clear();
  }

  /** A release has no reply. The program's last lines are waited for, so that none is taken for its next run's. */
  async #releaseProgram(id: string, caller: Caller): Promise<void> {
    this.send({ type: "toolcell.release", call_id: id });
    await this.caughtUp();
    if (this.#callers.get(id) === caller) this.#settle(id, { type: "toolcell.done" });
  }

  #replyTo(key: Key): Promise<Line> {
    return this.#connection.keepAliveDuring(
      new Promise((resolve, reject) => this.#replies.set(key, { resolve, reject })),
    );
  }

  #contextFor({ metadata }: CallerOptions): JsonObject {
    return { metadata, traceparent: this.#spans?.traceparent() };
  }

  #callerOf(line: Line): Caller {
    const program = (line as CallLine).caller?.caller_id ?? (line.call_id as string | undefined);
    return this.#callers.get(line.request ?? program) ?? this.#opener;
  }

  #release(key: Key | undefined): void {
    this.#callers.get(key)?.release();
    this.#callers.delete(key);
  }

  #settle(key: Key, line: Line): void {
    const hasYielded = (line.observation as JsonObject | undefined)?.status === "yielded";
    if (!hasYielded || !this.#callers.get(key)?.startedScript) this.#release(key);
    const reply = this.#replies.get(key);
    this.#replies.delete(key);
    if (line.type !== "toolcell.error") return reply?.resolve(line);
    // The caller has written no lines, and would take the number for one of their own code.
    reply?.reject(new ToolcellError(line.code as string, (line.message as string).replace(/^line \d+: /, "")));
  }

  #receiveError(line: ErrorLine): void {
    // An answer of ours has crossed with its cancellation.
    if (line.code === "call_ended") return;
    if (line.call_id !== undefined && this.#programs.has(line.call_id)) this.#settle(line.call_id, line);
    else this.#warn(line.message);
  }

  #report(event: EventFields, request?: number): void {
    const caller = this.#callers.get(request ?? (event.caller_id as string | undefined)) ?? this.#opener;
    caller.runInAsyncScope(() => this.#spans?.record(event));
    const onEvent = this.#onEvent;
    if (onEvent) caller.notify(() => onEvent(camelCased<SessionEvent>(event)));
  }

  async #save(store: CheckpointStore, checkpoint: CheckpointLine): Promise<void> {
    const { call_id, sequence } = checkpoint;
    delete checkpoint.session;
    let error;
    try {
      await store.save(call_id, checkpoint);
    } catch (cause) {
      error = messageOf(cause);
    }
    if (!this.ended) this.send({ type: "toolcell.stored", call_id, sequence, error });
  }
}
