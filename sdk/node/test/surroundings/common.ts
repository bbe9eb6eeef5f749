import type { Checkpoint } from "toolcell";

export const prompt = "Refund the last order.";
export const script = "const [id] = await tools.listOrders({}); text(await tools.refund({ id }))";
export const ask = (question: string) => Promise.resolve(question !== "");
export const checkpoints: Checkpoint[] = [];
export const reply = {
  content: [
    { type: "tool_use", id: "toolu_1", name: "exec", input: { code: "text(await tools.add({ a: 1, b: 2 }))" } },
  ],
};
