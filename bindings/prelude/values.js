// Values as JSON and as text. Nothing here uses a regular expression, which would overwrite the script's RegExp.$1.

import { MessageError, define, isObject } from "./errors.js";

export const { parse, stringify } = JSON;
export const { isArray } = Array;
const { keys, hasOwn } = Object;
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
 * The JSON of an argument or a stored value.
 * @param {unknown} value
 */
export function serialize(value) {
  const json = writeOrThrow(stringify, value);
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
  if (typeof value === "string" && value.includes("[object Promise]")) host.notePrintedPromise();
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
  try {
    return stringify(root, (_key, value) => {
      const kind = isObject(value) ? host.kindOf(value) : undefined;
      if (kind === "promise") host.notePrintedPromise();
      if (kind === undefined || kind === "promise") return value;
      if (!opened.has(value)) opened.set(value, contentOf(value, kind));
      return opened.get(value);
    });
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
