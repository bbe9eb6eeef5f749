// Values as JSON and as text. Nothing here uses a regular expression, which would overwrite the script's RegExp.$1.

import { MessageError, define, isObject } from "./errors.js";

export const { parse, stringify } = JSON;
export const { isArray } = Array;
const { keys, hasOwn } = Object;
const { rawJSON } = /** @type {JSON & { rawJSON(text: string): object }} */ (JSON);
const toText = String;
const OriginalMap = Map;
/** @type {unknown[]} The toString methods that say nothing about their receiver. */
const uninformative = [undefined, Object.prototype.toString, Array.prototype.toString];

/** @type {WeakSet<object>} */
export const mcpResults = new WeakSet();

/**
 * The text of a thrown value: its stack if it has one.
 * @param {unknown} thrown
 * @returns {string}
 */
export function errorText(thrown) {
  try {
    if (!(isObject(thrown) || typeof thrown === "function") || MessageError.causeOf(thrown)) return `${thrown}`;
    const { stack } = /** @type {{ stack?: unknown }} */ (thrown);
    if (typeof stack === "string") return stack.replace("\n    at stringify (<anonymous>)", "");
    return uninformative.includes(thrown.toString) ? (revealingJson(thrown) ?? "") : `${thrown}`;
  } catch {
    return "";
  }
}

/**
 * @param {(value: unknown) => string | undefined} write
 * @param {unknown} value
 */
function writeOrThrow(write, value) {
  try {
    return write(value);
  } catch (thrown) {
    throw new MessageError(errorText(thrown));
  }
}

/**
 * JSON in which an integer that was rounded on its way into the script has its exact digits again.
 * @param {unknown} root
 */
function exactJson(root) {
  if (!host.hasLongIntegers()) return stringify(root);
  return stringify(root, (_key, value) => {
    const isLong = typeof value === "number" && (value >= 2 ** 53 || value <= -(2 ** 53));
    const digits = isLong ? host.exactDigits(value) : undefined;
    return digits === undefined ? value : rawJSON(digits);
  });
}

/**
 * The JSON of an argument or a stored value.
 * @param {unknown} value
 */
export const serializeExactly = (value) => serialize(value, exactJson);

/**
 * @param {unknown} value
 * @param {(value: unknown) => string | undefined} write
 */
export function serialize(value, write = stringify) {
  const json = writeOrThrow(write, value);
  if (json !== undefined) return json;
  // Odd, but these are the words that models have seen.
  throw new MessageError("failed to serialize JavaScript value: expected value at line 1 column 1");
}

/**
 * What `text(value)` prints.
 * @param {unknown} value
 * @returns {string}
 */
export function display(value) {
  if (MessageError.causeOf(value)) return `${value}`;
  if (isObject(value)) return writeOrThrow(revealingJson, withoutRepeatedContent(value)) ?? "undefined";
  if (typeof value === "function" || typeof value === "symbol") return writeOrThrow(stringify, value) ?? "undefined";
  return toText(value);
}

/**
 * JSON in which errors, maps and sets show their content.
 * @param {unknown} root
 * @returns {string | undefined}
 */
function revealingJson(root) {
  /** @type {Map<object, object>} Each value is opened once, so that a cycle through it is seen as one. */
  const opened = new OriginalMap();
  let present = 0;
  let missing = 0;
  try {
    const json = stringify(root, (_key, value) => {
      if (value === undefined || value !== value) missing++;
      else if (!isObject(value)) present++;
      const kind = isObject(value) ? host.kindOf(value) : undefined;
      if (kind === "promise") host.notePrintedPromise();
      if (kind === undefined || kind === "promise") return value;
      if (!opened.has(value)) opened.set(value, contentOf(value, kind));
      return opened.get(value);
    });
    // JSON hides undefined and NaN. A few among many are optional members, and an opened error has some of our own.
    if (missing * 3 >= present && missing > 0 && opened.size === 0) host.notePrintedUndefined();
    return json;
  } catch (thrown) {
    // Looking inside must not break a script that would print without it.
    if (opened.size > 0) return stringify(root);
    throw thrown;
  }
}

/**
 * @param {any} value
 * @param {"error" | "map" | "set"} kind
 * @returns {object}
 */
function contentOf(value, kind) {
  if (kind === "error") {
    return { name: value.name, message: value.message, ...value, cause: value.cause, errors: value.errors };
  }
  const entries = [...value];
  // An object would reorder keys that are numbers, and lose keys that are not strings.
  if (kind === "set" || entries.some(([key]) => typeof key !== "string" || `${+key >>> 0}` === key)) return entries;
  return entries.reduce((object, [key, member]) => define(object, key, member), {});
}

/**
 * MCP servers often send their structured result a second time, as text. Printing it once saves tokens.
 * @param {Record<string, any>} result
 */
function withoutRepeatedContent(result) {
  if (!mcpResults.has(result) || "toJSON" in result) return result;
  const { content, ...rest } = result;
  const { isError = false, structuredContent = null } = rest;
  if (isError !== false || structuredContent === null || !isArray(content) || content.length !== 1) return result;
  const [block] = content;
  if (block?.type !== "text" || typeof block.text !== "string" || keys(block).length !== 2) return result;
  try {
    return sameJson(parse(block.text), structuredContent) ? rest : result;
  } catch {
    return result;
  }
}

/**
 * @param {unknown} a
 * @param {unknown} b
 * @returns {boolean}
 */
function sameJson(a, b) {
  if (!isObject(a) || !isObject(b)) return a === b;
  const names = keys(a);
  if (isArray(a) !== isArray(b) || names.length !== keys(b).length) return false;
  return names.every((name) => hasOwn(b, name) && sameJson(a[name], b[name]));
}
