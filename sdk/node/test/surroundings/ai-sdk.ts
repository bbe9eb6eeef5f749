import { tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { z } from "zod";

import { script } from "./common.js";

export * from "./common.js";

export const listOrders = tool({ inputSchema: z.object({}), execute: () => ["A1"] });
export const refund = tool({
  inputSchema: z.object({ id: z.string() }),
  needsApproval: true,
  execute: ({ id }) => `Refunded ${id}`,
});

/** Runs the script, and then repeats what it printed. */
export const model = new MockLanguageModelV4({
  doGenerate({ prompt }) {
    const text = /Refunded \w+/.exec(JSON.stringify(prompt))?.[0];
    const call = { type: "tool-call", toolCallId: "c", toolName: "exec", input: JSON.stringify({ code: script }) };
    const finishReason = { unified: text ? "stop" : "tool-calls" };
    return Promise.resolve({
      content: [text ? { type: "text", text } : call],
      finishReason,
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    } as never);
  },
});
