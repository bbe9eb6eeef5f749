import { ToolcellError } from "../errors.js";
import type { Host } from "../host.js";
import type { SessionOptions } from "../options.js";
import type { Line } from "../protocol.js";
import type { Session } from "../session.js";
import type { Checkpoint, ProgramResult, SessionEvent } from "../types.js";
import type { Request } from "./admission.js";
import { jsonBytes } from "./limits.js";
import type { Reply } from "./messages.js";

export interface ProgramRequest extends Request {
  arguments: unknown;
  /** For an approval. */
  reason: string;
  /** Whether only its tool asks for the approval, and the tool's `needsApproval` has yet to see it. */
  waivable: boolean;
}

/** The most that the workflow adds to a request besides its context: an activity's options, and the names of fields. */
const requestFrameBytes = 512;

/** The program is alone in its session, so all can have one name. It is in every checkpoint, and so it is short. */
const programId = "p";

/** An approval's id is that of its call with another prefix. */
export const callIdOf = (id: string): string => id.replace(/^req_/, "call_");
export const approvalIdOf = (id: string): string => id.replace(/^call_/, "req_");
export const isApprovalId = (id: string): boolean => id.startsWith("req_");

/** A program of the mode `stepped` (docs/programs.md), in a session of its own. Take one step at a time. */
export class SteppedProgram {
  /** The calls and approvals that it waits for, by id, in the order in which it asked. */
  readonly requests = new Map<string, ProgramRequest>();
  /** The earliest of its timers. */
  timer?: { n: number; due: number };
  checksum = "";
  output?: ProgramResult;
  /** The size of the checkpoints that have not been taken. */
  checkpointBytes = 0;
  #checkpoints: Checkpoint[] = [];
  readonly #session: Session;
  readonly #frameBytes: number;
  #cellCrashed = false;

  /** `context` goes with each of its calls. */
  static async open(host: Host, options: SessionOptions, context: unknown): Promise<SteppedProgram> {
    // Only the event tells a killed cell, whose step must be taken again, from a script that has failed.
    const onEvent = (event: SessionEvent) => {
      if (event.type === "cell_ended" && event.cause === "crashed") program.#cellCrashed = true;
      options.onEvent?.(event);
    };
    const program = new SteppedProgram(await host.session({ ...options, onEvent }), context);
    return program;
  }

  private constructor(session: Session, context: unknown) {
    this.#session = session;
    this.#frameBytes = requestFrameBytes + jsonBytes(context ?? null);
  }

  /** Runs or replays the script as far as its first pause that has no checkpoint after it. */
  start(code: string, checkpoints: Checkpoint[], callerId: string): Promise<void> {
    for (const checkpoint of checkpoints) this.#session.channel.send(checkpoint);
    return this.#send({ type: "program", call_id: programId, code, mode: "stepped", context: { caller_id: callerId } });
  }

  /**
   * Has a replayed script wait for a call that was started before. Checkpoints do not record the start, so the replay
   * has checked the call again, perhaps by another policy or schema.
   */
  async resumeCall(id: string, time: number): Promise<void> {
    if (this.requests.has(approvalIdOf(id))) await this.reply({ id: approvalIdOf(id), approve: true }, time);
    // The script has been told that the call did not run, which is untrue.
    if (!this.requests.has(id))
      throw new ToolcellError("changed_settings", `${id} has been started, but this worker's options refuse it`);
  }

  async reply({ id, ...outcome }: Reply, time: number): Promise<void> {
    const unasked = "approve" in outcome && !outcome.approve && this.requests.get(callIdOf(id));
    if (unasked) {
      // This worker would not have asked, but the person's refusal stands.
      const message = [`${unasked.tool} was not approved`, outcome.reason].filter(Boolean).join(": ");
      return this.reply({ id: unasked.id, error: { code: "rejected", message } }, time);
    }
    const head = isApprovalId(id) ? { type: "toolcell.response", id } : { type: "function_call_output", call_id: id };
    this.requests.delete(id);
    try {
      await this.#step({ time, reply: { ...head, ...outcome } });
    } catch (error) {
      if (!(error instanceof ToolcellError) || error.code !== "bad_line") throw error;
      const message = `the tool's result cannot be read: ${error.message}`;
      await this.#step({ time, reply: { ...head, error: { code: "invalid_result", message } } });
    }
  }

  fireTimer(time: number): Promise<void> {
    return this.#step({ time, timer: this.timer?.n });
  }

  async terminate(): Promise<ProgramResult> {
    await this.#send({ type: "toolcell.cancel", call_id: programId });
    return this.output as ProgramResult;
  }

  takeCheckpoints(): Checkpoint[] {
    this.checkpointBytes = 0;
    return this.#checkpoints.splice(0);
  }

  /** Frees the cell. */
  close(): Promise<void> {
    return this.#session.close();
  }

  #step(fields: object): Promise<void> {
    return this.#send({ type: "toolcell.step", call_id: programId, ...fields });
  }

  async #send(line: object): Promise<void> {
    for (const answer of await this.#session.channel.step(line)) this.#read(answer);
    if (this.#cellCrashed) throw new ToolcellError("crashed", this.output?.result ?? "the script's process was killed");
  }

  #add(id: string, kind: Request["kind"], tool: string, given: unknown, line: Line): void {
    const request = { id, kind, tool, arguments: given ?? {}, reason: (line.reason ?? "") as string };
    this.requests.set(id, {
      ...request,
      waivable: line.by_policy === false,
      bytes: jsonBytes(request) + this.#frameBytes,
    });
  }

  #read(line: Line): void {
    delete line.session;
    switch (line.type) {
      case "toolcell_checkpoint":
        this.#checkpoints.push(line as Line & Checkpoint);
        this.checkpointBytes += jsonBytes(line);
        break;
      case "function_call":
        this.#add(line.call_id as string, "call", line.name as string, JSON.parse(line.arguments as string), line);
        break;
      case "toolcell.request":
        this.#add(line.id as string, "approval", line.tool as string, line.arguments, line);
        break;
      case "toolcell.cancelled":
        this.requests.delete(line.id as string);
        break;
      case "toolcell.paused":
        this.timer = line.timer as SteppedProgram["timer"];
        this.checksum = line.checksum as string;
        break;
      case "program_output":
        this.output = { status: line.status, result: line.result, media: line.media ?? [] } as ProgramResult;
    }
  }
}
