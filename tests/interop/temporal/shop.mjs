// The programs and tools of faults.mjs.

import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Each side effect is a line of the file `ledger`, written halfway through its call so that a kill can fall on either side. */
export function shopTools(ledger, callMs) {
  const effect =
    (name) =>
    async ({ order, item = 0, cents }) => {
      await sleep(callMs / 2);
      fs.appendFileSync(ledger, `${name} ${order} ${item}\n`);
      await sleep(callMs / 2);
      return `${name} ${order} ${item} for ${cents}`;
    };
  const heartbeatTimeoutMs = 5000;
  const price = ({ order, item }) => sleep(callMs, 100 + ((order * 31 + item * 17) % 900));
  return {
    price: {
      execute: price,
      idempotent: true,
      retry: { maximumAttempts: 100, maximumInterval: 2000 },
      heartbeatTimeoutMs,
    },
    reserve: { execute: effect("reserve"), heartbeatTimeoutMs },
    charge: { execute: effect("charge"), needsApproval: true, taskQueue: "billing", heartbeatTimeoutMs },
  };
}

/** It prints one line for each of its four side effects. */
export const programFor = (order, timerMs) => `
  const order = ${order};
  const pause = () => new Promise((go) => setTimeout(go, ${timerMs}));
  const orCutOff = (error) => { if (error.code !== "outcome_unknown") throw error; return "cut off"; };
  const prices = await Promise.all([1, 2, 3].map((item) => tools.price({ order, item })));
  await pause();
  const reserved = prices.map((cents, at) => tools.reserve({ order, item: at + 1, cents }).catch(orCutOff));
  await pause();
  for (const line of await Promise.all(reserved)) text(line);
  text(await tools.charge({ order, cents: prices.reduce((a, b) => a + b) }).catch(orCutOff));`;
