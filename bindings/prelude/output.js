// The globals that make output. Scripts may match on the error messages, so their wording is fixed.

import { MessageError, isObject } from "./errors.js";
import { display, isArray, parse, serialize } from "./values.js";

/** @typedef {"image" | "audio"} Medium */
/** @typedef {Record<PropertyKey, any>} Block An MCP content block, or what a script offers as one. */

const ITEM_KINDS = { text: 0, image: 1, audio: 2 };
const DETAILS = ["auto", "low", "high", "original"];
const SHORTEST_AUDIO_SECONDS = 0.025;
const EXPECTED = {
  image: "an object with image_url and optional detail, or a raw MCP image block",
  audio: "an object with audio_url, or a raw MCP audio block",
};

/**
 * @param {unknown} value
 * @returns {value is string}
 */
const isString = (value) => typeof value === "string";

/**
 * @param {string} url
 * @param {string} scheme
 */
const hasScheme = (url, scheme) => url.slice(0, scheme.length).toLowerCase() === scheme;

/** @param {Medium} medium */
const wrongShape = (medium) =>
  new MessageError(`${medium} expects a non-empty ${medium} URL string, ${EXPECTED[medium]}`);

/**
 * A block is what its JSON says: toJSON() counts, and inherited members do not.
 * @param {unknown} value
 * @returns {Block}
 */
const asBlock = (value) => (isObject(value) ? (parse(serialize(value)) ?? {}) : {});

/** @param {Block} block */
function urlOfBlock(block) {
  if (hasScheme(block.data, "data:")) return block.data;
  const mime = block.mimeType === undefined ? block.mime_type : block.mimeType;
  return `data:${isString(mime) && mime ? mime : "application/octet-stream"};base64,${block.data}`;
}

/** @param {Block} block */
function detailOfBlock(block) {
  const detail = block._meta?.["codex/imageDetail"];
  return DETAILS.includes(detail) ? detail : undefined;
}

/**
 * Takes a URL, an object with `image_url` or `audio_url`, or an MCP block.
 * @param {Medium} medium
 * @param {unknown} value
 * @returns {{ url: string, detail?: unknown }}
 */
function readMedia(medium, value) {
  if (isString(value)) return { url: value };
  if (!isObject(value) || isArray(value)) throw wrongShape(medium);
  const url = value[`${medium}_url`];
  if (isString(url)) return { url, detail: value.detail };
  const block = url === undefined ? asBlock(value) : {};
  if (!isString(block.type)) throw wrongShape(medium);
  if (block.type !== medium) throw new MessageError(`${medium} only accepts MCP ${medium} blocks, got "${block.type}"`);
  if (!isString(block.data) || !block.data) throw new MessageError(`${medium} expected MCP ${medium} data`);
  return { url: urlOfBlock(block), detail: detailOfBlock(block) };
}

/**
 * @param {Medium} medium
 * @param {string} url
 */
function checkUrl(medium, url) {
  if (!url) throw wrongShape(medium);
  if (hasScheme(url, "data:")) return;
  const remote = medium === "image" && (hasScheme(url, "http:") || hasScheme(url, "https:"));
  const problem = remote ? "remote image URLs are not supported in tool outputs" : `invalid ${medium} output`;
  throw new MessageError(`Tool call failed: ${problem}. Pass a base64 data URI instead`);
}

/** @param {unknown} detail */
function optionalDetail(detail) {
  if (detail === undefined || detail === null || isString(detail)) return detail ?? undefined;
  throw new MessageError("image detail must be a string when provided");
}

/**
 * Whether these are the arguments that forEach or map gives a callback.
 * @param {unknown} value
 * @param {any[]} rest
 */
function isCallbackCall(value, rest) {
  const collection = rest[1];
  if (rest.length !== 2 || !isObject(collection)) return false;
  if (isArray(collection)) return typeof rest[0] === "number" && Object.is(collection[rest[0]], value);
  const kind = host.kindOf(collection);
  return kind === "map" || kind === "set" || ArrayBuffer.isView(collection);
}

/**
 * @param {unknown} value
 * @param {unknown[]} rest Ignored, as models are trained to expect.
 */
export function text(value, ...rest) {
  if (rest.length > 0 && !isCallbackCall(value, rest)) host.noteDroppedValues();
  host.output(ITEM_KINDS.text, display(value), 0);
}

/**
 * @param {unknown} value
 * @param {unknown} [detail]
 */
export function image(value, detail) {
  const asked = optionalDetail(detail);
  const media = readMedia("image", value);
  const own = optionalDetail(media.detail);
  checkUrl("image", media.url);
  const level = DETAILS.indexOf((asked ?? own ?? "high").toLowerCase());
  if (level < 0) throw new MessageError(`image detail must be one of: ${DETAILS.join(", ")}`);
  host.output(ITEM_KINDS.image, media.url, level);
}

/** @param {unknown} value */
export function audio(value) {
  const { url } = readMedia("audio", value);
  checkUrl("audio", url);
  if ((host.wavSeconds(url) ?? Infinity) < SHORTEST_AUDIO_SECONDS) {
    text("Audio output omitted because the clip is shorter than 25 ms; use a longer clip.");
  } else {
    host.output(ITEM_KINDS.audio, url, 0);
  }
}

/** @param {unknown} result */
export function generatedImage(result) {
  if (!isObject(result)) throw new MessageError("generatedImage expects an image generation result object");
  const hint = result.output_hint;
  if (hint !== undefined && !isString(hint)) {
    throw new MessageError("generatedImage output_hint must be a string when provided");
  }
  image(result);
  if (hint !== undefined) text(hint);
}

/** @param {Block} block */
function isResource({ type, uri, name, resource }) {
  if (type === "resource_link") return isString(uri) && isString(name);
  return type === "resource" && isString(resource?.uri) && (isString(resource.text) || isString(resource.blob));
}

/** @param {unknown} value */
function emitBlock(value) {
  const block = asBlock(value);
  if (block.type === "text" && isString(block.text)) {
    if (block._meta?.["codex/encryptedContent"] === true) {
      throw new MessageError("content cannot emit encrypted MCP text");
    }
    text(block.text);
  } else if (block.type === "image" && isString(block.data)) {
    image(urlOfBlock(block), detailOfBlock(block));
  } else if (block.type === "audio" && isString(block.data)) {
    audio(urlOfBlock(block));
  } else if (isResource(block)) {
    text(serialize(block));
  } else {
    throw new MessageError("content expects one MCP ContentBlock");
  }
}

/** @param {any} value One block, or an iterable of them. */
export function content(value) {
  const blocks = isObject(value) && typeof value[Symbol.iterator] === "function" ? value : [value];
  for (const block of /** @type {Iterable<unknown>} */ (blocks)) emitBlock(block);
}

/** @param {unknown} value */
export function notify(value) {
  const message = display(value);
  // Unicode's white space has U+0085 and lacks U+FEFF, which is the reverse of what trim() removes.
  const blank = !message.includes("\ufeff") && !message.replaceAll("\u0085", "").trim();
  if (blank) throw new MessageError("notify expects non-empty text");
  host.notify(message);
}
