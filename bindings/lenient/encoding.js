// Base64 and UTF-8.

/**
 * Stands in for the web's DOMException.
 * @param {string} name
 * @param {string} message
 */
export function namedError(name, message) {
  const error = Object.defineProperty(new Error(message), "name", { value: name, writable: true, configurable: true });
  error.stack = error.stack?.replace("Error", name);
  return error;
}

/** @param {unknown} data */
export function btoa(data) {
  const text = `${data}`;
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0xff) throw namedError("InvalidCharacterError", "btoa takes Latin-1 only; encode the text first");
    bytes[index] = code;
  }
  return bytes.toBase64();
}

/** @param {unknown} data */
export function atob(data) {
  let bytes;
  try {
    bytes = Uint8Array.fromBase64(`${data}`);
  } catch {
    throw namedError("InvalidCharacterError", "The string to be decoded is not correctly encoded.");
  }
  // A call takes only so many arguments.
  const step = 8192;
  let text = "";
  for (let at = 0; at < bytes.length; at += step) {
    text += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + step));
  }
  return text;
}

export class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return new Uint8Array(web.encodeUtf8(`${text}`));
  }
}

/** @param {ArrayBuffer | ArrayBufferView} input */
function bytesOf(input) {
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  if (input instanceof ArrayBuffer) return new Uint8Array(input);
  throw new TypeError("decode expects an ArrayBuffer or a typed array");
}

/**
 * Where a character starts that `bytes` has only the beginning of, or else their length.
 * @param {Uint8Array} bytes
 */
function endOfWholeCharacters(bytes) {
  for (let back = 1; back <= 3 && back <= bytes.length; back++) {
    const leadingOnes = Math.clz32(~(bytes[bytes.length - back] << 24));
    if (leadingOnes !== 1) return leadingOnes > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

export class TextDecoder {
  /** The start of a character that the next chunk will finish. */
  #held = new Uint8Array();
  #atStart = true;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    if (!["utf-8", "utf8"].includes(`${label}`.trim().toLowerCase())) {
      throw new RangeError(`The "${label}" encoding is not supported; only UTF-8 is`);
    }
    this.encoding = "utf-8";
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  /** @param {ArrayBuffer | ArrayBufferView} input */
  decode(input = new Uint8Array(), { stream = false } = {}) {
    const chunk = bytesOf(input);
    const bytes = new Uint8Array(this.#held.length + chunk.length);
    bytes.set(this.#held);
    bytes.set(chunk, this.#held.length);
    const whole = bytes.subarray(0, stream ? endOfWholeCharacters(bytes) : bytes.length);
    this.#held = bytes.slice(whole.length);

    const text = web.decodeUtf8(whole);
    if (this.fatal && new Uint8Array(web.encodeUtf8(text)).some((byte, index) => byte !== whole[index])) {
      throw new TypeError("The encoded data was not valid for encoding utf-8");
    }
    const skipsMark = this.#atStart && !this.ignoreBOM && text.startsWith("\ufeff");
    this.#atStart = !stream || (this.#atStart && text === "");
    return skipsMark ? text.slice(1) : text;
  }
}
