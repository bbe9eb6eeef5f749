// Sets up the global object, once, in the template. What this exports by default is how C++ reaches the prelude.

import { MessageError, define, getOwnPropertyNames, giveMessage, isObject, limitError, orThrow } from "./errors.js";
import { guardIntl } from "./intl.js";
import { audio, content, generatedImage, image, notify, text } from "./output.js";
import { random, randomState } from "./random.js";
import { as_settled, stream_settled } from "./settled.js";
import { makeTools } from "./tools.js";
import { errorText, mcpResults, parse, serialize, serializeExactly } from "./values.js";

const { isFinite } = Number;
const { apply } = Reflect;

/**
 * @param {unknown} key
 * @param {unknown} value
 */
function store(key, value) {
  const name = orThrow(() => `${key}`, "store key must be a string");
  if (value === undefined) {
    throw new MessageError(`Unable to store ${serialize(name)}. Only plain serializable objects can be stored.`);
  }
  host.store(name, serializeExactly(value));
}

/** @param {unknown} key */
function load(key) {
  const json = host.load(orThrow(() => `${key}`, "load key must be a string"));
  return json === undefined ? undefined : parse(json);
}

/**
 * @param {unknown} callback
 * @param {any} delay
 * @param {unknown[]} rest
 */
function setTimeout(callback, delay, ...rest) {
  if (typeof callback !== "function") throw new MessageError("setTimeout expects a function callback");
  const milliseconds = +delay;
  return host.setTimer(() => apply(callback, undefined, rest), isFinite(milliseconds) ? milliseconds : 0);
}

/** @param {any} id */
function clearTimeout(id) {
  host.clearTimer(orThrow(() => +id, "clearTimeout expects a numeric timeout id"));
}

// These print, block the thread, or bring another compiler and memory that V8 does not count.
for (const name of ["console", "Atomics", "SharedArrayBuffer", "WebAssembly"]) Reflect.deleteProperty(globalThis, name);

Math.random = random;
guardIntl();
Object.assign(globalThis, {
  tools: undefined,
  ALL_TOOLS: undefined,
  clearTimeout,
  setTimeout,
  text,
  content,
  image,
  audio,
  generatedImage,
  store,
  load,
  notify,
  yield_control: () => host.yieldControl(),
  exit: () => host.exit(),
  as_settled,
  stream_settled,
});

export default {
  /** @param {number[]} seed */
  begin(...seed) {
    randomState.set(seed);
    define(globalThis, "tools", makeTools());
  },

  /** Takes away what shows a script other cells, its observers or the collector, none of which a replay has. */
  removeUnrepeatable() {
    for (const name of ["store", "load", "notify", "yield_control", "WeakRef", "FinalizationRegistry"]) {
      Reflect.deleteProperty(globalThis, name);
    }
  },

  /** @param {unknown} result */
  markMcpResult(result) {
    if (isObject(result)) mcpResults.add(result);
  },

  /**
   * @param {Error} failure The error that was made with the call.
   * @param {string} message
   * @param {string} code
   * @param {string} callId
   */
  describeFailure(failure, message, code, callId) {
    giveMessage(failure, message);
    define(define(failure, "callId", callId), "code", code);
  },

  /**
   * @param {Error} failure
   * @param {string} json An object, whose members become the error's.
   */
  addDetails(failure, json) {
    let details;
    try {
      details = parse(json);
    } catch {
      return; // The harness's mistake must not hide the tool's error.
    }
    const names = isObject(details) ? getOwnPropertyNames(details) : [];
    for (let i = 0; i < names.length; i++) define(failure, names[i], details[names[i]]);
  },

  /**
   * Prints the script's last expression, which the engine has made the module's default export.
   * @param {Promise<unknown>} evaluation
   * @param {{ default: unknown }} exported
   * @param {boolean} hasEffect It may be there for its effect alone, so it is shown only if nothing else was.
   */
  async printLastExpression(evaluation, exported, hasEffect) {
    await evaluation;
    const value = await exported.default;
    if (value !== undefined && typeof value !== "function" && !(hasEffect && host.hasPrinted())) text(value);
  },

  /** @param {any} thrown */
  causeOf(thrown) {
    const cause = MessageError.causeOf(thrown);
    return cause === "tool" && thrown.code === "limit" ? "limit" : cause;
  },

  messageError: (/** @type {string} */ message) => new MessageError(message),
  limitError,
  errorText,
};
