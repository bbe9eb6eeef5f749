// The plain data that passes between a program's workflow and its activities. Histories keep it, so a later release
// must go on reading it.

import type { RetryPolicy } from "@temporalio/workflow";

import type { ApprovalRequest, Checkpoint, ProgramResult } from "../types.js";

export interface ProgramInput {
  code: string;
  /** Any JSON value. Tools get it as `call.context`. */
  context?: unknown;
}

export interface PendingApproval extends Pick<ApprovalRequest, "tool" | "arguments" | "reason"> {
  id: string;
}

export interface ApprovalAnswer {
  /** That of a `PendingApproval`. */
  id: string;
  approve: boolean;
  /** Shown to the script if it is refused. */
  reason?: string;
}

/** The longest reason or error message that is kept, in characters. */
export const maxMessageLength = 4096;

export interface CallError {
  code: string;
  message: string;
}

export type Outcome = { value: unknown } | { error: CallError } | { approve: boolean; reason?: string };

/** How a call or an approval ended. */
export type Reply = { id: string } & Outcome;

/** A call that the workflow is to start as an activity. */
export interface ToolCall {
  id: string;
  tool: string;
  arguments: unknown;
  maxResultBytes: number;
  activity: { taskQueue?: string; startToCloseTimeout: number; heartbeatTimeout: number; retry: RetryPolicy };
}

/** The argument of a tool's activity. */
export type ToolInput = Pick<ToolCall, "id" | "arguments" | "maxResultBytes"> & Pick<ProgramInput, "context">;

export const toolActivityName = (tool: string): string => `tools.${tool}`;

export interface HistorySize {
  events: number;
  bytes: number;
}

export interface Step {
  /** For the program's events. */
  workflowId: string;
  context?: unknown;
  /** The checksum of the last checkpoint, which names the cell that can take the step. */
  after?: string;
  /** What a worker needs if it lacks that cell. */
  replay?: { code: string; checkpoints: Checkpoint[] };
  replies: Reply[];
  /** The ids of the calls and approvals that earlier steps gave out, and whose replies no step has taken. */
  open: string[];
  /** What the script's clock is to read. The timers that are due by then fire. */
  time: number;
  history: HistorySize & { updates: number };
}

export interface Pause {
  status: "paused";
  /** The new ones. */
  checkpoints: Checkpoint[];
  repliesTaken: number;
  calls: ToolCall[];
  approvals: PendingApproval[];
  /** When the script's earliest timer is due. */
  timerDue?: number;
  /** Whether there was more to do than fits in one payload. */
  more: boolean;
  cellKept: boolean;
}

export type StepResult = Pause | { status: "ended"; output: ProgramResult } | { status: "no_cell" };

export interface StepActivities {
  toolcellStep: (step: Step) => Promise<StepResult>;
}
