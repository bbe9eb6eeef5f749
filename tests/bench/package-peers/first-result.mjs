// Prints the milliseconds from importing the library that is named to its first result.

import assert from "node:assert/strict";

import { runners } from "./runners.mjs";

const start = performance.now();
const execute = await runners[process.argv[2]]({ add: ({ a, b }) => a + b });
assert.equal(await execute("return await tools.add({ a: 1, b: 2 })"), "3");
console.log(String(performance.now() - start));
process.exit();
