// Values as Node's console shows them.

const LINE_WIDTH = 80;
const MOST_ENTRIES = 100;
/** A list with more entries than this puts several on each line. */
const SHORT_LIST = 6;

/** @param {string} text */
function quote(text) {
  const mark = ["'", '"', "`"].find((candidate) => !text.includes(candidate)) ?? "'";
  return mark + JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll(mark, `\\${mark}`) + mark;
}

/** @param {unknown} value */
function showPrimitive(value) {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

/** @param {string | symbol} key */
const showKey = (key) => (typeof key === "symbol" || /^[a-z_]\w*$/i.test(key) ? String(key) : quote(key));

/**
 * The text of an object that is more than its properties, if it is one.
 * @param {any} value
 * @returns {string | undefined}
 */
function captionOf(value) {
  if (typeof value === "function") {
    if (Function.prototype.toString.call(value).startsWith("class ")) return `[class ${value.name}]`;
    return `[${value[Symbol.toStringTag] ?? "Function"}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
  }
  // A failed call's error prints as its message, as it does everywhere else.
  if (host.kindOf(value) === "error") return `${value}` === value.message ? value.message : `${value.stack ?? value}`;
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  return value instanceof RegExp ? `${value}` : undefined;
}

/**
 * What stands before an object's opening bracket.
 * @param {any} value
 * @param {number | undefined} size
 */
function labelOf(value, size) {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null) return "[Object: null prototype] ";
  const name = prototype.constructor?.name ?? "Object";
  if (name === "Object" || name === "Array") return "";
  return size === undefined ? `${name} ` : `${name}(${size}) `;
}

/**
 * Joins short entries into lines.
 * @param {string[]} entries
 * @param {number} width
 */
function fillLines(entries, width) {
  const lines = [entries[0]];
  for (const entry of entries.slice(1)) {
    const longer = `${lines.at(-1)}, ${entry}`;
    if (longer.length < width && !longer.includes("\n")) lines[lines.length - 1] = longer;
    else lines.push(entry);
  }
  return lines;
}

/**
 * @param {string} opening
 * @param {string[]} entries
 * @param {string} closing
 * @param {number} level
 */
function layOut(opening, entries, closing, level) {
  if (entries.length === 0) return opening + closing;
  const width = LINE_WIDTH - 2 * level;
  const line = `${opening} ${entries.join(", ")} ${closing}`;
  if (line.length <= width - SHORT_LIST && !line.includes("\n")) return line;
  const lines = closing === "]" && entries.length > SHORT_LIST ? fillLines(entries, width - 2) : entries;
  return `${opening}\n  ${lines.join(",\n").replaceAll("\n", "\n  ")}\n${closing}`;
}

/**
 * @param {any} value
 * @param {number} [depth] How many levels below this one are opened.
 * @param {object[]} [parents]
 * @returns {string}
 */
export function inspect(value, depth = 2, parents = []) {
  if (Object(value) !== value) return showPrimitive(value);
  if (parents.includes(value)) return "[Circular]";
  const kind = host.kindOf(value);
  if (kind === "promise") host.notePrintedPromise();
  const caption = captionOf(value);
  if (caption !== undefined) return caption;

  const isList = Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
  const size = isList ? /** @type {unknown[]} */ (value).length : kind && value.size;
  const label = labelOf(value, size);
  const keys = isList ? [] : Reflect.ownKeys(value).filter((key) => ({}).propertyIsEnumerable.call(value, key));
  if (depth < 0 && (size || keys.length)) return `[${value.constructor?.name ?? "Object"}]`;

  const show = (/** @type {unknown} */ member) => inspect(member, depth - 1, [...parents, value]);
  const entries = [];
  for (const member of size ? value : []) {
    if (entries.length === MOST_ENTRIES) {
      entries.push(`... ${size - MOST_ENTRIES} more item${size - MOST_ENTRIES === 1 ? "" : "s"}`);
      break;
    }
    entries.push(kind === "map" ? `${show(member[0])} => ${show(member[1])}` : show(member));
  }
  for (const key of keys) {
    const property = Object.getOwnPropertyDescriptor(value, key);
    entries.push(`${showKey(key)}: ${property?.get ? "[Getter]" : show(property?.value)}`);
  }
  // URL and URLSearchParams keep their state private.
  if (label.startsWith("URL") && entries.length === 0) entries.push(quote(`${value}`));
  return layOut(label + (isList ? "[" : "{"), entries, isList ? "]" : "}", parents.length);
}
