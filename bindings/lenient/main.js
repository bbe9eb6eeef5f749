// Adds the globals of lenient mode. It runs in lenient cells only, after the prelude and before the script.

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
};
Object.assign(globalThis, added);

export default {
  /**
   * Runs a script that has been made into a function, and prints what it returns.
   * @param {() => () => unknown} makeFunction
   */
  async runFunction(makeFunction) {
    const result = await makeFunction()();
    if (result !== undefined) print(result);
  },
};
