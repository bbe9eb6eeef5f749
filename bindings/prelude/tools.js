// The `tools` object.

import { MessageError, define, defineProperty } from "./errors.js";
import { parse, serializeExactly } from "./values.js";

const { apply: applyOperation, get, has } = Reflect;

/** @param {string} name */
function makeTool(name) {
  const tool = (/** @type {unknown} */ argument) => {
    const json = argument === undefined ? "" : serializeExactly(argument);
    // The error is made now, so that its stack shows the call and not the moment of the answer.
    return host.call(name, json, define(new MessageError("", "tool"), "tool", name));
  };
  const descriptor = { __proto__: null, value: name };
  return defineProperty(tool, "name", descriptor);
}

/**
 * Makes what looks like a plain object of functions. So that a cell starts equally fast with any number of tools,
 * each is looked up when it is first named; the rest are fetched only if the script lists or changes the object.
 * @returns {object}
 */
export function makeTools() {
  /** @type {Record<string, Function | null>} Null where the host has no such tool. */
  const known = Object.create(null);
  /** @param {string | symbol} key */
  const lookUp = (key) => {
    if (typeof key === "symbol") return null;
    if (!(key in known)) known[key] = host.hasTool(key) ? makeTool(key) : null;
    return known[key];
  };

  /** @type {ProxyHandler<object> & Record<string, unknown>} */
  const traps = Object.create(null);
  traps.get = (target, key, receiver) => lookUp(key) ?? get(target, key, receiver);
  traps.has = (target, key) => lookUp(key) !== null || has(target, key);
  for (const [trap, operation] of revealingOperations) {
    traps[trap] = (/** @type {[object, ...unknown[]]} */ ...operands) => {
      // By index, since the script may have changed how arrays iterate.
      const names = parse(host.toolNames());
      for (let i = 0; i < names.length; i++) define(operands[0], names[i], known[names[i]] ?? makeTool(names[i]));
      // Without traps the proxy is the object that it stood for.
      for (const name in traps) delete traps[name];
      return applyOperation(operation, undefined, operands);
    };
  }
  return new Proxy({}, traps);
}

/** @type {[string, Function][]} */
const revealingOperations = [
  ["ownKeys", Reflect.ownKeys],
  ["getOwnPropertyDescriptor", Reflect.getOwnPropertyDescriptor],
  ["set", Reflect.set],
  ["defineProperty", Reflect.defineProperty],
  ["deleteProperty", Reflect.deleteProperty],
  ["preventExtensions", Reflect.preventExtensions],
];
