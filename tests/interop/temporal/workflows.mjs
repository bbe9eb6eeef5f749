import { executeChild } from "@temporalio/workflow";
import { toolcellProgram } from "toolcell/temporal/workflow";

export { toolcellProgram };

/** Stands for a user's agent, whose model has written `code`. */
export async function agent(code) {
  const { result } = await executeChild(toolcellProgram, { args: [{ code }] });
  return `the script said ${result}`;
}
