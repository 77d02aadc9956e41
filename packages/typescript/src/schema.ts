/** Schemas, through the Standard Schema interface that zod and others have. */

import type { JsonObject } from "./json.js";

type Side = "input" | "output";
type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] };
type Checked<T> = { readonly value: T; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A schema that can check a value and describe itself in JSON Schema, such as one of zod 4.2 or later. */
export interface Schema<T = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Checked<T> | Promise<Checked<T>>;
    readonly jsonSchema: Record<Side, (options: { readonly target: "draft-2020-12" }) => JsonObject>;
  };
}

export function jsonSchemaOf(schema: Schema, side: Side): JsonObject {
  if (!schema["~standard"]) throw new TypeError("a schema must be a Standard Schema, such as `z.object({ … })`");
  const describe = schema["~standard"].jsonSchema;
  if (!describe) {
    throw new TypeError("a schema must give its JSON Schema, as those of zod 4.2 and later do; upgrade zod");
  }
  try {
    return describe[side]({ target: "draft-2020-12" });
  } catch (cause) {
    const cure = "for a date use `z.iso.date()`, and for a tool that returns nothing leave out `outputSchema`";
    throw new TypeError(`a schema must describe JSON (${String(cause)}); ${cure}`, { cause });
  }
}

/** The value as the schema reads it. `refuse` makes the error, from what is wrong. */
export async function validate<T>(schema: Schema<T>, value: unknown, refuse: (problem: string) => Error): Promise<T> {
  const checked = await schema["~standard"].validate(value);
  if (!checked.issues) return checked.value;
  const place = (issue: Issue) => (issue.path ?? []).map((step) => String(typeof step === "object" ? step.key : step));
  const tell = (issue: Issue) => (issue.path?.length ? `\`${place(issue).join(".")}\`: ` : "") + issue.message;
  throw refuse(checked.issues.map(tell).join("; "));
}
