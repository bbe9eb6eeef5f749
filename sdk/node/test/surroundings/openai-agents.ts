import { setTracingDisabled, tool } from "@openai/agents";
import { ScriptedModel, assistantMessage, functionCall, modelResponder } from "@openai/agents/testing";
import { z } from "zod";

import { script } from "./common.js";

export * from "./common.js";

setTracingDisabled(true);

export const listOrders = tool({
  name: "listOrders",
  description: "",
  parameters: z.object({}),
  execute: () => ["A1"],
});
export const refund = tool({
  name: "refund",
  description: "",
  parameters: z.object({ id: z.string() }),
  needsApproval: true,
  execute: ({ id }) => `Refunded ${id}`,
});

/** Runs the script, and then repeats what it printed. */
export const model = new ScriptedModel([
  [functionCall("exec", { code: script }, { callId: "c" })],
  modelResponder(({ request }) => [assistantMessage(String(/Refunded \w+/.exec(JSON.stringify(request.input))))]),
]);
