/** The native half of lenient mode (lenient_natives.cpp). */
declare const web: {
  /** Throws what `refusal` makes if the value holds something that cannot be cloned. */
  clone(value: unknown, refusal: (message: string) => Error): unknown;
  /** Bytes that are not UTF-8 become U+FFFD. */
  decodeUtf8(bytes: Uint8Array): string;
  encodeUtf8(text: string): ArrayBuffer;
  /** The parts of a URL, still escaped, or undefined unless RFC 3986 makes an absolute URL of the two. */
  parseUrl(reference: string, base: string): UrlParts | undefined;
};

interface UrlParts {
  scheme: string;
  username: string;
  password: string;
  /** Undefined if the URL has no `//`. */
  hostname?: string;
  port: string;
  path: string;
  query: string;
  fragment: string;
}
