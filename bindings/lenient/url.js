// `URL`: the web's interface to a parser that follows RFC 3986.

import { URLSearchParams, followQuery, wellFormed } from "./search_params.js";

/** @type {Record<string, string | undefined>} */
const DEFAULT_PORTS = { http: "80", https: "443", ws: "80", wss: "443", ftp: "21" };

/** @param {string} scheme */
const isWebScheme = (scheme) => Object.hasOwn(DEFAULT_PORTS, scheme);

/**
 * Escapes what a browser would, and any of `delimiters`.
 * @param {unknown} text
 */
const escaped = (text, delimiters = "") =>
  wellFormed(text).replace(new RegExp(`[^!-~]|["<>${delimiters}]`, "gu"), encodeURIComponent);

/**
 * The RFC forbids some characters that real URLs have, such as `|` and a stray `%`, and lets a parser undo escapes.
 * One more layer of escapes carries all of those through unchanged.
 * @param {unknown} url
 */
function doublyEscaped(url) {
  const [reference, ...fragment] = escaped(wellFormed(url).trim().replace(/[\t\n\r]/g, "")).split("#");
  const authority = /^(?:[a-z][\w+.-]*:)?\/\/[^/?]*/i.exec(reference)?.[0] ?? "";
  const rest = encodeURI(reference.slice(authority.length));
  return `${authority.replaceAll("%", "%25")}${rest}#${encodeURIComponent(fragment.join("#"))}`;
}

/**
 * @param {unknown} url
 * @param {unknown} [base]
 */
function partsOf(url, base = url) {
  const parts = web.parseUrl(doublyEscaped(url), doublyEscaped(base));
  if (!parts) return undefined;
  for (const [name, part] of Object.entries(parts)) Reflect.set(parts, name, decodeURIComponent(part));
  parts.port &&= `${Number(parts.port)}`;
  if (Number(parts.port) > 0xffff) return undefined;
  if (!isWebScheme(parts.scheme)) return parts;
  if (!parts.hostname || parts.hostname.includes("%20")) return undefined;
  if (parts.port === DEFAULT_PORTS[parts.scheme]) parts.port = "";
  parts.path ||= "/";
  return parts;
}

/**
 * @param {string} mark
 * @param {string} part
 */
const marked = (mark, part) => part && mark + part;

/** @param {UrlParts} parts */
function hrefOf({ scheme, username, password, hostname, port, path, query, fragment }) {
  const user = username || password ? `${username}${marked(":", password)}@` : "";
  const authority = hostname === undefined ? "" : `//${user}${hostname}${marked(":", port)}`;
  return `${scheme}:${authority}${path}${marked("?", query)}${marked("#", fragment)}`;
}

export class URL {
  /** @type {UrlParts} */
  #stored;
  #params = new URLSearchParams();
  /** The query is written out only when it is read, or adding each parameter would take longer than the last. */
  #paramsChanged = false;

  /**
   * @param {unknown} url
   * @param {unknown} [base]
   */
  constructor(url, base) {
    const parts = partsOf(url, base);
    if (!parts) throw new TypeError(`Invalid URL: ${url}`);
    this.#stored = parts;
    this.#readQuery();
  }

  /** @param {[url: unknown, base?: unknown]} input */
  static canParse(...input) {
    return partsOf(...input) !== undefined;
  }

  /** @param {[url: unknown, base?: unknown]} input */
  static parse(...input) {
    return URL.canParse(...input) ? new URL(...input) : null;
  }

  #readQuery() {
    followQuery(this.#params, this.#stored.query, () => (this.#paramsChanged = true));
    this.#paramsChanged = false;
  }

  get #parts() {
    if (this.#paramsChanged) this.#stored.query = `${this.#params}`;
    this.#paramsChanged = false;
    return this.#stored;
  }

  /**
   * As on the web, a change that would make the URL invalid is ignored.
   * @param {Partial<UrlParts>} changes
   */
  #change(changes) {
    this.#stored = partsOf(hrefOf({ ...this.#parts, ...changes })) ?? this.#stored;
    this.#readQuery();
  }

  get href() {
    return hrefOf(this.#parts);
  }
  set href(url) {
    this.#stored = new URL(url).#stored;
    this.#readQuery();
  }

  get origin() {
    return isWebScheme(this.#parts.scheme) ? `${this.protocol}//${this.host}` : "null";
  }

  get protocol() {
    return `${this.#parts.scheme}:`;
  }
  set protocol(text) {
    this.#change({ scheme: `${text}`.split(":")[0] });
  }

  get username() {
    return this.#parts.username;
  }
  set username(text) {
    this.#change({ username: escaped(text, ":@/?#") });
  }

  get password() {
    return this.#parts.password;
  }
  set password(text) {
    this.#change({ password: escaped(text, ":@/?#") });
  }

  get host() {
    return this.hostname + marked(":", this.port);
  }
  set host(text) {
    const parts = partsOf(`any://${text}`);
    if (parts) this.#change({ hostname: parts.hostname, port: parts.port || this.port });
  }

  get hostname() {
    return this.#parts.hostname ?? "";
  }
  set hostname(text) {
    const parts = partsOf(`any://${text}`);
    if (parts) this.#change({ hostname: parts.hostname });
  }

  get port() {
    return this.#parts.port;
  }
  set port(text) {
    if (/^\d*$/.test(text)) this.#change({ port: `${text}` });
  }

  get pathname() {
    return this.#parts.path;
  }
  set pathname(text) {
    const path = escaped(text, "?#");
    this.#change({ path: path.startsWith("/") || this.#parts.hostname === undefined ? path : `/${path}` });
  }

  get search() {
    return marked("?", this.#parts.query);
  }
  set search(text) {
    this.#change({ query: escaped(text, "#").replace(/^\?/, "") });
  }

  get searchParams() {
    return this.#params;
  }

  get hash() {
    return marked("#", this.#parts.fragment);
  }
  set hash(text) {
    this.#change({ fragment: escaped(text).replace(/^#/, "") });
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }
}
