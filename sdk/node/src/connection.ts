import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";

import { messageOf, ProcessError } from "./errors.js";
import type { Line } from "./protocol.js";

export interface ProcessOptions {
  /**
   * What to start in place of the bundled program, such as `["docker", "run", "-i", "--rm", "IMAGE", "toolcell"]`.
   * `items` and its flags are appended.
   */
  command?: readonly string[];
  /** The environment of the process. The default is this one's. */
  env?: Record<string, string | undefined>;
}

const keptStderrLength = 4096;
/** How long a process may take to end, or its pipes to close after it, before it is made to. */
const exitGraceMs = 5000;

function defaultProgram(): string {
  if (process.env.TOOLCELL_PROGRAM) return process.env.TOOLCELL_PROGRAM;
  if (process.platform === "linux" && process.arch === "x64") {
    return fileURLToPath(new URL("../native/bin/toolcell", import.meta.url));
  }
  throw new ProcessError(
    `toolcell's programs run on x86-64 Linux, and this is ${process.arch} ${process.platform}. Run them in a container, ` +
      'with new Host({ command: ["docker", "run", "-i", "--rm", "IMAGE", "toolcell"] }).',
  );
}

/** One `toolcell items` process, as a stream of lines in each direction. */
export class Connection {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #onLine: (line: Line) => void;
  /** Settles, with the reason, once the process has ended and all its output has been read. */
  readonly ended: Promise<ProcessError>;
  #unsent = "";
  #partialLine = "";
  #stderr = "";
  #failure?: { message: string; cause: unknown };
  #holds = 0;

  constructor({ command, env }: ProcessOptions, onLine: (line: Line) => void) {
    const [program = defaultProgram(), ...words] = command ?? [];
    // Detached, so that Ctrl-C is the application's to handle. toolcell ends by itself when its pipes close.
    const child = spawn(program, [...words, "items", "--diagnostics"], { env, detached: !command });
    this.#child = child;
    this.#onLine = onLine;

    this.ended = new Promise((resolve) => {
      child.on("close", (exitCode, signal) => {
        const { message = `toolcell ended with ${signal ?? `exit code ${exitCode}`}`, cause } = this.#failure ?? {};
        resolve(new ProcessError(message, { exitCode, signal, stderr: this.#stderr, cause }));
      });
    });
    child.on(
      "error",
      (cause) => (this.#failure ??= { message: `toolcell could not be started: ${cause.message}`, cause }),
    );
    // A process that it started may have inherited its pipes, and would keep them open.
    child.on("exit", () => setTimeout(() => this.#pipes().forEach((pipe) => pipe.destroy()), exitGraceMs).unref());
    // A write fails only if the process has gone, which `ended` reports.
    child.stdin.on("error", () => {});
    child.stdout.setEncoding("utf8").on("data", (text: string) => this.#read(text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-keptStderrLength);
    });
    child.unref();
    for (const pipe of this.#pipes()) pipe.unref();
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  /** Queues a line. Those of one turn of the event loop go in one write. Throws if it cannot be made JSON. */
  send(line: object): void {
    const text = JSON.stringify(line);
    if (this.#unsent === "") process.nextTick(() => this.#flush());
    this.#unsent += `${text}\n`;
  }

  /** Keeps Node from exiting until `work` has settled. An idle connection does not. */
  async keepAliveDuring<T>(work: Promise<T>): Promise<T> {
    const handles = [this.#child, this.#child.stdout as Socket, this.#child.stderr as Socket];
    if (this.#holds++ === 0) for (const handle of handles) handle.ref();
    try {
      return await work;
    } finally {
      if (--this.#holds === 0) for (const handle of handles) handle.unref();
    }
  }

  async close(): Promise<void> {
    this.#flush();
    this.#child.stdin.end();
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), exitGraceMs);
    await this.keepAliveDuring(this.ended);
    clearTimeout(timer);
  }

  #pipes(): Socket[] {
    return [this.#child.stdin, this.#child.stdout, this.#child.stderr] as Socket[];
  }

  #flush(): void {
    if (this.#unsent !== "") this.#child.stdin.write(this.#unsent);
    this.#unsent = "";
  }

  #read(text: string): void {
    let start = 0;
    for (let end; !this.#failure && (end = text.indexOf("\n", start)) !== -1; start = end + 1) {
      const line = this.#parse(this.#partialLine + text.slice(start, end));
      this.#partialLine = "";
      if (line) this.#onLine(line);
    }
    this.#partialLine += text.slice(start);
  }

  #parse(text: string): Line | undefined {
    try {
      return JSON.parse(text) as Line;
    } catch (cause) {
      this.#failure = { message: `toolcell's output is not JSON: ${messageOf(cause)}`, cause };
      this.#child.kill("SIGKILL");
      return undefined;
    }
  }
}
