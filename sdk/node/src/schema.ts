import type { JsonObject, MaybePromise } from "./types.js";

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

/** The part that we use of a Standard Schema that also gives JSON Schema, as those of zod 4 and ArkType do. */
export interface StandardSchema<Value = unknown> {
  readonly "~standard": {
    readonly validate: (
      value: unknown,
    ) => MaybePromise<{ value: Value; issues?: undefined } | { issues: readonly Issue[] }>;
    readonly jsonSchema: Record<"input" | "output", (options: { target: "draft-2020-12" }) => JsonObject>;
  };
}

export type Schema<Value = unknown> = StandardSchema<Value> | (JsonObject & { "~standard"?: never });

const converted = { input: new WeakMap<object, JsonObject>(), output: new WeakMap<object, JsonObject>() };

/** Converts a schema once, however many sessions declare it. */
export function jsonSchemaOf(schema: Schema, side: "input" | "output"): JsonObject {
  const standard = schema["~standard"];
  if (!standard) {
    if (Object.values(schema).some((field) => "~standard" in Object(field)))
      throw new TypeError("it is an object of schemas: make it one schema, as with z.object()");
    return schema;
  }
  if (!standard.jsonSchema)
    throw new TypeError("its library gives no JSON Schema; use zod 4.2 or later, or JSON Schema itself");
  const json = converted[side].get(schema) ?? standard.jsonSchema[side]({ target: "draft-2020-12" });
  converted[side].set(schema, json);
  return json;
}

function describe({ path = [], message }: Issue): string {
  const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
  return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
}

/** Applies what JSON Schema cannot express, and so toolcell has not checked: refinements, defaults and transforms. */
export async function parse(schema: Schema | undefined, value: unknown): Promise<unknown> {
  const result = await schema?.["~standard"]?.validate(value);
  if (!result) return value;
  if (!result.issues) return result.value;
  throw Object.assign(new TypeError(result.issues.map(describe).join("; ")), { code: "invalid_arguments" });
}
