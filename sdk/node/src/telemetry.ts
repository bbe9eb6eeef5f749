// OpenTelemetry spans by the GenAI conventions. They are made from a session's events, so that the calls which
// toolcell runs itself, or refuses, have spans too.

import { createRequire } from "node:module";

import type * as OpenTelemetry from "@opentelemetry/api";

import type { Line } from "./protocol.js";

export interface EventFields extends Line {
  session_id: string;
  cell_id?: string;
  call_id?: string;
  tool?: string;
  status?: string;
  cause?: string;
  code?: string;
}

/** The API, if the application has registered a tracer provider. Otherwise nothing is loaded. */
function activeApi(): typeof OpenTelemetry | undefined {
  const registered = (globalThis as Record<symbol, { trace?: unknown } | undefined>)[
    Symbol.for("opentelemetry.js.api.1")
  ];
  if (!registered?.trace) return undefined;
  try {
    return createRequire(import.meta.url)("@opentelemetry/api") as typeof OpenTelemetry;
  } catch {
    return undefined; // The application's copy is bundled, or otherwise out of this package's reach.
  }
}

/** The spans of one session. */
export class Spans {
  readonly #api: typeof OpenTelemetry;
  readonly #withContent: boolean;
  readonly #cells = new Map<string | undefined, OpenTelemetry.Span>();
  readonly #calls = new Map<string | undefined, OpenTelemetry.Span>();

  static ifEnabled(withContent: boolean): Spans | undefined {
    const api = activeApi();
    return api && new Spans(api, withContent);
  }

  private constructor(api: typeof OpenTelemetry, withContent: boolean) {
    this.#api = api;
    this.#withContent = withContent;
  }

  /** The active span in the W3C's form, which toolcell passes on to the services that it calls. */
  traceparent(): string | undefined {
    const span = this.#api.trace.getActiveSpan()?.spanContext();
    if (!span || !this.#api.isSpanContextValid(span)) return undefined;
    return `00-${span.traceId}-${span.spanId}-${span.traceFlags.toString(16).padStart(2, "0")}`;
  }

  /** Must be called in the async context of the request that caused the event. */
  record(event: EventFields): void {
    switch (event.type) {
      case "cell_started":
        this.#cells.set(event.cell_id, this.#start(event, "exec", { code: event.source }));
        break;
      case "call_started":
        this.#calls.set(event.call_id, this.#start(event, event.tool, event.arguments));
        break;
      case "cell_ended":
        this.#end(this.#cells, event.cell_id, event.status === "completed" ? undefined : event.cause, event.output);
        break;
      case "call_ended":
        this.#end(this.#calls, event.call_id, event.code, event.result);
        break;
    }
  }

  insideCall<T>(callId: string, work: () => T): T {
    return this.#api.context.with(this.#contextOf(this.#calls.get(callId)), work);
  }

  /** Ends the spans whose last events will never come. */
  endAll(errorType: string): void {
    for (const spans of [this.#calls, this.#cells]) for (const id of spans.keys()) this.#end(spans, id, errorType);
  }

  #contextOf(span: OpenTelemetry.Span | undefined): OpenTelemetry.Context {
    const active = this.#api.context.active();
    return span ? this.#api.trace.setSpan(active, span) : active;
  }

  #start(event: EventFields, tool: string | undefined, input: unknown): OpenTelemetry.Span {
    const attributes = {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.type": "function",
      "gen_ai.tool.name": tool,
      "gen_ai.tool.call.id": event.call_id ?? (event.caller_id as string | undefined),
      "gen_ai.tool.call.arguments": this.#withContent ? JSON.stringify(input) : undefined,
      "toolcell.session.id": event.session_id,
      "toolcell.cell.id": event.cell_id,
    };
    const parent = this.#contextOf(this.#cells.get(event.cell_id));
    return this.#api.trace.getTracer("toolcell").startSpan(`execute_tool ${tool}`, { attributes }, parent);
  }

  #end(
    spans: Map<string | undefined, OpenTelemetry.Span>,
    id: string | undefined,
    errorType?: string,
    result?: unknown,
  ): void {
    const span = spans.get(id);
    spans.delete(id);
    if (errorType) span?.setAttribute("error.type", errorType).setStatus({ code: this.#api.SpanStatusCode.ERROR });
    if (this.#withContent && result !== undefined)
      span?.setAttribute("gen_ai.tool.call.result", JSON.stringify(result));
    span?.end();
  }
}
