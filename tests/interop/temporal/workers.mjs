import { fileURLToPath } from "node:url";

import {
  bundleWorkflowCode,
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} from "@temporalio/worker";

// Failing tools and a server that is down are what the checks bring about, so they are not worth a warning.
const logger = new DefaultLogger("ERROR");
const filter = makeTelemetryFilterString({ core: "ERROR", other: "ERROR" });
Runtime.install({ logger, telemetryOptions: { logging: { filter, forward: {} } } });

export async function bundle() {
  const workflowsPath = fileURLToPath(new URL("workflows.mjs", import.meta.url));
  return { code: (await bundleWorkflowCode({ workflowsPath, logger })).code };
}

/** Runs a worker in this process until it is disposed of. */
export async function startWorker(address, options) {
  const connection = await NativeConnection.connect({ address });
  const worker = await Worker.create({ connection, ...options });
  const running = worker.run();
  return {
    async [Symbol.asyncDispose]() {
      worker.shutdown();
      await running;
      await connection.close();
    },
  };
}

/** Throws unless the workflow's code, run against each history, makes the decisions that are recorded there. */
export async function checkReplay(workflowBundle, handles) {
  const histories = [];
  for (const handle of handles) histories.push({ workflowId: handle.workflowId, history: await handle.fetchHistory() });
  for await (const { error } of Worker.runReplayHistories({ workflowBundle }, histories)) if (error) throw error;
}
