// Models that follow a plan. Each turn is a script to exec, a function that gives a call, or the final `{text}`.

import { ScriptedModel, assistantMessage, functionCall, modelResponder } from "@openai/agents/testing";
import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

function moveOf(turn, conversation) {
  if (typeof turn === "string") return { name: "exec", input: { code: turn } };
  return typeof turn === "function" ? turn(JSON.stringify(conversation)) : turn;
}

/** The turn that waits for the script that has yielded last. */
export const waitTurn = (conversation) => ({
  name: "wait",
  input: { cell_id: [...conversation.matchAll(/cell ID (\d+)/g)].at(-1)[1], yield_time_ms: 200_000 },
});

/** Here a turn may also be an array of calls, which are made at once. */
export function aiSdkModel(...turns) {
  function respond({ prompt }) {
    const moves = [turns.shift() ?? { text: "done" }].flat().map((turn) => moveOf(turn, prompt));
    const content = moves.map(({ name, input, text }, n) =>
      name
        ? { type: "tool-call", toolCallId: `call_${prompt.length}_${n}`, toolName: name, input: JSON.stringify(input) }
        : { type: "text", text },
    );
    const finishReason = { unified: moves[0].name ? "tool-calls" : "stop" };
    return { content, finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
  }
  return new MockLanguageModelV4({
    doGenerate: async (request) => respond(request),
    async doStream(request) {
      const { content, finishReason, usage } = respond(request);
      const calls = content.filter(({ type }) => type === "tool-call");
      return { stream: simulateReadableStream({ chunks: [...calls, { type: "finish", finishReason, usage }] }) };
    },
  });
}

export function agentsModel(...turns) {
  const respond =
    (turn) =>
    ({ index, request }) => {
      const { name, input, text } = moveOf(turn, request.input);
      return [name ? functionCall(name, input, { callId: `call_${index}` }) : assistantMessage(text)];
    };
  return new ScriptedModel([...turns, { text: "done" }].map((turn) => modelResponder(respond(turn))));
}

/** A script that prints each call's result, or the code and message of its error. */
export const attempts = (...calls) =>
  calls.map((call) => `text(await tools.${call}.catch((error) => error.code + ": " + error.message))`).join(";\n");

/** The lines that a script printed, from the text that the model was given. */
export const printed = (text) => text.split("Output:\n")[1].split("\n[toolcell]")[0].split("\n");

/** A script that prints how many times it has run in its session. */
export const counting = 'store("n", (load("n") ?? 0) + 1); text(load("n"))';
