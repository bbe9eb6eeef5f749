// `console`. Each call that prints makes one text item.

import { inspect } from "./inspect.js";

/** @param {unknown} value */
const plain = (value) => (typeof value === "string" ? value : inspect(value));

/** @type {Record<string, (value: any) => string>} */
const placeholders = {
  "%s": plain,
  "%d": (value) => inspect(typeof value === "bigint" ? value : Number(value)),
  "%i": (value) => inspect(typeof value === "bigint" ? value : parseInt(value)),
  "%f": (value) => inspect(parseFloat(value)),
  "%j": (value) => `${JSON.stringify(value)}`,
  "%o": (value) => inspect(value, 4),
  "%O": (value) => inspect(value),
  "%c": () => "",
};

/** @param {unknown[]} values */
function format(values) {
  const [first, ...rest] = values;
  if (typeof first !== "string" || rest.length === 0) return values.map(plain).join(" ");
  const filled = first.replace(/%[sdifjoOc%]/g, (mark) => {
    if (mark === "%%") return "%";
    return rest.length > 0 ? placeholders[mark](rest.shift()) : mark;
  });
  return [filled, ...rest.map(plain)].join(" ");
}

/** @param {(text: string) => void} print */
export function makeConsole(print) {
  let indent = "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const startTimes = new Map();
  const log = (/** @type {unknown[]} */ ...values) => print(indent + format(values).replaceAll("\n", `\n${indent}`));
  return {
    log,
    info: log,
    warn: log,
    error: log,
    debug: log,
    trace: log,
    table: (/** @type {unknown} */ rows) => log(rows),
    /** @type {(value: unknown, options?: { depth?: number | null }) => void} */
    dir: (value, { depth = 2 } = {}) => log(inspect(value, depth ?? Infinity)),
    /** @type {(condition: unknown, ...values: unknown[]) => void} */
    assert(condition, ...values) {
      if (!condition) log(values.length > 0 ? `Assertion failed: ${format(values)}` : "Assertion failed");
    },
    group(/** @type {unknown[]} */ ...label) {
      if (label.length > 0) log(...label);
      indent += "  ";
    },
    groupEnd() {
      indent = indent.slice(2);
    },
    count: (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    time: (label = "default") => void startTimes.set(label, Date.now()),
    timeEnd: (label = "default") => log(`${label}: ${Date.now() - (startTimes.get(label) ?? NaN)}ms`),
  };
}
