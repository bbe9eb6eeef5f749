import { messageOf } from "../errors.js";
import { parse } from "../schema.js";
import { defaultMaxRunningCalls, toolSpelled } from "../tool.js";
import type { ProgramResult } from "../types.js";
import { admit, stoppingLimit } from "./admission.js";
import { describeLimit, jsonBytes, maxValueBytes, recordedBytes, type TemporalLimits } from "./limits.js";
import { maxMessageLength, type Pause, type Reply, type Step, type StepResult } from "./messages.js";
import { approvalIdOf, callIdOf, isApprovalId, type ProgramRequest, type SteppedProgram } from "./stepped-program.js";
import { activityOptionsOf, maxResultBytesOf, type ActivityTool } from "./tools.js";

/** A worker's options, checked. */
export interface StepSettings {
  tools: Map<string, ActivityTool>;
  limits: TemporalLimits;
  keepCellMs: number;
}

/** So that a script that polls with a timer of 0 ms still has its calls started. */
const maxTimersInStep = 100;
/** A step takes on no more past the first share of a payload, and cannot be recorded past the second. */
const fullShare = 0.7;
const overfullShare = 0.9;

/** Moves a program on, by one step's replies and time, until it needs its workflow or a payload is full. */
export class RunningStep {
  readonly #program: SteppedProgram;
  readonly #step: Step;
  readonly #settings: StepSettings;
  readonly #signal: AbortSignal;
  /** The ids of the listed approvals whose answers the script has not been given. */
  readonly #openApprovals: Set<string>;

  constructor(program: SteppedProgram, step: Step, settings: StepSettings, signal: AbortSignal) {
    this.#program = program;
    this.#step = step;
    this.#settings = settings;
    this.#signal = signal;
    this.#openApprovals = new Set(step.open.filter(isApprovalId));
  }

