/** The keys of a contract, as in `bactrian.toml`. The binary checks them, and alone knows what they mean. */

export type Effect = "read" | "write" | "critical";

/** Who wrote the part of a result that `at` matches, and who may read it. */
export interface LabelRule {
  at: string;
  authors?: readonly string[];
  readers?: readonly string[];
  handle?: boolean;
  kind?: string;
}

/** A place that tools both write and read. */
export interface Store {
  name: string;
  key?: string;
}

/** What holds in place of the contract's keys when each of `args` matches its pattern. */
export interface When extends Pick<Contract, "effect" | "content" | "audience" | "discloses" | "store" | "labels"> {
  args: Record<string, string | readonly string[]>;
}

/** What a tool does, who sees its calls, and who wrote its results. Whatever is left out fails closed. */
export interface Contract {
  effect?: Effect;
  content?: readonly string[];
  audience?: readonly string[];
  discloses?: readonly string[];
  ids?: Record<string, string>;
  store?: Store;
  isolated?: boolean;
  runsCode?: boolean;
  labels?: readonly LabelRule[];
  paths?: readonly string[];
  returnsFile?: boolean;
  finds?: string;
  idempotent?: boolean;
  when?: readonly When[];
  fixed?: Record<string, unknown>;
  parse?: "json" | "lines" | "text";
  empty?: string;
  returns?: Record<string, unknown>;
}
