import { ApplicationFailure, Context } from "@temporalio/activity";

import { messageOf } from "../errors.js";
import { parse } from "../schema.js";
import type { Tool } from "../tool.js";
import { recordedBytes } from "./limits.js";
import { maxMessageLength, toolActivityName, type ToolInput } from "./messages.js";
import { activityToolsByName, runsElsewhere, type ActivityTools } from "./tools.js";

export type ToolActivities = Record<string, (input: ToolInput) => Promise<{ value: unknown }>>;

/** The activities of the tools that have an `execute`, for a worker that serves their task queue. */
export function toolActivities(tools: ActivityTools): ToolActivities {
  const activities: ToolActivities = {};
  for (const [name, tool] of activityToolsByName(tools)) {
    if (tool.execute !== runsElsewhere) activities[toolActivityName(name)] = (input) => runTool(name, tool, input);
  }
  return activities;
}

async function runTool(name: string, tool: Tool, input: ToolInput): Promise<{ value: unknown }> {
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
  throw failureOf(Object.assign(new Error(message), { code: "limit" }));
}

/** Its `type`, which `nonRetryableErrorTypes` goes by, is the error's `code` or else its name. */
function failureOf(error: unknown): ApplicationFailure {
  const given = error instanceof ApplicationFailure ? error : undefined;
  const { code, name } = (error ?? {}) as { code?: unknown; name?: string };
  const toolcellCode = (typeof code === "string" && code.slice(0, 256)) || undefined;
  return ApplicationFailure.create({
    message: messageOf(error).slice(0, maxMessageLength),
    type: given?.type ?? toolcellCode ?? name ?? "Error",
    nonRetryable: given?.nonRetryable || code === "invalid_arguments" || code === "limit",
    nextRetryDelay: given?.nextRetryDelay ?? undefined,
    details: [{ toolcellCode: toolcellCode ?? "tool_failed" }],
  });
}
