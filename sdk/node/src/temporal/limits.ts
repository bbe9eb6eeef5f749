/** The limits of the Temporal server or namespace, which a worker cannot ask it for. */
export interface TemporalLimits {
  /** `limit.blobSize.error` (2 MiB). */
  payloadBytes: number;
  /** `limit.historySize.error` (50 MiB). */
  historyBytes: number;
  /** `limit.historyCount.error` (51,200). */
  historyEvents: number;
  /** `history.maxTotalUpdates` (2,000). */
  updates: number;
}

const defaults: TemporalLimits = {
  payloadBytes: 2 << 20,
  historyBytes: 50 << 20,
  historyEvents: 51_200,
  updates: 2000,
};

/** Throws a TypeError for limits under which no call could run. */
export function readLimits(given: Partial<TemporalLimits> = {}): TemporalLimits {
  const limits = { ...defaults };
  const least: TemporalLimits = { payloadBytes: 64 << 10, historyBytes: 1, historyEvents: 100, updates: 1 };
  for (const [name, value] of Object.entries(given) as [keyof TemporalLimits, number | undefined][]) {
    if (!(name in defaults)) throw new TypeError(`temporalLimits has no ${name}`);
    limits[name] = value ?? defaults[name];
    if (!Number.isInteger(limits[name]) || limits[name] < least[name])
      throw new TypeError(`temporalLimits.${name} must be a whole number, and at least ${least[name]}`);
  }
  if (limits.historyBytes < 6 * limits.payloadBytes)
    throw new TypeError("temporalLimits.historyBytes must be at least six times payloadBytes");
  return limits;
}

const nouns: Record<keyof TemporalLimits, string> = {
  payloadBytes: "bytes in a payload",
  historyBytes: "bytes in a workflow's history",
  historyEvents: "events in a workflow's history",
  updates: "updates of a workflow",
};

export const describeLimit = (limits: TemporalLimits, name: keyof TemporalLimits): string =>
  `Temporal's limit of ${limits[name]} ${nouns[name]} (temporalLimits.${name})`;

/** The most for one call's arguments, one result or a program's output, which share a payload with other things. */
export const maxValueBytes = (limits: TemporalLimits): number => Math.floor(limits.payloadBytes / 2);

export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** What a result takes in a checkpoint, which has its JSON as a string. */
export const recordedBytes = (value: unknown): number => jsonBytes(JSON.stringify(value));
