import { ToolcellError } from "../errors.js";
import type { Line } from "../protocol.js";
import type { Session } from "../session.js";
import type { Checkpoint, ProgramResult } from "../types.js";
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
const callId = "p";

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

  /** `context` goes with each of its calls. */
  constructor(session: Session, context: unknown) {
    this.#session = session;
    this.#frameBytes = requestFrameBytes + jsonBytes(context ?? null);
  }

  /** Runs or replays the script as far as its first pause that has no checkpoint after it. */
  start(code: string, checkpoints: Checkpoint[], callerId: string): Promise<void> {
    for (const checkpoint of checkpoints) this.#session.channel.send(checkpoint);
    return this.#send({ type: "program", call_id: callId, code, mode: "stepped", context: { caller_id: callerId } });
  }

  async reply({ id, ...outcome }: Reply, time: number): Promise<void> {
    const isApproval = id.startsWith("req_");
    const head = isApproval ? { type: "toolcell.response", id } : { type: "function_call_output", call_id: id };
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
    await this.#send({ type: "toolcell.cancel", call_id: callId });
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
    return this.#send({ type: "toolcell.step", call_id: callId, ...fields });
  }

  async #send(line: object): Promise<void> {
    for (const answer of await this.#session.channel.step(line)) this.#read(answer);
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
