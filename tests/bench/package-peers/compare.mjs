// Prints the median milliseconds of each library for each kind of work. The libraries take turns, round by round.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { runners } from "./runners.mjs";

const rounds = Number(process.env.ROUNDS ?? 10);
const scriptsPerRound = 5;

const orders = Array.from({ length: 10_000 }, (_, id) => ({
  id,
  customer: `customer-${id % 977}`,
  status: id % 10 === 0 ? "late" : "shipped",
  cents: (id * 7919) % 100_000,
  note: "Leave it with the neighbour if nobody is in.",
}));
const tools = { add: ({ a, b }) => a + b, orders: () => orders };

const workloads = [
  { name: "A small script", body: "return [1, 2, 3].map((n) => n * n).join()", result: "1,4,9" },
  {
    name: "200 calls, one after another",
    body: "let sum = 0; for (let n = 0; n < 200; ++n) sum = await tools.add({ a: sum, b: 1 }); return sum",
    result: "200",
  },
  {
    name: "30 calls at once",
    body: "return (await Promise.all(Array.from({ length: 30 }, (_, a) => tools.add({ a, b: 1 })))).at(-1)",
    result: "30",
  },
  {
    name: `Filtering a result of ${(JSON.stringify(orders).length / 1e6).toFixed(1)} MB`,
    body: 'return (await tools.orders({})).filter((order) => order.status === "late").length',
    result: "1000",
  },
];

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
const outputOf = (program, words, input) => execFileSync(program, words, { input, encoding: "utf8" });
const python = (words, input) => JSON.parse(outputOf("../../../sdk/python/run", ["python", ...words], input));

async function timesOf(execute, { body, result }) {
  const times = [];
  for (let n = 0; n < scriptsPerRound; ++n) {
    const start = performance.now();
    const given = await execute(body);
    times.push(performance.now() - start);
    assert.equal(given, result);
  }
  return times;
}

/** @param {Record<string, () => number[] | Promise<number[]>>} measurers each gives the times of one round */
async function mediansOf(measurers) {
  const times = Object.fromEntries(Object.keys(measurers).map((name) => [name, []]));
  // The first round warms up.
  for (let round = 0; round <= rounds; ++round) {
    for (const [name, measure] of Object.entries(measurers)) {
      const taken = await measure();
      if (round > 0) times[name].push(...taken);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

function printRow(work, { toolcell, run, "pi-codemode": pi, python }) {
  const cells = [toolcell, run, pi, toolcell / Math.min(run, pi), python].map((figure) => figure.toFixed(2));
  console.log(`| ${work} | ${cells.join(" | ")} |`);
}

const libraries = Object.keys(runners);
const executors = Object.fromEntries(
  await Promise.all(libraries.map(async (name) => [name, await runners[name](tools)])),
);
const forEachLibrary = (measure) => Object.fromEntries(libraries.map((name) => [name, () => measure(name)]));

console.log(
  "| Work, in ms | toolcell | run | pi-codemode | Ratio to the faster | toolcell in Python |\n|---|---|---|---|---|---|",
);
for (const workload of workloads) {
  const medians = await mediansOf(forEachLibrary((name) => timesOf(executors[name], workload)));
  const times = python(["measure.py"], JSON.stringify({ ...workload, orders, count: (rounds + 1) * scriptsPerRound }));
  printRow(workload.name, { ...medians, python: median(times.slice(scriptsPerRound)) });
}
const firstResults = forEachLibrary((name) => [Number(outputOf(process.execPath, ["first-result.mjs", name]))]);
printRow(
  "From import to the first result",
  await mediansOf({ ...firstResults, python: () => [python(["first_result.py"])] }),
);
process.exit();
