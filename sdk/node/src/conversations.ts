// The sessions behind an adapter's `exec` and `wait`. An application may make those once and serve all its users with them.

import { randomUUID } from "node:crypto";

import { ToolcellError } from "./errors.js";
import type { Session } from "./session.js";

/** A session that is opened anew if its process dies, since a framework's agent keeps its tools for good. */
class Conversation {
  openRequests = 0;
  readonly #open: () => Promise<Session>;
  #session?: Promise<Session>;

  constructor(open: () => Promise<Session>) {
    this.#open = open;
  }

  session(): Promise<Session> {
    const reopenIfClosed = (session: Session) => (session.closed ? this.#open() : session);
    return (this.#session = this.#session?.then(reopenIfClosed, this.#open) ?? this.#open());
  }

  /** A script that has yielded runs on with no request open. */
  async hasRunningScript(): Promise<boolean> {
    const cells = await this.#session?.then((session) => session.cells()).catch(() => []);
    return cells?.some(({ running }) => running) ?? false;
  }

  async close(): Promise<void> {
    await this.#session?.then((session) => session.close()).catch(() => {});
  }
}

/** A session for each conversation. Past `capacity`, the idle ones that were used longest ago are closed. */
export class Conversations {
  readonly #open: () => Promise<Session>;
  readonly #capacity: number;
  /** In the order of their last use. */
  readonly #byId = new Map<string, Conversation>();
  /** The one that has described the tools. The first conversation takes it over. */
  #unclaimed?: Conversation;
  #closed = false;

  constructor(open: () => Promise<Session>, capacity: number) {
    this.#open = async () => {
      if (this.#closed) throw new ToolcellError("session_closed", "code mode has been closed");
      return open();
    };
    this.#capacity = capacity;
  }

  unclaimedSession(): Promise<Session> {
    return (this.#unclaimed ??= new Conversation(this.#open)).session();
  }

  async use<T>(id: string, work: (session: Session) => Promise<T>): Promise<T> {
    const conversation = this.#byId.get(id) ?? this.#unclaimed ?? new Conversation(this.#open);
    this.#unclaimed = undefined;
    this.#byId.delete(id);
    this.#byId.set(id, conversation);
    ++conversation.openRequests;
    try {
      await this.#makeRoom();
      return await work(await conversation.session());
    } finally {
      --conversation.openRequests;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#unclaimed?.close(), ...Array.from(this.#byId.values(), (one) => one.close())]);
  }

  async #makeRoom(): Promise<void> {
    for (const [id, conversation] of this.#byId) {
      if (this.#byId.size <= this.#capacity) return;
      if (conversation.openRequests > 0 || (await conversation.hasRunningScript())) continue;
      // Other requests have gone on meanwhile.
      if (conversation.openRequests > 0 || this.#byId.size <= this.#capacity) continue;
      if (this.#byId.get(id) === conversation && this.#byId.delete(id)) await conversation.close();
    }
  }
}

const ids = new WeakMap<object, string>();

/** An id that nobody can guess, and that is the same whenever it is asked for with the same object. */
export function idOf(object: object): string {
  const id = ids.get(object) ?? randomUUID();
  ids.set(object, id);
  return id;
}
