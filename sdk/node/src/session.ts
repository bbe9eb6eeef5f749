import type { Channel } from "./channel.js";
import { ToolcellError } from "./errors.js";
import type { CallerOptions, RequestOptions } from "./options.js";
import { camelCased, readCellInfo, readObservation } from "./protocol.js";
import { declarationOf, toolsByName, type Tools } from "./tool.js";
import type {
  Answer,
  CellInfo,
  CheckpointStore,
  JsonObject,
  Observation,
  ProgramResult,
  SandboxStatus,
  ToolFormat,
} from "./types.js";

export interface ProgramOptions extends CallerOptions {
  /** Names this run of the program. With the id of an earlier run, the program is resumed. */
  id: string;
  store: CheckpointStore;
}

/** One conversation's scripts, store, workspace and approvals. It sees nothing of another session's. */
export class Session implements AsyncDisposable {
  readonly #channel: Channel;
  readonly #onClosed: () => void;
  #closing?: Promise<void>;
  /** The format of the last `modelTools`, in which the model expects its answers. */
  #format?: ToolFormat;

  /** @internal Sessions come from `Host.session`. */
  constructor(channel: Channel, onClosed: () => void) {
    this.#channel = channel;
    this.#onClosed = onClosed;
  }

  /** @internal For a stepped program. */
  get channel(): Channel {
    return this.#open();
  }

  /** Whether it has been closed, or its process has died. */
  get closed(): boolean {
    return this.#closing !== undefined || this.#channel.ended;
  }

  /** The `tools` of a request to a model. With `mixed`, the model may also call the scripts' tools directly. */
  async modelTools<Declaration = JsonObject>(
    format?: ToolFormat,
    options: { mixed?: boolean } = {},
  ): Promise<Declaration[]> {
    format ??= this.#format;
    const { tools } = await this.#request({ type: "toolcell.model_tools", format, mixed: options.mixed });
    this.#format = format;
    return tools as Declaration[];
  }

  /** Answers a call that a model made of `modelTools`, in any provider's form. A model's mistake is an answer too. */
  async answer<Output = JsonObject>(
    call: object,
    options: RequestOptions & { format?: ToolFormat } = {},
  ): Promise<Answer<Output>> {
    const { output, observation, result } = await this.#open().answer(call, options.format ?? this.#format, options);
    return (observation ? { output, observation: readObservation(observation) } : { output, result }) as Answer<Output>;
  }

  /** Runs a script until it ends or yields. */
  exec(code: string, options?: RequestOptions): Promise<Observation> {
    return this.#observe("exec", { code }, options);
  }

  /** Waits until a script that has yielded ends, or yields again. */
  wait(cellId: string, options?: RequestOptions): Promise<Observation> {
    return this.#observe("wait", { cell_id: cellId }, options);
  }

  terminate(cellId: string): Promise<Observation> {
    return this.#observe("wait", { cell_id: cellId, terminate: true });
  }

  /**
   * Runs a script that can outlive this process, or resumes it from what `store` has. A program that is aborted, or
   * whose session is closed, stops where it is and can be resumed.
   */
  async runProgram(code: string, { id, store, ...options }: ProgramOptions): Promise<ProgramResult> {
    const { status, result, media = [] } = await this.#open().runProgram(id, code, store, options);
    return { status, result, media } as ProgramResult;
  }

  /** Gives the tools to the scripts that start from now on: all of them, or none. */
  async addTools(tools: Tools): Promise<void> {
    const added = toolsByName(tools);
    const declarations = Array.from(added, declarationOf);
    const known = this.#channel.tools;
    // A call can come in the same read as the reply, so the functions must be there first.
    const fresh = [...added].filter(([name]) => !known.has(name));
    for (const [name, tool] of fresh) known.set(name, tool);
    try {
      await this.#request({ type: "toolcell.tools.add", tools: declarations });
    } catch (error) {
      for (const [name] of fresh) known.delete(name);
      throw error;
    }
    for (const [name, tool] of added) known.set(name, tool);
  }

  /** Takes tools from the scripts that start from now on. Gives the names of those that were there. */
  async removeTools(...names: string[]): Promise<string[]> {
    return (await this.#request({ type: "toolcell.tools.remove", names })).names as string[];
  }

  /** What scripts have stored, for `importStore` or a new session's `store`. */
  async exportStore(): Promise<JsonObject> {
    return (await this.#request({ type: "toolcell.store.export" })).store as JsonObject;
  }

  async importStore(store: JsonObject): Promise<void> {
    await this.#request({ type: "toolcell.store.import", store });
  }

  async cells(): Promise<CellInfo[]> {
    return ((await this.#request({ type: "toolcell.cells" })).cells as JsonObject[]).map(readCellInfo);
  }

  /** What confines the session's commands. Undefined until the first sandboxed one. */
  async sandboxStatus(): Promise<SandboxStatus | undefined> {
    const { status } = await this.#request({ type: "toolcell.sandbox" });
    return status ? camelCased<SandboxStatus>(status) : undefined;
  }

  /** Terminates the running scripts and cancels their calls. The session goes on. */
  async interrupt(): Promise<void> {
    await this.#request({ type: "toolcell.interrupt" });
  }

  /** Ends every script, call and command. It may be called again, and never rejects. */
  close(): Promise<void> {
    return (this.#closing ??= this.#channel.request({ type: "toolcell.close" }).then(this.#onClosed, this.#onClosed));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #open(): Channel {
    if (this.#closing) throw new ToolcellError("session_closed", "the session has been closed");
    return this.#channel;
  }

  #request(line: object): Promise<JsonObject> {
    return this.#open().request(line);
  }

  async #observe(name: string, input: object, options: RequestOptions = {}): Promise<Observation> {
    const { observation, result } = await this.#open().answer({ name, arguments: input }, "none", options);
    if (observation) return readObservation(observation);
    const { code, message } = (result as { error: { code: string; message: string } }).error;
    throw new ToolcellError(code, message);
  }
}
