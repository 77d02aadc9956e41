import type { JsonObject } from "./json.js";

/** The user's answer to a question, by the question's id. Never let a model choose one. */
export interface Decision {
  readonly id: string;
  readonly choice: "approve" | "approve_all" | "grant" | "edit" | "skip" | "reject" | "happened";
  readonly grant?: JsonObject;
  readonly args?: JsonObject;
  readonly words?: string;
}

export const Decision = {
  /** Sends the call once, with the arguments shown. After an unknown outcome, sends it again. */
  approve: (id: string): Decision => ({ id, choice: "approve" }),
  /** Approves each call of the pause that has this id, but those that get another answer. */
  approveAll: (pause: string): Decision => ({ id: pause, choice: "approve_all" }),
  /** Approves the call, and gives the grant that its question offers, or this one. */
  grant: (id: string, grant?: JsonObject): Decision => ({ id, choice: "grant", grant }),
  /** Sends the call once, with these values in place of some of its arguments. */
  edit: (id: string, args: JsonObject): Decision => ({ id, choice: "edit", args }),
  /** Goes on with the next turn of the loop, or ends the plan if there is none. The run will be incomplete. */
  skip: (id: string): Decision => ({ id, choice: "skip" }),
  /** Ends the run at this call. With words, which must be the user's own, the planner goes on as they say. */
  reject: (id: string, words?: string): Decision => ({ id, choice: "reject", words }),
  /** Says that a call with an unknown outcome did happen, or that a repeat is done already. */
  happened: (id: string): Decision => ({ id, choice: "happened" }),
};
