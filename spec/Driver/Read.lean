import Bactrian.Chain
import Driver.Json
/-!
# Reading frozen plans, contracts and grants

Each comes as the product serialises it. An error names something that the model does not have.
-/
namespace Driver
open Bactrian

def exceptions : List (String × Bactrian.Exception) :=
  [.Exception, .ArithmeticError, .AssertionError, .AttributeError, .GiveUp, .IndexError, .JSONDecodeError, .KeyError,
    .LookupError, .NotFound, .OverflowError, .RuntimeError, .StopIteration, .ToolError, .TypeError, .ValidationError,
    .ValueError, .ZeroDivisionError].map fun kind : Bactrian.Exception => (kind.name, kind)

def Json.exception (json : Json) : Bactrian.Exception := (exceptions.lookup json.text).getD .Exception

def Json.scalar : Json → Scalar
  | .bool truth => .bool truth
  | .int number => .int number
  | .str text => .str text
  | _ => .none

instance : Inhabited Data := ⟨.scalar .none⟩

partial def Json.data : Json → Data
  | .array items => .container .list (items.toList.map fun item => (.scalar .none, item.data))
  | .object fields => .container .dict (fields.toList.map fun (key, field) => (.scalar (.str key), field.data))
  | json => .scalar json.scalar

/-- Its scalars and its keys. -/
partial def Json.scalars : Json → List Scalar
  | .array items => items.toList.flatMap scalars
  | .object fields => fields.toList.flatMap fun (key, field) => .str key :: field.scalars
  | json => [json.scalar]

/-! ## Plans -/

def readLiteral (json : Json) : Except String Scalar :=
  match json.variant with
  | ("Float", _) => throw "float"
  | (_, value) => pure value.scalar

def readOp (json : Json) : Except String Op :=
  let (name, it) := json.variant
  match name with
  | "Compute" => pure (.compute it.text)
  | "Field" => pure (.field it.text)
  | "List" => pure .list | "Tuple" => pure .tuple | "Dict" => pure .dict | "Chain" => pure .chain
  | "ToTuple" => pure .toTuple | "ToSet" => pure .toSet | "ToDict" => pure .toDict | "Copy" => pure .copy
  -- The mark of a class is no part of the model: only the library reads it, and to the labels this is a copy.
  | "Mark" => pure .copy
  | "Index" => pure .index | "Slice" => pure .slice | "Get" => pure .get
  | "Keys" => pure .keys | "Values" => pure .values | "Items" => pure .items
  | "Enumerate" => pure .enumerate | "Zip" => pure .zip | "Reversed" => pure .reversed
  | "Len" => pure .len | "Truth" => pure .truth | "Not" => pure .not | "IsNone" => pure .isNone | "In" => pure .isIn
  | "Add" => pure .add | "Subtract" => pure .subtract | "Multiply" => pure .multiply
  | "Or" => pure .or | "And" => pure .and | "Xor" => pure .xor
  | "Sorted" => pure (.sorted (it.get "keyed").isTrue)
  | "Extreme" => pure (.extreme (it.get "greatest").isTrue (it.get "keyed").isTrue)
  | "Unpack" => pure (.unpack (it.get "count").nat ((it.get "star").optional.map (·.nat)))
  | "Exception" => pure (.exception it.exception)
  | "Fail" => pure (.fail it.exception)
  -- With no types to convert to, as for a function on a menu that has no annotations, it only makes a dict.
  | "Construct" => if (it.get "fields").items.all fun field => (field.get "ty").text == "Any" then pure .dict else throw name
  | _ => throw name

def readMutation (json : Json) : Except String Mutation :=
  match json.variant with
  | ("Append", _) => pure .append | ("Extend", _) => pure .extend | ("SetItem", _) => pure .setItem
  | ("SetDefault", _) => pure .setDefault | ("Insert", _) => pure .insert | ("Pop", _) => pure .pop
  | ("Remove", _) => pure .remove | ("Discard", _) => pure .discard | ("Add", _) => pure .add
  | ("Update", _) => pure .update | ("Clear", _) => pure .clear | ("Reorder", _) => pure .reorder
  | ("AddAssign", it) => pure (.addAssign (it.get "shared").isTrue)
  | (name, _) => throw name

instance : Inhabited Step := ⟨.block []⟩

