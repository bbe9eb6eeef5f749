// One machine of faults.mjs. It ends when its input does, so that it cannot outlive the check.
// usage: shop-worker.mjs ADDRESS FOLDER

import { programActivities, toolActivities } from "toolcell/temporal";

import { shopTools } from "./shop.mjs";
import { startWorker } from "./workers.mjs";

const [address, folder] = process.argv.slice(2);
process.stdin.on("end", () => process.exit()).resume();

const tools = shopTools(`${folder}/ledger`, 400);
await startWorker(address, {
  taskQueue: "programs",
  workflowBundle: { codePath: `${folder}/bundle.js` },
  activities: await programActivities({ tools }),
  stickyQueueScheduleToStartTimeout: 2000,
});
await startWorker(address, { taskQueue: "billing", activities: toolActivities({ charge: tools.charge }) });
console.log("ready");
