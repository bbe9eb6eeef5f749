import { messageOf, ToolcellError } from "../errors.js";
import { defaultHost, type Host } from "../host.js";
import type { SessionOptions } from "../options.js";
import { parse } from "../schema.js";
import type { Tool } from "../tool.js";
import type { ProgramResult } from "../types.js";
import { admit, stoppingLimit } from "./admission.js";
import { IdlePrograms } from "./idle-programs.js";
import { describeLimit, jsonBytes, maxValueBytes, readLimits, recordedBytes, type TemporalLimits } from "./limits.js";
import { maxMessageLength, type Pause, type Reply, type Step, type StepResult } from "./messages.js";
import { SteppedProgram, type ProgramRequest } from "./stepped-program.js";
import { activityOptionsOf, activityToolsByName, maxResultBytesOf } from "./tools.js";
import type { ActivityTool, ActivityTools } from "./tools.js";

/** They bring tools that toolcell would run itself, or ask a person in this process. */
const unsupported = ["declarations", "mcpServers", "workspace", "onApproval", "onQuestions", "onElicitation"] as const;

/** All the workers of a task queue need the same options. */
export interface ProgramWorkerOptions extends Omit<SessionOptions, "tools" | (typeof unsupported)[number]> {
  tools?: ActivityTools;
  /** The default is the one that `run` uses. */
  host?: Host;
  /** How long a cell is kept while its program waits for a call or a timer (5,000). After that it is replayed. */
  keepCellMs?: number;
  temporalLimits?: Partial<TemporalLimits>;
}

/** So that a script that polls with a timer of 0 ms still has its calls started. */
const maxTimersInStep = 100;
/** A step takes on no more past the first share of a payload, and cannot be recorded past the second. */
const fullShare = 0.7;
const overfullShare = 0.9;

/** Takes the steps of any number of programs, and calls nothing of Temporal's. */
export class Stepper {
  readonly #host: Host;
  readonly #tools: Map<string, ActivityTool & Tool>;
  readonly #sessionOptions: SessionOptions;
  readonly #limits: TemporalLimits;
  readonly #keepCellMs: number;
  readonly #idle: IdlePrograms;

  constructor({ tools = {}, host = defaultHost(), keepCellMs = 5000, temporalLimits, ...rest }: ProgramWorkerOptions) {
    const refused = unsupported.find((name) => (rest as SessionOptions)[name] !== undefined);
    if (refused)
      throw new TypeError(
        `a program on Temporal takes no ${refused}: its calls are activities, and its approvals updates`,
      );
    this.#host = host;
    this.#tools = activityToolsByName(tools);
    this.#sessionOptions = { ...rest, tools: Object.fromEntries(this.#tools) };
    this.#limits = readLimits(temporalLimits);
    this.#keepCellMs = keepCellMs;
    this.#idle = new IdlePrograms(keepCellMs);
  }

