/** The protocol's JSON, as JavaScript wants it. */

export type JsonObject = Record<string, unknown>;

/** What is under these keys is data, whose own keys must stay as they are. */
const DATA = new Set(["args", "inert_args", "exact", "inert", "grant", "result_schema", "format"]);
const LONG_INTEGER = /[:,[]-?\d{16,}[,\]}]/;
// A string is matched whole, so that no digits inside one are taken for a number.
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[-+.eE\d]*/g;

/** Parses a message. An integer that a `number` would round becomes the string of its digits. */
export function parse(line: string): unknown {
  if (!LONG_INTEGER.test(line)) return JSON.parse(line);
  const isRounded = (token: string) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return JSON.parse(line.replace(TOKEN, (token) => (isRounded(token) ? `"${token}"` : token)));
}

/** What the binary reports, with its keys in camel case. */
export function camelCased(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(camelCased);
  if (typeof value !== "object" || value === null) return value;
  const rename = (key: string) => key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => [rename(key), DATA.has(key) ? part : camelCased(part)]),
  );
}

/** Options with their own keys in snake case, and without those that are undefined. */
export function snakeCased(options: object): JsonObject {
  const rename = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([key, value]) => [rename(key), value]));
}
