import { createRequire } from "node:module";
import type * as Util from "node:util";

/** toolcell refused a request. A script that fails is not an error, but an `Observation` that says so. */
export class ToolcellError extends Error {
  override name = "ToolcellError";
  /** What went wrong, such as `bad_line`, `session_closed` or `changed_code`. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The `toolcell` process could not start, or has died. Its sessions are gone; the next one starts a new process. */
export class ProcessError extends ToolcellError {
  override name = "ProcessError";
  readonly exitCode: number | null;
  readonly signal: string | null;
  /** The end of what the process wrote to its standard error. */
  readonly stderr: string;

  constructor(
    message: string,
    details: { exitCode?: number | null; signal?: string | null; stderr?: string; cause?: unknown } = {},
  ) {
    const { exitCode = null, signal = null, stderr = "", ...options } = details;
    super("process_failed", stderr ? `${message}\n${stderr.trimEnd()}` : message, options);
    this.exitCode = exitCode;
    this.signal = signal;
    this.stderr = stderr;
  }
}

/** Anything can be thrown, and some clients throw plain objects. */
export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  if (typeof message === "string") return message;
  if (typeof error === "string") return error;
  // Importing `node:util` loads all that it offers, which would take a tenth of the time to a first result.
  return (createRequire(import.meta.url)("node:util") as typeof Util).inspect(error);
}
