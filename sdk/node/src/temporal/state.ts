import type { Checkpoint } from "../types.js";
import { maxMessageLength } from "./messages.js";
import type { ApprovalAnswer, HistorySize, Pause, PendingApproval, ProgramInput } from "./messages.js";
import type { Reply, Step, ToolCall } from "./messages.js";

/** What a program's workflow knows. It calls nothing of Temporal's, and reads no clock. */
export class ProgramState {
  readonly #workflowId: string;
  readonly #input: ProgramInput;
  readonly #checkpoints: Checkpoint[] = [];
  readonly #replies: Reply[] = [];
  readonly #open = new Set<string>();
  readonly #approvals = new Map<string, PendingApproval>();
  #updates = 0;
  #cellKept = false;

  constructor(workflowId: string, input: ProgramInput) {
    this.#workflowId = workflowId;
    this.#input = input;
  }

  get approvals(): PendingApproval[] {
    return [...this.#approvals.values()];
  }

  get hasReplies(): boolean {
    return this.#replies.length > 0;
  }

  nextStep(time: number, history: HistorySize): Step {
    return {
      workflowId: this.#workflowId,
      context: this.#input.context,
      after: this.#checkpoints.at(-1)?.checksum as string | undefined,
      replay: this.#cellKept ? undefined : { code: this.#input.code, checkpoints: this.#checkpoints },
      replies: [...this.#replies],
      open: [...this.#open],
      time,
      history: { ...history, updates: this.#updates },
    };
  }

  cellLost(): void {
    this.#cellKept = false;
  }

  paused(pause: Pause): void {
    this.#cellKept = pause.cellKept;
    for (const checkpoint of pause.checkpoints) this.#checkpoints.push(checkpoint);
    for (const { id } of this.#replies.splice(0, pause.repliesTaken)) this.#open.delete(id);
    for (const { id } of [...pause.calls, ...pause.approvals]) this.#open.add(id);
    for (const approval of pause.approvals) this.#approvals.set(approval.id, approval);
    for (const id of pause.withdrawn ?? []) {
      this.#open.delete(id);
      this.#approvals.delete(id);
    }
  }

  callEnded(reply: Reply): void {
    this.#replies.push(reply);
  }

  callCutOff({ id, tool }: ToolCall, why: string): void {
    const message = `${tool} was started, but its result was lost (${why}). It may or may not have taken effect`;
    this.callEnded({ id, error: { code: "outcome_unknown", message } });
  }

  /** What is wrong with an answer, if anything. It may come from any client, in any language. */
  faultOf(answer: Partial<ApprovalAnswer> | null | undefined): string | undefined {
    const { id, approve, reason } = answer ?? {};
    if (typeof id !== "string" || typeof approve !== "boolean")
      return "an answer needs `id`, a string, and `approve`, true or false";
    if (reason != null && (typeof reason !== "string" || reason.length > maxMessageLength))
      return `\`reason\` must be a string of at most ${maxMessageLength} characters`;
    return this.#approvals.has(id) ? undefined : "no approval with this id is waiting; it may have been answered";
  }

  answer({ id, approve, reason }: ApprovalAnswer): void {
    ++this.#updates;
    this.#approvals.delete(id);
    this.#replies.push({ id, approve, reason });
  }

  ended(): void {
    this.#approvals.clear();
  }
}