/-- The product names each inner step by its number among the `earlier` ones. -/
def readStep (policy : Policy) (earlier : Array Step) (line : Nat) (json : Json) : Except String Step := do
  let (name, it) := json.variant
  let step (number : Json) := earlier[number.nat]!
  let ask (ask : Ask) (operands : List Json) := Step.perform line (.ask (it.get "site").nat ask) (operands.map step)
  match name with
  | "Literal" => return .perform line (.literal (← readLiteral it)) []
  | "Load" => return .perform line (.load it.nat) []
  | "Apply" => return .perform line (.apply (← readOp (it.nth 0))) ((it.nth 1).items.map step)
  | "Assign" => return .perform line (.assign (it.nth 0).nat) [step (it.nth 1)]
  | "Block" => return .block (it.items.map step)
  | "Call" =>
    let (tool, args) := ((it.get "tool").text, (it.get "args").items)
    let effect := (policy.contracts tool).all (·.effect != .read)
    return ask (.call tool (args.map (·.nth 0 |>.text)) (it.get "optional").texts (it.get "spelled_out").isTrue effect)
      (args.map (·.nth 1))
  | "Update" =>
    let (path, args) := ((it.get "path").items, (it.get "args").items)
    return .perform line (.update (it.get "var").nat path.length (← readMutation (it.get "mutation"))) ((path ++ args).map step)
  | "If" => return .ite (step (it.get "condition")) (step (it.get "then")) (step (it.get "otherwise"))
  | "For" => return .forEach line (it.get "var").nat (step (it.get "items")) (step (it.get "body"))
  | "Loop" => return .loop (step (it.get "body"))
  | "Break" => return .perform line .break_ []
  | "Continue" => return .perform line .continue_ []
  | "Scope" => return .scope ((it.get "parameters").items.map (·.nat)) ((it.get "locals").items.map (·.nat)) [] (step (it.get "body"))
  | "Invoke" =>
    let .scope parameters locals _ body := step (it.get "scope") | throw name
    return .scope parameters locals ((it.get "args").items.map step) body
  | "Return" => return .perform line .return_ [step it]
  | "Raise" => return .perform line (.raise ((it.get "kind").optional.map (·.exception))) [step (it.get "value")]
  | "Try" =>
    return .try_ (step (it.get "body")) <| (it.get "handlers").items.map fun handler =>
      ⟨(handler.get "kinds").items.map (·.exception), (handler.get "var").nat, step (handler.get "body")⟩
  | "Print" => return .perform line .print [step it]
  | "Extract" => return ask (.extract (it.get "optional").isTrue) [it.get "instruction", it.get "data"]
  | "Choose" => return ask .choose [it.get "instruction", it.get "options", it.get "data"]
  | "Explore" => return ask (.explore (it.get "menu").scalars (it.get "optional").isTrue) (it.get "operands").items
  | "Look" =>
    let values := (it.get "values").items
    return .perform line (.look (values.map (·.nth 0 |>.text))) (values.map fun value => step (value.nth 1))
  | _ => throw name

def readPlan (policy : Policy) (json : Json) : Except String Plan := do
  let steps ← (json.get "steps").items.foldlM (init := #[]) fun earlier step =>
    return earlier.push (← readStep policy earlier (step.nth 1).nat (step.nth 0))
  let literals := steps.toList.filterMap fun | .perform _ (.literal (.str text)) _ => some text | _ => none
  return ⟨steps[(json.get "root").nat]!, literals⟩

/-! ## Contracts and grants -/

/-- `$.mails[*].id` or `@.sender` -/
def readPath (text : String) : List PathStep :=
  ((text.replace "[*]" ".*").splitOn ".").tail.map fun name => if name == "*" then .each else .field name

/-- The `to` of `args.to` and of `readers(args.to)`. -/
def argumentIn (text : String) : String := ((text.replace ")" "").splitOn "args.").getLastD ""

def readWho (text : String) : Who :=
  if text == "user" || text == "system" then .trusted
  else if text == "anyone" then .anyone
  else if text.startsWith "args." then .argument (argumentIn text)
  else if text.startsWith "readers(" then .readersOf (argumentIn text)
  else if text.startsWith "@" then .part (readPath text)
  else .party text

def readContract (json : Json) : Contract :=
  let entries (json : Json) (key : String) := (json.get? key).map (·.texts.map readWho)
  { effect := match (json.get "effect").text with | "read" => .read | "critical" => .critical | _ => .write
    content := (json.get "content").texts.map argumentIn
    audience := entries json "audience"
    discloses := (json.get "discloses").texts.map argumentIn
    ids := (json.get "ids").fields.map fun (path, kind) => (argumentIn path, kind.text)
    store := (json.get? "store").map fun store => ((store.get "name").text, (store.get? "key").map (argumentIn ·.text))
    path := (json.get "paths").texts.head?.map argumentIn
    returnsFile := (json.get "returns_file").isTrue
    finds := (json.get? "finds").map (argumentIn ·.text)
    labels := (json.get "labels").items.map fun rule =>
      { path := readPath (rule.get "at").text, authors := entries rule "authors", readers := entries rule "readers"
        handle := if (rule.get "handle").isTrue then some (rule.get "kind").text else none } }

def readScope (json : Json) : Scope :=
  match json.variant with
  | ("inside", folders) => .inside folders.texts
  | ("to", parties) => .to parties.texts
  | ("one_of", values) => .oneOf (values.items.map (·.scalar))
  | ("trusted", _) => .trusted
  | _ => .any

def readGrant (json : Json) : Grant :=
  { tool := (json.get "tool").text, rules := (json.get "rules").texts, count := (json.get "count").nat
    args := (json.get "args").fields.map fun (name, scope) => (name, readScope scope)
    reveals := (json.get? "reveals").map fun reveals => ((reveals.get "sources").texts, (reveals.get "to").texts) }

/-- The tests' patterns are a `*` and an ending. -/
def covers (folder pattern path : String) : Bool :=
  (path.splitOn "/").dropLast == folder.splitOn "/" && path.endsWith (pattern.replace "*" "")

def readPolicy (parties : String → Option (List Party)) (json : Json) : Policy :=
  let contracts := (json.get "tools").fields.map fun (name, contract) => (name, readContract contract)
  { people := ⟨(json.get "user").text, (json.get "trust").texts, parties, covers⟩
    contracts := (contracts.lookup ·), grants := (json.get "grants").items.map readGrant }

end Driver
