import { ToolcellError } from "../errors.js";
import { defaultHost, type Host } from "../host.js";
import type { SessionOptions } from "../options.js";
import { IdlePrograms } from "./idle-programs.js";
import { readLimits, type TemporalLimits } from "./limits.js";
import type { Step, StepResult } from "./messages.js";
import { RunningStep, type StepSettings } from "./running-step.js";
import { isApprovalId, SteppedProgram } from "./stepped-program.js";
import { activityToolsByName, type ActivityTools } from "./tools.js";

/** They bring tools that toolcell would run itself, or ask a person in this process. */
const unsupported = [
  "builtinTools",
  "declarations",
  "mcpServers",
  "getMcpToken",
  "workspace",
  "onApproval",
  "onQuestions",
  "onElicitation",
] as const;

/** All the workers of a task queue need the same options. */
export interface ProgramWorkerOptions extends Omit<SessionOptions, "tools" | (typeof unsupported)[number]> {
  tools?: ActivityTools;
  /** The default is the one that `run` uses. */
  host?: Host;
  /** How long a cell is kept while its program waits for a call or a timer (5,000). After that it is replayed. */
  keepCellMs?: number;
  temporalLimits?: Partial<TemporalLimits>;
}

/** Node fires a longer timer at once. */
const maxKeepCellMs = 2 ** 31 - 1;

/** Finds or replays the cell for each step of any number of programs. It calls nothing of Temporal's. */
export class Stepper {
  readonly #host: Host;
  readonly #sessionOptions: SessionOptions;
  readonly #settings: StepSettings;
  readonly #idle: IdlePrograms;

  constructor({ tools = {}, host = defaultHost(), keepCellMs = 5000, temporalLimits, ...rest }: ProgramWorkerOptions) {
    const refused = unsupported.find((name) => (rest as SessionOptions)[name] !== undefined);
    if (refused)
      throw new TypeError(
        `a program on Temporal takes no ${refused}: its calls are activities, and its approvals updates`,
      );
    if (!Number.isInteger(keepCellMs) || keepCellMs < 0 || keepCellMs > maxKeepCellMs)
      throw new TypeError(`keepCellMs must be a whole number from 0 to ${maxKeepCellMs}`);
    const named = activityToolsByName(tools);
    this.#host = host;
    this.#sessionOptions = { ...rest, tools: Object.fromEntries(named) };
    this.#settings = { tools: named, limits: readLimits(temporalLimits), keepCellMs };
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
    const program = kept ?? (await SteppedProgram.open(this.#host, this.#sessionOptions, step.context));
    const close = () => void program.close();
    signal.addEventListener("abort", close);
    try {
      signal.throwIfAborted();
      if (!kept && step.replay) {
        await program.start(step.replay.code, step.replay.checkpoints, step.workflowId);
        for (const id of step.open) if (!isApprovalId(id)) await program.resumeCall(id, step.time);
      }
      const result = await new RunningStep(program, step, this.#settings, signal).result();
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
}
