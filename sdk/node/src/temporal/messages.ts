// The plain data that passes between a program's workflow, its activities and its clients. Histories keep it, so a
// later release must go on reading it, and may add only optional fields. tests/frozen/0.2 has a record of it.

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

type Outcome = { value: unknown } | { error: CallError } | { approve: boolean; reason?: string };

/** How a call or an approval ended. */
export type Reply = { id: string } & Outcome;

/** A call that the workflow is to start as an activity. */
export interface ToolCall {
  id: string;
  tool: string;
  arguments: unknown;
  maxResultBytes: number;
  /** Temporal's options for the activity, which the workflow passes on unread. */
  activity: { taskQueue?: string; startToCloseTimeout: number; heartbeatTimeout: number; retry: RetryPolicy };
}

/** The argument of a tool's activity. */
export type ToolInput = Pick<ToolCall, "id" | "arguments" | "maxResultBytes"> & Pick<ProgramInput, "context">;

/** The result of a tool's activity. */
export interface ToolOutput {
  value: unknown;
}

/** The first detail of a tool's `ApplicationFailure`. After a failure without it, the call's outcome is unknown. */
export interface ToolFailureDetail {
  /** The `code` of the script's error. */
  toolcellCode: string;
}

export const toolActivityName = (tool: string): string => `tools.${tool}`;

export interface HistorySize {
  events: number;
  bytes: number;
}

/** The argument of `toolcellStep`. */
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
  /** How many of the step's replies the script has been given, from the first. The rest are to be sent again. */
  repliesTaken: number;
  /** Those to start, and those to list. Each is given out once. */
  calls: ToolCall[];
  approvals: PendingApproval[];
  /** The ids of listed approvals that the script no longer waits for. Absent if there are none. */
  withdrawn?: string[];
  /** When the script's earliest timer is due. */
  timerDue?: number;
  /** Whether there was more to do than fits in one payload. */
  more: boolean;
  /** If not, the next step needs `replay`. */
  cellKept: boolean;
}

/** `no_cell` asks for the same step again, with `replay`. */
export type StepResult = Pause | { status: "ended"; output: ProgramResult } | { status: "no_cell" };

export interface StepActivities {
  toolcellStep: (step: Step) => Promise<StepResult>;
}
