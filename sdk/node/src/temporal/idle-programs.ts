import type { SteppedProgram } from "./stepped-program.js";

const maxIdlePrograms = 256;

/** The programs whose cells a worker keeps for their next step, by the checksums of their last checkpoints. */
export class IdlePrograms {
  readonly #keepMs: number;
  /** The oldest first. */
  readonly #kept = new Map<string, { program: SteppedProgram; expiry: NodeJS.Timeout }>();

  constructor(keepMs: number) {
    this.#keepMs = keepMs;
  }

  keep(program: SteppedProgram): void {
    const { checksum } = program;
    this.#close(checksum);
    this.#kept.set(checksum, { program, expiry: setTimeout(() => this.#close(checksum), this.#keepMs).unref() });
    if (this.#kept.size > maxIdlePrograms) this.#close(this.#kept.keys().next().value as string);
  }

  /** The caller then owns it, and must keep it again or close it. */
  take(checksum: string): SteppedProgram | undefined {
    const kept = this.#kept.get(checksum);
    this.#kept.delete(checksum);
    clearTimeout(kept?.expiry);
    return kept?.program;
  }

  #close(checksum: string): void {
    void this.take(checksum)?.close();
  }
}
