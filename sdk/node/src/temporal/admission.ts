// Decides which of a program's requests go to its workflow now. The server terminates a workflow that outgrows its
// history, so a request goes out only if there is room for the largest reply that it may get.

import { describeLimit, maxValueBytes, type TemporalLimits } from "./limits.js";
import type { HistorySize, Reply, Step } from "./messages.js";

/** A call or an approval that the program waits for. */
export interface Request {
  id: string;
  kind: "call" | "approval";
  /** As declared for a call, and as scripts spell it for an approval. */
  tool: string;
  /** What it takes in a payload. */
  bytes: number;
}

export interface ToolLimits {
  maxRunningCalls: number;
  maxResultBytes: number;
}

export interface Admission<Asked> {
  admitted: Asked[];
  refusals: Reply[];
  /** Whether one more would have been admitted if the payload had had room. */
  more: boolean;
}

/** Half of the activities that Temporal lets a workflow have pending. */
const maxOpenRequests = 1000;
/** An activity's three events, a workflow task's three, a step, and a timer's two, with some to spare. */
const eventsPerRequest = 12;
/** Those events without their payloads, and an error's message or an answer's reason. */
const overheadPerRequest = 32 << 10;

/** Requests are refused at the first share of a limit, which leaves the script room to end by itself before the second. */
const refusingShare = 0.9;
const stoppingShare = 0.95;

function limitPassed({ events, bytes }: HistorySize, limits: TemporalLimits, share: number): string | undefined {
  if (events > share * limits.historyEvents) return describeLimit(limits, "historyEvents");
  // One step with the calls that it starts, and then the output, may still be added.
  if (bytes + 3 * limits.payloadBytes > share * limits.historyBytes) return describeLimit(limits, "historyBytes");
  return undefined;
}

/** The limit, in words, if the history has no room for the program to go on. */
export const stoppingLimit = (history: HistorySize, limits: TemporalLimits): string | undefined =>
  limitPassed(history, limits, stoppingShare);

/** The requests that are out, and the history as it will be at most once they have their replies. */
class Reservations {
  readonly #limits: TemporalLimits;
  readonly #limitsOf: (tool: string) => ToolLimits;
  readonly #runningCalls = new Map<string, number>();
  #history: Step["history"];
  #requests = 0;
  #approvalBytes = 0;

  constructor(history: Step["history"], limits: TemporalLimits, limitsOf: (tool: string) => ToolLimits) {
    this.#history = history;
    this.#limits = limits;
    this.#limitsOf = limitsOf;
  }

  add(request: Request): void {
    this.#history = this.#historyWith(request);
    ++this.#requests;
    if (request.kind === "approval") this.#approvalBytes += request.bytes;
    else this.#runningCalls.set(request.tool, (this.#runningCalls.get(request.tool) ?? 0) + 1);
  }

  /** The limit, in words, if there is no room for the request. */
  limitPassedBy(request: Request): string | undefined {
    const history = this.#historyWith(request);
    if (history.updates > this.#limits.updates) return describeLimit(this.#limits, "updates");
    return limitPassed(history, this.#limits, refusingShare);
  }

  /** Whether the request can go out only when another has ended. */
  mustWait(request: Request): boolean {
    // Those that are out are likely to leave most of their room unused.
    if (this.limitPassedBy(request)) return this.#requests > 0;
    if (this.#requests >= maxOpenRequests) return true;
    // The query lists the approvals in one payload.
    if (request.kind === "approval") return this.#approvalBytes + request.bytes > maxValueBytes(this.#limits);
    return (this.#runningCalls.get(request.tool) ?? 0) >= this.#limitsOf(request.tool).maxRunningCalls;
  }

  #historyWith({ kind, tool }: Request): Step["history"] {
    const { events, bytes, updates } = this.#history;
    // A result is there twice: as its activity's, and in a checkpoint.
    const resultBytes = kind === "call" ? 2 * this.#limitsOf(tool).maxResultBytes : 0;
    return {
      events: events + eventsPerRequest,
      bytes: bytes + overheadPerRequest + resultBytes,
      updates: updates + Number(kind === "approval"),
    };
  }
}

/** `payloadRoom` is the bytes that the admitted requests may take together. */
export function admit<Asked extends Request>(
  requests: Asked[],
  step: Pick<Step, "open" | "history">,
  {
    limits,
    limitsOf,
    payloadRoom,
  }: { limits: TemporalLimits; limitsOf: (tool: string) => ToolLimits; payloadRoom: number },
): Admission<Asked> {
  const open = new Set(step.open);
  const reserved = new Reservations(step.history, limits, limitsOf);
  for (const request of requests) if (open.has(request.id)) reserved.add(request);

  const admission: Admission<Asked> = { admitted: [], refusals: [], more: false };
  const refuse = ({ id, tool }: Request, why: string) =>
    admission.refusals.push({ id, error: { code: "limit", message: `${tool} was not called: ${why}` } });
  for (const request of requests) {
    if (open.has(request.id)) continue;
    if (request.bytes > maxValueBytes(limits)) {
      const limit = describeLimit(limits, "payloadBytes");
      refuse(request, `the call takes ${request.bytes} bytes, which is over half of ${limit}`);
      continue;
    }
    if (reserved.mustWait(request)) continue;
    const limit = reserved.limitPassedBy(request);
    if (limit) {
      refuse(request, `the program is too near ${limit}`);
    } else if (request.bytes > payloadRoom) {
      return { ...admission, more: true };
    } else {
      payloadRoom -= request.bytes;
      reserved.add(request);
      admission.admitted.push(request);
    }
  }
  return admission;
}
