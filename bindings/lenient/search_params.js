// `URLSearchParams`.

/** @param {unknown} value */
export const wellFormed = (value) => `${value}`.toWellFormed();

/** @param {string} text */
const formEncode = (text) =>
  encodeURIComponent(text)
    .replace(/[!'()~]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll("%20", "+");

/** @param {string} text */
const formDecode = (text) =>
  text
    .replaceAll("+", " ")
    .replace(/(?:%[\da-f]{2})+/gi, (escapes) => web.decodeUtf8(Uint8Array.fromHex(escapes.replaceAll("%", ""))));

/** @param {string} query */
function parseQuery(query) {
  const fields = query.split("&").filter((field) => field !== "");
  return fields.map((field) => {
    const [name, ...value] = field.split("=");
    return [formDecode(name), formDecode(value.join("="))];
  });
}

/**
 * Gives `params` the pairs of a URL's query, and has it report each later change.
 * @type {(params: URLSearchParams, query: string, onChange: () => void) => void}
 */
export let followQuery;

export class URLSearchParams {
  /** @type {string[][]} */
  #pairs;
  #onChange = () => {};

  static {
    followQuery = (params, query, onChange) => {
      params.#pairs = parseQuery(query);
      params.#onChange = onChange;
    };
  }

  /** @param {any} init A query, an object, or an iterable of pairs. */
  constructor(init = "") {
    if (Object(init) !== init) {
      this.#pairs = parseQuery(wellFormed(init ?? "").replace(/^\?/, ""));
      return;
    }
    const pairs = Symbol.iterator in init ? [...init] : Object.entries(init);
    this.#pairs = pairs.map((pair) => [...pair].map(wellFormed));
    if (this.#pairs.some((pair) => pair.length !== 2)) throw new TypeError("Each query pair must be [name, value]");
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown} name */
  getAll(name) {
    return this.#pairs.filter(URLSearchParams.#matcher(name)).map((pair) => pair[1]);
  }

  /** @param {unknown} name */
  get(name) {
    return this.#pairs.find(URLSearchParams.#matcher(name))?.[1] ?? null;
  }

  /** @param {[name: unknown, value?: unknown]} wanted */
  has(...wanted) {
    return this.#pairs.some(URLSearchParams.#matcher(...wanted));
  }

  /** @param {[name: unknown, value?: unknown]} unwanted */
  delete(...unwanted) {
    const matches = URLSearchParams.#matcher(...unwanted);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#onChange();
  }

  /**
   * @param {unknown} name
   * @param {unknown} value
   */
  append(name, value) {
    this.#pairs.push([wellFormed(name), wellFormed(value)]);
    this.#onChange();
  }

  /**
   * @param {unknown} name
   * @param {unknown} value
   */
  set(name, value) {
    const matches = URLSearchParams.#matcher(name);
    const first = this.#pairs.find(matches);
    if (!first) return this.append(name, value);
    first[1] = wellFormed(value);
    this.#pairs = this.#pairs.filter((pair) => pair === first || !matches(pair));
    this.#onChange();
  }

  sort() {
    this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b));
    this.#onChange();
  }

  *entries() {
    for (let index = 0; index < this.#pairs.length; index++) yield [...this.#pairs[index]];
  }

  keys() {
    return this.entries().map((pair) => pair[0]);
  }

  values() {
    return this.entries().map((pair) => pair[1]);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  /**
   * @param {(value: string, name: string, params: URLSearchParams) => void} callback
   * @param {unknown} [receiver]
   */
  forEach(callback, receiver) {
    for (const [name, value] of this) callback.call(receiver, value, name, this);
  }

  toString() {
    return this.#pairs.map((pair) => pair.map(formEncode).join("=")).join("&");
  }

  /**
   * @param {unknown} name
   * @param {unknown} [value]
   * @returns {(pair: string[]) => boolean}
   */
  static #matcher(name, value) {
    const wanted = (value === undefined ? [name] : [name, value]).map(wellFormed);
    return (pair) => wanted.every((part, index) => part === pair[index]);
  }
}
