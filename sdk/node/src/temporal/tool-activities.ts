import { ApplicationFailure, Context } from "@temporalio/activity";

import { messageOf } from "../errors.js";
import { parse } from "../schema.js";
import type { Tool } from "../tool.js";
import { recordedBytes } from "./limits.js";
import { maxMessageLength, toolActivityName } from "./messages.js";
import type { ToolFailureDetail, ToolInput, ToolOutput } from "./messages.js";
import { activityToolsByName, runsElsewhere, type ActivityTools } from "./tools.js";

export type ToolActivities = Record<string, (input: ToolInput) => Promise<ToolOutput>>;

/** The activities of the tools that have an `execute`, for a worker that serves their task queue. */
export function toolActivities(tools: ActivityTools): ToolActivities {
  const activities: ToolActivities = {};
  for (const [name, tool] of activityToolsByName(tools)) {
    if (tool.execute !== runsElsewhere) activities[toolActivityName(name)] = (input) => runTool(name, tool, input);
  }
  return activities;
}

async function runTool(name: string, tool: Tool, input: ToolInput): Promise<ToolOutput> {
  const { info, heartbeat, cancellationSignal: signal } = Context.current();
  // They show that the worker lives, and their responses are how it learns of a cancellation.
  const heartbeats = setInterval(() => heartbeat(), (info.heartbeatTimeoutMs ?? 0) / 8);
  let value: unknown;
  try {
    const given = await parse(tool.input, input.arguments);
    value = JSON.parse(
      JSON.stringify(await tool.execute(given, { callId: input.id, signal, context: input.context })) ?? "null",
    );
  } catch (error) {
    // A tool that was told to stop has not said whether it took effect.
    signal.throwIfAborted();
    throw failureOf(error);
  } finally {
    clearInterval(heartbeats);
  }
  const bytes = recordedBytes(value);
  if (bytes <= input.maxResultBytes) return { value };
  const message =
    `${name} ran, but its result takes ${bytes} bytes, and the limit is ${input.maxResultBytes}: ` +
    "half of Temporal's limit on a payload (temporalLimits.payloadBytes), or the tool's maxResultBytes";
  throw ApplicationFailure.nonRetryable(message, "limit", { toolcellCode: "limit" } satisfies ToolFailureDetail);
}

/** Its `type`, which `nonRetryableErrorTypes` goes by, is the error's `code` or else its name. */
function failureOf(error: unknown): ApplicationFailure {
  const given = error instanceof ApplicationFailure ? error : undefined;
  const wordOf = (field: unknown) => (typeof field === "string" && field.slice(0, 256)) || undefined;
  const fields = (error ?? {}) as { code?: unknown; name?: unknown };
  const code = wordOf(fields.code);
  return ApplicationFailure.create({
    message: messageOf(error).slice(0, maxMessageLength),
    type: given?.type ?? code ?? wordOf(fields.name) ?? "Error",
    nonRetryable: given?.nonRetryable || code === "invalid_arguments",
    nextRetryDelay: given?.nextRetryDelay ?? undefined,
    details: [{ toolcellCode: code ?? "tool_failed" } satisfies ToolFailureDetail],
  });
}
