import { executeChild, workflowInfo } from "@temporalio/workflow";
import { toolcellProgram } from "toolcell/temporal/workflow";

export { toolcellProgram };

/** Stands for a user's agent, whose model has written `code`. */
export async function agent(code) {
  const workflowId = `${workflowInfo().workflowId}/script`;
  const { result } = await executeChild(toolcellProgram, { workflowId, args: [{ code }] });
  return `the script said ${result}`;
}
