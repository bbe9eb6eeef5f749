import { AsyncResource } from "node:async_hooks";

import type { RequestOptions } from "./options.js";

/**
 * Whoever started a script or program. All sessions' lines come from one pipe, so what is done for a caller is put back
 * in the caller's async context: otherwise a tool would see the AsyncLocalStorage of whoever started the process.
 */
export class Caller extends AsyncResource {
  readonly options: RequestOptions;
  /** Whether the request is an `exec` whose script has started, and so may outlive the reply. */
  startedScript = false;
  readonly #onAbort: () => void;

  constructor(options: RequestOptions, onAbort: () => void) {
    super("toolcell");
    this.options = options;
    this.#onAbort = onAbort;
    options.signal?.addEventListener("abort", onAbort, { once: true });
  }

  /** Calls one of the user's listeners. What it throws is uncaught, as an EventTarget's is, and loses no line. */
  notify(listener: () => void): void {
    this.runInAsyncScope(queueMicrotask, undefined, listener);
  }

  release(): void {
    this.options.signal?.removeEventListener("abort", this.#onAbort);
  }
}
