import type { RetryPolicy } from "@temporalio/workflow";

import { toolsByName, type Tool, type ToolFunction } from "../tool.js";
import { maxValueBytes, type TemporalLimits } from "./limits.js";
import type { ToolCall } from "./messages.js";

/* eslint-disable @typescript-eslint/no-explicit-any -- Without a schema, a function says for itself what it takes. */

export interface ActivityTool<Input = any, Context = any> extends Omit<
  Tool<Input, Context>,
  "execute" | "deferLoading"
> {
  /** A worker that only declares the tool, since its `taskQueue` is served elsewhere, needs none. */
  execute?: ToolFunction<Input, Context>;
  /** Where its calls go. The default is the workflow's own queue. */
  taskQueue?: string;
  /** Whether a call may run more than once. Otherwise it never does. */
  idempotent?: boolean;
  /** For an idempotent tool. The defaults are Temporal's, but with five attempts. */
  retry?: RetryPolicy;
  /** How long an attempt may take (an hour). */
  timeoutMs?: number;
  /** How long its worker may be silent before the attempt counts as cut off (20,000). Heartbeats are sent for you. */
  heartbeatTimeoutMs?: number;
  /** The largest result (half a payload). A running call reserves twice this in the history. */
  maxResultBytes?: number;
}

export type ActivityTools = Record<string, ActivityTool | ToolFunction>;

/** Returns its argument, so that TypeScript infers the input of `execute` from the schema. */
export const activityTool = <Input = any, Context = any>(definition: ActivityTool<Input, Context>) => definition;

/* eslint-enable @typescript-eslint/no-explicit-any */

const counts = ["timeoutMs", "heartbeatTimeoutMs", "maxResultBytes", "maxRunningCalls"] as const;

/** Stands in for the `execute` of a tool that runs elsewhere. A session never calls the tools of a stepped program. */
export const runsElsewhere: ToolFunction = () => Promise.reject(new Error("the tool runs on another task queue"));

/** Throws a TypeError for a tool that cannot be used. */
export function activityToolsByName(tools: ActivityTools): Map<string, ActivityTool & Tool> {
  const withExecute = (given: ActivityTools[string]) =>
    typeof given === "object" && given?.taskQueue ? { ...given, execute: given.execute ?? runsElsewhere } : given;
  const completed = Array.isArray(tools)
    ? tools
    : Object.fromEntries(Object.entries(tools).map(([name, given]) => [name, withExecute(given)]));
  const named: Map<string, ActivityTool & Tool> = toolsByName(completed as Record<string, Tool>);
  for (const [name, tool] of named) {
    if (tool.retry && tool.idempotent !== true)
      throw new TypeError(`the tool ${name} has retry, but is not idempotent`);
    if (tool.deferLoading) throw new TypeError(`the tool ${name} has deferLoading, but a program cannot search`);
    const bad = counts.find((field) => !Number.isInteger(tool[field] ?? 1) || (tool[field] ?? 1) < 1);
    if (bad) throw new TypeError(`the ${bad} of the tool ${name} must be a whole number, and at least 1`);
  }
  return named;
}

export function activityOptionsOf(tool: ActivityTool): ToolCall["activity"] {
  return {
    taskQueue: tool.taskQueue,
    startToCloseTimeout: tool.timeoutMs ?? 3_600_000,
    heartbeatTimeout: tool.heartbeatTimeoutMs ?? 20_000,
    retry:
      tool.idempotent === true
        ? { ...tool.retry, maximumAttempts: tool.retry?.maximumAttempts ?? 5 }
        : { maximumAttempts: 1 },
  };
}

export const maxResultBytesOf = (tool: ActivityTool, limits: TemporalLimits): number =>
  Math.min(tool.maxResultBytes ?? Infinity, maxValueBytes(limits));
