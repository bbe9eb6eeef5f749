// `toolcell/temporal/workflow`: the part that goes into a worker's workflow bundle, and so imports nothing of Node's.
//
// Temporal replays this code against histories that an earlier release wrote. So every decision that a release may
// change is the step activity's, whose result is recorded, and the workflow only carries it out.

import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineQuery,
  defineUpdate,
  proxyLocalActivities,
  scheduleActivity,
  setHandler,
  sleep,
  workflowInfo,
} from "@temporalio/workflow";

import type { ProgramResult } from "../types.js";
import { toolActivityName } from "./messages.js";
import type { ApprovalAnswer, CallError, Pause, PendingApproval, ProgramInput } from "./messages.js";
import type { StepActivities, ToolCall, ToolFailureDetail, ToolInput, ToolOutput } from "./messages.js";
import { ProgramState } from "./state.js";

export type { ApprovalAnswer, PendingApproval, ProgramInput, ProgramResult };

/** Lists the calls that wait for a person. */
export const approvalsQuery = defineQuery<PendingApproval[]>("toolcell.approvals");
/** Answers one of them. It is rejected if that approval is not waiting. */
export const approvalUpdate = defineUpdate<void, [ApprovalAnswer]>("toolcell.approval");

// A local activity runs on the worker that has the workflow cached, which is the one that has the cell. Its argument is
// not written to the history, so it can carry every checkpoint to a worker that lacks the cell.
const { toolcellStep } = proxyLocalActivities<StepActivities>({
  startToCloseTimeout: "10 minutes",
  // About two hours, in which to mend a worker that cannot replay the program.
  retry: { maximumInterval: "5 minutes", maximumAttempts: 32 },
});

/** Runs a program to its end. A script that fails is a result whose `status` is `incomplete`. */
export async function toolcellProgram(input: ProgramInput): Promise<ProgramResult> {
  if (typeof input?.code !== "string")
    throw ApplicationFailure.nonRetryable("toolcellProgram takes { code }, with the script as a string", "bad_input");
  const state = new ProgramState(workflowInfo().workflowId, input);
  serveApprovals(state);

  const calls = new CancellationScope();
  try {
    for (let time = Date.now(); ;) {
      const { historyLength, historySize } = workflowInfo();
      const result = await toolcellStep(state.nextStep(time, { events: historyLength, bytes: historySize }));
      if (result.status === "ended") return result.output;
      if (result.status === "no_cell") {
        state.cellLost();
      } else {
        state.paused(result);
        for (const call of result.calls) void calls.run(() => runCall(state, call, input.context));
        time = await nextStepTime(state, result);
      }
    }
  } finally {
    state.ended();
    calls.cancel();
  }
}

function serveApprovals(state: ProgramState): void {
  setHandler(approvalsQuery, () => state.approvals);
  setHandler(approvalUpdate, (answer) => state.answer(answer), {
    validator(answer: ApprovalAnswer) {
      const fault = state.faultOf(answer);
      if (fault) throw ApplicationFailure.nonRetryable(fault, "bad_answer");
    },
  });
}

/** Waits until there is something to give the script, and returns what its clock is then to read. */
async function nextStepTime(state: ProgramState, { more, timerDue }: Pause): Promise<number> {
  const hasReplies = () => state.hasReplies;
  // A timer ends the workflow task, all of whose payloads must fit in one gRPC message.
  if (more) await sleep(1);
  else if (timerDue === undefined) await condition(hasReplies);
  else if (!(await condition(hasReplies, Math.max(1, timerDue - Date.now())))) return Math.max(timerDue, Date.now());
  return Date.now();
}

async function runCall(state: ProgramState, call: ToolCall, context: unknown): Promise<void> {
  const { id, tool, activity, maxResultBytes } = call;
  const input: ToolInput = { id, arguments: call.arguments, maxResultBytes, context };
  try {
    const { value } = await scheduleActivity<ToolOutput>(toolActivityName(tool), [input], {
      ...activity,
      activityId: id,
    });
    state.callEnded({ id, value });
  } catch (failure) {
    const cause = ((failure as Error).cause ?? failure) as Error;
    const error = cause instanceof ApplicationFailure ? errorIn(cause) : undefined;
    if (error) state.callEnded({ id, error });
    else state.callCutOff(call, cause.message);
  }
}

/** The error for the script, if the failure says how the call ended. */
function errorIn({ type, message, details }: ApplicationFailure): CallError | undefined {
  const code = (details?.[0] as Partial<ToolFailureDetail> | undefined)?.toolcellCode;
  if (code !== undefined) return { code, message };
  // The SDK's own failure, whose message lists all of the worker's activities.
  if (type === "NotFoundError") return { code: "tool_failed", message: "the worker that took the call lacks the tool" };
  return undefined;
}
