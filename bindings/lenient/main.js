// The globals of lenient mode. This runs after the prelude, and changes nothing that a script can see until addGlobals.

import { makeConsole } from "./console.js";
import { TextDecoder, TextEncoder, atob, btoa, namedError } from "./encoding.js";
import { URLSearchParams } from "./search_params.js";
import { URL } from "./url.js";

/** @type {(value: unknown) => void} */
const print = Reflect.get(globalThis, "text");

/** @param {unknown} value */
function structuredClone(value) {
  return web.clone(value, (message) => namedError("DataCloneError", message));
}

/** @param {unknown} callback */
function queueMicrotask(callback) {
  if (typeof callback !== "function") throw new TypeError("queueMicrotask expects a function");
  Promise.resolve().then(() => void callback());
}

// These two are the cell's own, so they follow the seed and the clock of a program.
const { random } = Math;
const { now: dateNow } = Date;

/** A version 4 UUID. It is unique, but not fit to be a secret. */
function randomUUID() {
  const hexDigit = (/** @type {string} */ place) => (place === "x" ? (random() * 16) | 0 : 8 + ((random() * 4) | 0));
  return [..."xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx"]
    .map((place) => (place === "x" || place === "y" ? hexDigit(place).toString(16) : place))
    .join("");
}

let elapsed = 0;
const performance = {
  timeOrigin: 0,
  /** Whole milliseconds since the script started. It never goes back, though the time of day may. */
  now: () => (elapsed = Math.max(elapsed, dateNow() - performance.timeOrigin)),
};

const added = {
  console: makeConsole(print),
  atob,
  btoa,
  TextEncoder,
  TextDecoder,
  URL,
  URLSearchParams,
  structuredClone,
  queueMicrotask,
  crypto: { randomUUID },
  performance,
};

export default {
  addGlobals() {
    Object.assign(globalThis, added);
  },

  startClock() {
    performance.timeOrigin = dateNow();
    elapsed = 0;
  },

  /**
   * Runs a script that has been made into a function, and prints what it returns.
   * @param {() => () => unknown} makeFunction
   */
  async runFunction(makeFunction) {
    const result = await makeFunction()();
    if (result !== undefined) print(result);
  },
};
