import { compileRetryPolicy, type RetryPolicy } from "@temporalio/common";

import { messageOf } from "../errors.js";
import { toolsByName, type Tool, type ToolFunction, type Tools } from "../tool.js";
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

const activityFields = ["taskQueue", "retry", "timeoutMs", "heartbeatTimeoutMs"];
const counts = ["timeoutMs", "heartbeatTimeoutMs", "maxResultBytes", "maxRunningCalls"] as const;

/** Stands in for the `execute` of a tool that runs elsewhere. A session never calls the tools of a stepped program. */
export const runsElsewhere: ToolFunction = () => Promise.reject(new Error("the tool runs on another task queue"));

/** Throws a TypeError for a tool that cannot be used. */
export function activityToolsByName(tools: ActivityTools): Map<string, ActivityTool & Tool> {
  const named: Map<string, ActivityTool & Tool> = toolsByName(tools as Tools, withExecute);
  for (const [name, tool] of named) {
    const fault = faultOf(tool);
    if (fault) throw new TypeError(`the tool ${name} ${fault}`);
  }
  return named;
}

function withExecute(given: ActivityTool | undefined): Tool {
  if (given?.taskQueue === undefined || given.execute) return given as Tool;
  // An instance of a class has its methods, such as `needsApproval`, from its prototype.
  return Object.assign(Object.create(given) as ActivityTool, given, { execute: runsElsewhere });
}

/** What Temporal would refuse only when a program makes the call, or what would be ignored. */
function faultOf(tool: ActivityTool & Tool): string | undefined {
  const { retry, idempotent, taskQueue } = tool;
  const misspelled = Object.keys(tool).find(
    (field) => /timeout|retry|queue/i.test(field) && !activityFields.includes(field),
  );
  if (misspelled) return `has ${misspelled}, which is none of ${activityFields.join(", ")}`;
  if (tool.deferLoading) return "has deferLoading, but a program cannot search";
  if (taskQueue !== undefined && (typeof taskQueue !== "string" || taskQueue === ""))
    return "needs a taskQueue that is a string, and not empty";
  const bad = counts.find((field) => !Number.isSafeInteger(tool[field] ?? 1) || (tool[field] ?? 1) < 1);
  if (bad) return `needs a ${bad} that is a whole number, and at least 1`;
  if (retry && idempotent !== true) return "has retry, but is not idempotent";
  return retry && faultOfRetry(retry);
}

function faultOfRetry(retry: RetryPolicy): string | undefined {
  // The SDK lets this pass, and the server then fails the workflow's task again and again.
  if ((retry.backoffCoefficient ?? 1) < 1) return "needs a retry.backoffCoefficient of at least 1";
  try {
    compileRetryPolicy(retry);
    return undefined;
  } catch (error) {
    return `has a retry that Temporal refuses: ${messageOf(error)}`;
  }
}

export function activityOptionsOf(tool: ActivityTool): ToolCall["activity"] {
  const attempts = tool.idempotent === true ? (tool.retry?.maximumAttempts ?? 5) : 1;
  return {
    taskQueue: tool.taskQueue,
    startToCloseTimeout: tool.timeoutMs ?? 3_600_000,
    heartbeatTimeout: tool.heartbeatTimeoutMs ?? 20_000,
    // JSON has no Infinity, and Temporal takes 0 for it.
    retry: { ...tool.retry, maximumAttempts: attempts === Infinity ? 0 : attempts },
  };
}

export const maxResultBytesOf = (tool: ActivityTool, limits: TemporalLimits): number =>
  Math.min(tool.maxResultBytes ?? Infinity, maxValueBytes(limits));
