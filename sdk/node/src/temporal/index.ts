// `toolcell/temporal`: for workers and clients. A workflow bundle imports `toolcell/temporal/workflow` instead.

import { cancellationSignal } from "@temporalio/activity";

import type { StepActivities } from "./messages.js";
import { Stepper, type ProgramWorkerOptions } from "./stepper.js";
import { toolActivities, type ToolActivities } from "./tool-activities.js";

export type { TemporalLimits } from "./limits.js";
export { activityTool, type ActivityTool, type ActivityTools } from "./tools.js";
export * from "./workflow.js";
export { toolActivities, type ProgramWorkerOptions };

/**
 * The activities of a worker that runs `toolcellProgram`: the one that steps programs, and those of the tools that have
 * an `execute`. Rejects if toolcell cannot start, or an option cannot be used.
 */
export async function programActivities(options: ProgramWorkerOptions = {}): Promise<StepActivities & ToolActivities> {
  const stepper = new Stepper(options);
  await stepper.check();
  const steps: StepActivities = { toolcellStep: (step) => stepper.step(step, cancellationSignal()) };
  return Object.assign(steps, toolActivities(options.tools ?? {}));
}
