/** The native half of the bindings (natives.cpp). Scripts cannot reach it. Once the script has ended, it is inert. */
declare const host: {
  /** `kind` and `detail` are the numbers of ItemKind and ImageDetail. */
  output(kind: number, content: string, detail: number): void;
  wavSeconds(url: string): number | undefined;
  hasPrinted(): boolean;
  notePrintedPromise(): void;
  notePrintedUndefined(): void;
  noteDroppedValues(): void;
  /** Whether the script has received an integer that a number may round. */
  hasLongIntegers(): boolean;
  /** The JSON of the integer that `value` was rounded from, if any. Throws if that cannot be passed on. */
  exactDigits(value: number): string | undefined;
  notify(text: string): void;
  yieldControl(): void;
  exit(): void;
  load(key: string): string | undefined;
  store(key: string, json: string): void;
  hasTool(name: string): boolean;
  /** A JSON array. */
  toolNames(): string;
  /** Rejects with `failure`, once that has been given its message. */
  call(name: string, json: string, failure: Error): Promise<unknown>;
  setTimer(callback: () => void, milliseconds: number): number;
  clearTimer(id: number): void;
  /** What V8 knows a value to be, whatever its prototype claims. */
  kindOf(value: object): "error" | "map" | "set" | "promise" | undefined;
};