  async result(): Promise<StepResult> {
    const [program, step, { limits }] = [this.#program, this.#step, this.#settings];
    const historyLimit = stoppingLimit(step.history, limits);
    if (historyLimit && !program.output) return this.#stop(`The program has nearly reached ${historyLimit}.`);

    const repliesTaken = await this.#give(step.replies);
    let isFull = repliesTaken < step.replies.length;
    for (let timers = 0; ;) {
      if (program.output) return ended(program.output, limits);
      if (program.checkpointBytes > overfullShare * limits.payloadBytes) {
        const limit = describeLimit(limits, "payloadBytes");
        return this.#stop(`The script made more calls at once than can be recorded within ${limit}.`);
      }
      if (isFull) return this.#pause([], { repliesTaken, more: true });
      if (program.timer && program.timer.due <= step.time && timers++ < maxTimersInStep) {
        await program.fireTimer(step.time);
        isFull = this.#payloadRoom() < 0;
        continue;
      }
      const requests = this.#requests();
      const waivers = await this.#waivers(requests);
      const room = { limits, limitsOf: this.#limitsOf, payloadRoom: this.#payloadRoom() };
      const { admitted, refusals, more } = admit(requests, step, room);
      const ownReplies = waivers.length > 0 ? waivers : refusals;
      if (ownReplies.length === 0) return this.#pause(admitted, { repliesTaken, more });
      isFull = (await this.#give(ownReplies)) < ownReplies.length;
    }
  }

  readonly #limitsOf = (name: string) => {
    const tool = this.#settings.tools.get(name) ?? {};
    return {
      maxRunningCalls: tool.maxRunningCalls ?? defaultMaxRunningCalls,
      maxResultBytes: maxResultBytesOf(tool, this.#settings.limits),
    };
  };

  #payloadRoom(): number {
    return fullShare * this.#settings.limits.payloadBytes - this.#program.checkpointBytes;
  }

  /** A call waits for its listed approval even on a worker whose options would not have asked for one. */
  #requests(): ProgramRequest[] {
    return [...this.#program.requests.values()].filter(
      ({ id, kind }) => kind === "approval" || !this.#openApprovals.has(approvalIdOf(id)),
    );
  }

  /** Gives the script as many of the replies as the payload has room for, and returns their number. */
  async #give(replies: Reply[]): Promise<number> {
    let given = 0;
    for (const sent of replies) {
      const { reply, bytes } = recordable(sent, this.#settings.limits);
      if (this.#program.output || bytes > this.#payloadRoom()) break;
      await this.#program.reply(reply, this.#step.time);
      this.#openApprovals.delete(reply.id);
      ++given;
    }
    return given;
  }

  /** The answers to those approvals that a tool's `needsApproval` function finds needless. */
  async #waivers(requests: ProgramRequest[]): Promise<Reply[]> {
    const waivers: Reply[] = [];
    for (const request of requests) {
      const { id, arguments: given } = request;
      if (!request.waivable || this.#openApprovals.has(id)) continue;
      const tool = toolSpelled(this.#settings.tools, request.tool);
      if (typeof tool?.needsApproval !== "function") continue;
      try {
        const call = { callId: callIdOf(id), signal: this.#signal, context: this.#step.context };
        if (await tool.needsApproval(await parse(tool.input, given), call)) request.waivable = false;
        else waivers.push({ id, approve: true });
      } catch (error) {
        waivers.push({ id, approve: false, reason: messageOf(error).slice(0, maxMessageLength) });
      }
    }
    return waivers;
  }

  #pause(admitted: ProgramRequest[], progress: Pick<Pause, "repliesTaken" | "more">): Pause {
    const { tools, keepCellMs } = this.#settings;
    const { requests, timer } = this.#program;
    const withdrawn = [...this.#openApprovals].filter((id) => !requests.has(id) && !requests.has(callIdOf(id)));
    const waitsForCall = this.#requests().some(({ kind }) => kind === "call");
    const goesOnSoon = progress.more || waitsForCall || (timer?.due ?? Infinity) - this.#step.time < keepCellMs;
    const pause: Pause = {
      status: "paused",
      ...progress,
      checkpoints: this.#program.takeCheckpoints(),
      calls: [],
      approvals: [],
      withdrawn: withdrawn.length > 0 ? withdrawn : undefined,
      timerDue: timer?.due,
      cellKept: goesOnSoon && keepCellMs > 0,
    };
    for (const { id, kind, tool, arguments: given, reason } of admitted) {
      if (kind === "approval") {
        pause.approvals.push({ id, tool, arguments: given, reason });
      } else {
        const activity = activityOptionsOf(tools.get(tool) ?? {});
        pause.calls.push({ id, tool, arguments: given, maxResultBytes: this.#limitsOf(tool).maxResultBytes, activity });
      }
    }
    return pause;
  }

  /** Ends a script that cannot go on, and keeps what it has printed. */
  async #stop(why: string): Promise<StepResult> {
    const output = await this.#program.terminate();
    return ended({ ...output, result: `${output.result}\n${why}` }, this.#settings.limits);
  }
}

/** The reply, or an error if no step has room for it, as when its call was made under a larger `payloadBytes`. */
function recordable(reply: Reply, limits: TemporalLimits): { reply: Reply; bytes: number } {
  const bytes = recordedBytes(reply);
  if (bytes <= fullShare * limits.payloadBytes) return { reply, bytes };
  const limit = describeLimit(limits, "payloadBytes");
  const message = `the tool ran, but its result takes ${bytes} bytes, which is over half of ${limit}`;
  return recordable({ id: reply.id, error: { code: "limit", message } }, limits);
}

/** Cuts an output that is too large. */
function ended(output: ProgramResult, limits: TemporalLimits): StepResult {
  const [bytes, most] = [jsonBytes(output), maxValueBytes(limits)];
  if (bytes <= most) return { status: "ended", output };
  // JSON writes a character in six bytes at most. The tail has the script's error, if there is one.
  const length = Math.floor(most / 16);
  const { result } = output;
  const text = result.length > 2 * length ? `${result.slice(0, length)}\n[…]\n${result.slice(-length)}` : result;
  const limit = describeLimit(limits, "payloadBytes");
  const why = `The output was cut: it takes ${bytes} bytes, which is over half of ${limit}.`;
  return { status: "ended", output: { status: "incomplete", result: `${text}\n${why}`, media: [] } };
}
