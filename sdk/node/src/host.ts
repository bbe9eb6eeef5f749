/// <reference lib="esnext.disposable" preserve="true" />

import { Channel } from "./channel.js";
import { Connection, type ProcessOptions } from "./connection.js";
import { ToolcellError } from "./errors.js";
import type { RequestOptions, SessionOptions } from "./options.js";
import type { Line } from "./protocol.js";
import { Session } from "./session.js";
import type { Observation } from "./types.js";

export interface HostOptions extends ProcessOptions {
  /** Is told of unknown options, MCP servers that failed and toolcell's own faults. The default is `process.emitWarning`. */
  onWarning?: (message: string) => void;
}

export type RunOptions = SessionOptions & Pick<RequestOptions, "signal" | "context" | "onOutput">;

/**
 * One `toolcell` process, which any number of sessions share. It starts with the first session, and again after it has
 * died. While no request is open it does not keep Node from exiting, and it ends when this process does.
 */
export class Host implements AsyncDisposable {
  readonly #options: HostOptions;
  readonly #sessions = new Map<string | undefined, { channel: Channel; session: Session }>();
  #connection?: Connection;
  #lastSession = 0;
  #closing?: Promise<void>;

  constructor(options: HostOptions = {}) {
    if (typeof options.command === "string") throw new TypeError("command must be an array of words, not a string");
    this.#options = options;
  }

  /** The id of the process, while there is one. */
  get pid(): number | undefined {
    return this.#connection?.pid;
  }

  async session(options: SessionOptions = {}): Promise<Session> {
    const { session, opened } = this.#open(options);
    await opened;
    return session;
  }

  /** Runs one script to its end, in a session of its own and with no output budget. */
  async run(code: string, { signal, context, onOutput, ...options }: RunOptions = {}): Promise<Observation> {
    const { session, opened } = this.#open({ maxOutputTokens: "none", ...options });
    // The script follows the opening in the same write.
    const observed = session.exec(code, { signal, context, onOutput, yieldTimeMs: "forever" });
    try {
      await Promise.all([opened, observed]);
      let observation = await observed;
      while (observation.status === "yielded") {
        observation = joined(observation, await session.wait(observation.cellId, { signal, yieldTimeMs: "forever" }));
      }
      return observation;
    } finally {
      void session.close();
    }
  }

  /** Closes every session, and waits for the process to end. */
  close(): Promise<void> {
    for (const { session } of this.#sessions.values()) void session.close();
    return (this.#closing ??= this.#connection?.close() ?? Promise.resolve());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #open(options: SessionOptions): { session: Session; opened: Promise<unknown> } {
    if (this.#closing) throw new ToolcellError("host_closed", "the host has been closed");
    const channel = new Channel(String(++this.#lastSession), this.#connect(), options, this.#warn);
    const forget = () => {
      this.#sessions.delete(channel.id);
      channel.end(new ToolcellError("session_closed", "the session has been closed"));
    };
    const session = new Session(channel, forget);
    this.#sessions.set(channel.id, { channel, session });
    channel.opened.catch(forget);
    return { session, opened: channel.opened };
  }

  #connect(): Connection {
    if (this.#connection) return this.#connection;
    this.#connection = new Connection(this.#options, (line) => this.#receive(line));
    void this.#connection.ended.then((error) => {
      const sessions = [...this.#sessions.values()];
      this.#sessions.clear();
      this.#connection = undefined;
      for (const { channel } of sessions) channel.end(error);
    });
    return this.#connection;
  }

  #receive(line: Line): void {
    if (line.type === "toolcell.diagnostic" || (line.type === "toolcell.error" && line.session === undefined)) {
      this.#warn(line.message as string);
    } else {
      this.#sessions.get(line.session)?.channel.receive(line);
    }
  }

  readonly #warn = (message: string): void => {
    const { onWarning } = this.#options;
    if (onWarning) queueMicrotask(() => onWarning(message));
    else process.emitWarning(message, "ToolcellWarning");
  };
}

/** One observation for a script that was observed twice, because it called `yield_control`. */
function joined(first: Observation, second: Observation): Observation {
  return {
    ...second,
    items: [...first.items, ...second.items],
    text: [first.text, second.text].filter(Boolean).join("\n"),
    notifications: [...first.notifications, ...second.notifications],
    notes: [...first.notes, ...second.notes],
    elapsedMs: first.elapsedMs + second.elapsedMs,
  };
}

let shared: Host | undefined;

/** The host of `run`, and of the adapters unless they are given one. */
export const defaultHost = (): Host => (shared ??= new Host());

/** Runs one script to its end, as `Host.run` does, in a process that all such calls share. */
export const run = (code: string, options?: RunOptions): Promise<Observation> => defaultHost().run(code, options);