  /** Rejects if toolcell cannot start, or refuses the options. */
  async check(): Promise<void> {
    await (await this.#host.session(this.#sessionOptions)).close();
  }

  /** Has no effect but on the program's cell, so it may be repeated, here or on another worker. */
  async step(step: Step, signal: AbortSignal): Promise<StepResult> {
    const kept = this.#idle.take(step.after ?? "");
    if (!kept && !step.replay) return { status: "no_cell" };
    const program = kept ?? new SteppedProgram(await this.#host.session(this.#sessionOptions), step.context);
    const close = () => void program.close();
    signal.addEventListener("abort", close);
    try {
      signal.throwIfAborted();
      if (!kept && step.replay) await program.start(step.replay.code, step.replay.checkpoints, step.workflowId);
      const result = await this.#advance(program, step, signal);
      if (result.status === "paused" && result.cellKept) this.#idle.keep(program);
      else close();
      return result;
    } catch (error) {
      close();
      signal.throwIfAborted();
      // The cell, or the whole process, may have been killed since the last step.
      if (kept && error instanceof ToolcellError) return { status: "no_cell" };
      throw error;
    } finally {
      signal.removeEventListener("abort", close);
    }
  }

  async #advance(program: SteppedProgram, step: Step, signal: AbortSignal): Promise<StepResult> {
    const limits = this.#limits;
    const historyLimit = stoppingLimit(step.history, limits);
    if (historyLimit && !program.output) return this.#stop(program, `The program has nearly reached ${historyLimit}.`);

    const payloadRoom = () => fullShare * limits.payloadBytes - program.checkpointBytes;
    /** Gives as many of the replies as the payload has room for, and returns their number. */
    const give = async (replies: Reply[]) => {
      let given = 0;
      for (const reply of replies) {
        if (program.output || recordedBytes(reply) > payloadRoom()) break;
        await program.reply(reply, step.time);
        ++given;
      }
      return given;
    };

    const repliesTaken = await give(step.replies);
    let isFull = repliesTaken < step.replies.length;
    for (let timers = 0; ;) {
      if (program.output) return this.#ended(program.output);
      if (program.checkpointBytes > overfullShare * limits.payloadBytes) {
        const limit = describeLimit(limits, "payloadBytes");
        return this.#stop(program, `The script made more calls at once than can be recorded within ${limit}.`);
      }
      if (!isFull && program.timer && program.timer.due <= step.time && timers++ < maxTimersInStep) {
        await program.fireTimer(step.time);
        isFull = payloadRoom() < 0;
        continue;
      }
      const requests = [...program.requests.values()];
      const waivers = isFull ? [] : await this.#waivers(requests, step, signal);
      const { admitted, refusals, more } = admit(requests, step, {
        limits,
        limitsOf: this.#limitsOf,
        payloadRoom: isFull ? 0 : payloadRoom(),
      });
      const own = waivers.length > 0 || isFull ? waivers : refusals;
      if (own.length === 0) return this.#paused(program, step, admitted, { repliesTaken, more: more || isFull });
      isFull = (await give(own)) < own.length;
    }
  }

  readonly #limitsOf = (name: string) => {
    const tool: ActivityTool = this.#tools.get(name) ?? {};
    return { maxRunningCalls: tool.maxRunningCalls ?? 64, maxResultBytes: maxResultBytesOf(tool, this.#limits) };
  };

  /** The answers to those approvals that a tool's `needsApproval` function finds needless. */
  async #waivers(requests: ProgramRequest[], { context, open }: Step, signal: AbortSignal): Promise<Reply[]> {
    const waivers: Reply[] = [];
    for (const request of requests) {
      const { id, arguments: given } = request;
      const tool = this.#tools.get(request.tool);
      if (!request.waivable || typeof tool?.needsApproval !== "function" || open.includes(id)) continue;
      try {
        const call = { callId: id.replace(/^req_/, "call_"), signal, context };
        if (await tool.needsApproval(await parse(tool.input, given), call)) request.waivable = false;
        else waivers.push({ id, approve: true });
      } catch (error) {
        waivers.push({ id, approve: false, reason: messageOf(error).slice(0, maxMessageLength) });
      }
    }
    return waivers;
  }

  #paused(
    program: SteppedProgram,
    step: Step,
    admitted: ProgramRequest[],
    progress: Pick<Pause, "repliesTaken" | "more">,
  ): Pause {
    const timerDue = program.timer?.due;
    const waitsForCall = [...program.requests.values()].some(({ kind }) => kind === "call");
    const goesOnSoon = progress.more || waitsForCall || (timerDue ?? Infinity) - step.time < this.#keepCellMs;
    const pause: Pause = {
      status: "paused",
      ...progress,
      checkpoints: program.takeCheckpoints(),
      calls: [],
      approvals: [],
      timerDue,
      cellKept: goesOnSoon && this.#keepCellMs > 0,
    };
    for (const { id, kind, tool, arguments: given, reason } of admitted) {
      if (kind === "approval") {
        pause.approvals.push({ id, tool, arguments: given, reason });
      } else {
        const activity = activityOptionsOf(this.#tools.get(tool) ?? {});
        pause.calls.push({ id, tool, arguments: given, maxResultBytes: this.#limitsOf(tool).maxResultBytes, activity });
      }
    }
    return pause;
  }

  /** Ends a script that cannot go on, and keeps what it has printed. */
  async #stop(program: SteppedProgram, why: string): Promise<StepResult> {
    const output = await program.terminate();
    return this.#ended({ ...output, result: `${output.result}\n${why}` });
  }

  #ended(output: ProgramResult): StepResult {
    const [bytes, most] = [jsonBytes(output), maxValueBytes(this.#limits)];
    if (bytes <= most) return { status: "ended", output };
    // JSON writes a character in six bytes at most. The tail has the script's error, if there is one.
    const length = Math.floor(most / 16);
    const { result } = output;
    const text = result.length > 2 * length ? `${result.slice(0, length)}\n[…]\n${result.slice(-length)}` : result;
    const why = `The output was cut: it takes ${bytes} bytes, which is over half of ${describeLimit(this.#limits, "payloadBytes")}.`;
    return { status: "ended", output: { status: "incomplete", result: `${text}\n${why}`, media: [] } };
  }
}
