import type { Caller } from "./caller.js";
import { messageOf } from "./errors.js";
import type { Handlers } from "./options.js";
import { camelCased, type CallLine, type RequestLine } from "./protocol.js";
import { parse } from "./schema.js";
import type { Spans } from "./telemetry.js";
import { toolSpelled, type Tool } from "./tool.js";
import type { ApprovalRequest, CallContext, Elicitation, JsonObject, TokenRequest } from "./types.js";

class Call implements CallContext {
  readonly callId: string;
  readonly cellId?: string;
  readonly context: unknown;
  /** Is called when the answer has been sent, or is no longer wanted. */
  onEnd?: () => void;
  readonly #caller: Caller;
  #controller?: AbortController;

  constructor(line: CallLine, caller: Caller) {
    this.callId = line.call_id;
    this.cellId = line.cell_id;
    this.context = caller.options.context;
    this.#caller = caller;
  }

  isFor(caller: Caller): boolean {
    return this.#caller === caller;
  }

  /** Made on demand: most tools never look, and a signal costs more than the rest of a call. */
  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  abort(reason?: unknown): void {
    (this.#controller ??= new AbortController()).abort(reason);
    this.onEnd?.();
  }
}

function errorFields(error: unknown): JsonObject {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return { error: { message: messageOf(error), code: typeof code === "string" ? code : undefined } };
}

/** The session's side of the pipe. */
interface Peer {
  send(line: object): void;
  /** Settles when toolcell has acted on all that was sent before, and its lines about that have been received. */
  caughtUp(): Promise<unknown>;
}

/** Answers what toolcell asks of one session: calls of its tools, approvals and questions. */
export class Responder {
  readonly tools: Map<string, Tool>;
  readonly #handlers: Handlers;
  readonly #peer: Peer;
  readonly #spans?: Spans;
  /** By the id with which toolcell would cancel each. */
  readonly #running = new Map<string, Call>();
  /** The inputs that a `needsApproval` has seen, by call id, so that the tool gets those very values. */
  readonly #inspected = new WeakMap<Caller, Map<string, unknown>>();
  /** For each tool, what its next question must wait for. */
  readonly #lastQuestions = new Map<string, Promise<unknown>>();

  constructor(tools: Map<string, Tool>, handlers: Handlers, peer: Peer, spans?: Spans) {
    this.tools = tools;
    this.#handlers = handlers;
    this.#peer = peer;
    this.#spans = spans;
  }

  call(line: CallLine, caller: Caller): void {
    void this.#respond(line.call_id, { type: "toolcell.result", call_id: line.call_id }, line, caller, async (call) => {
      const tool = this.tools.get(line.name);
      if (!tool) throw new Error(`there is no function for the tool ${line.name}`);
      const inspected = this.#inspected.get(caller);
      const input = inspected?.get(line.call_id) ?? (await parse(tool.input, line.arguments ?? {}));
      inspected?.delete(line.call_id);
      // Parsing may take long enough for the script to end.
      return this.#running.has(line.call_id) ? { value: await tool.execute(input, call) } : {};
    });
  }

  request(line: RequestLine, caller: Caller): void {
    void this.#respond(line.id, { type: "toolcell.response", id: line.id }, line, caller, async (call) => {
      const { onQuestions, onElicitation, getMcpToken } = this.#handlers;
      if (line.kind === "approval") return this.#approve(line, caller, call);
      if (line.kind === "questions" && onQuestions) return { answers: await onQuestions(line.questions, call) };
      if (line.kind === "token") return { token: await getMcpToken?.(camelCased<TokenRequest>(line), call) };
      if (line.kind !== "elicitation") throw new Error("nobody can be asked");
      const answer = await onElicitation?.(camelCased<Elicitation>(line), call);
      return answer && typeof answer === "object" ? { approve: true, content: answer } : { approve: answer === true };
    });
  }

  cancel(id: string, reason?: unknown): void {
    const call = this.#running.get(id);
    this.#running.delete(id);
    call?.abort(reason);
  }

  /** Cancels what is being done for one caller, or for all. */
  cancelAll(reason: unknown, caller?: Caller): void {
    for (const [id, call] of this.#running) if (!caller || call.isFor(caller)) this.cancel(id, reason);
  }

  async #approve(line: RequestLine, caller: Caller, call: Call): Promise<object> {
    const tool = toolSpelled(this.tools, line.name ?? line.tool);
    if (typeof tool?.needsApproval === "function" && line.namespace === undefined) {
      const input = await parse(tool.input, line.arguments ?? {});
      const needed = await tool.needsApproval(input, call);
      this.#inspected.set(caller, (this.#inspected.get(caller) ?? new Map<string, unknown>()).set(line.call_id, input));
      // The tool can waive only its own demand, never the policy's.
      if (!needed && line.by_policy === false) return { approve: true };
    }
    const { onApproval } = this.#handlers;
    if (!onApproval) return { approve: false, reason: "it needs approval, and nobody can be asked" };

    // One question at a time, since the answer may cover the calls that wait. toolcell then withdraws their questions.
    const previous = this.#lastQuestions.get(line.tool);
    const ended = new Promise<void>((resolve) => (call.onEnd = resolve));
    this.#lastQuestions.set(
      line.tool,
      Promise.all([previous, ended]).then(() => call.signal.aborted || this.#peer.caughtUp()),
    );
    await previous;
    call.signal.throwIfAborted();
    const answer = await onApproval(camelCased<ApprovalRequest>(line), call);
    if (!answer || typeof answer !== "object") return { approve: answer === true };
    return { approve: answer.approve === true, reason: answer.reason, scope: answer.scope, remember: answer.remember };
  }

  /** Sends `head` with the fields that `work` gives, or with its error, unless toolcell has cancelled `id` meanwhile. */
  async #respond(
    id: string,
    head: object,
    line: CallLine,
    caller: Caller,
    work: (call: Call) => Promise<object>,
  ): Promise<void> {
    const call = new Call(line, caller);
    this.#running.set(id, call);
    try {
      const fields = await caller.runInAsyncScope(
        () => this.#spans?.insideCall(call.callId, () => work(call)) ?? work(call),
      );
      if (this.#running.has(id)) this.#peer.send({ ...head, ...fields });
    } catch (error) {
      if (this.#running.has(id)) this.#peer.send({ ...head, ...errorFields(error) });
    } finally {
      this.#running.delete(id);
      call.onEnd?.();
    }
  }
}
