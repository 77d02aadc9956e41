//! The names that a plan does not define itself: built-ins, modules, servers and tools.

use bactrian_graph::Exception;
use ruff_python_ast as ast;

use super::{Compiler, Static};
use crate::compile::error::{Result, choices, nearest, suggestion};
use crate::compile::signature::{Signature, signatures};

/// No tool can take these names.
const RESERVED: &[&str] = &["print", "extract", "choose", "follow"];

const PREDEFINED: &str = "abs all any bool chr dict divmod enumerate filter float format int isinstance iter len list \
    map max min next ord pow range repr reversed round set sorted str sum tuple zip \
    __name__ exit explore getattr give_up hasattr look quit type SystemExit \
    BaseModel Literal Optional json math date datetime timedelta";

/// Each module that can be imported. Its members are those listed, or else those of the library that bear its name.
const MODULES: &[(&str, &str)] = &[
    ("__future__", "annotations"),
    ("collections", "Counter defaultdict"),
    ("dataclasses", "asdict dataclass field"),
    ("datetime", "UTC date datetime time timedelta timezone"),
    ("json", ""),
    ("math", ""),
    ("operator", "itemgetter"),
    ("pydantic", "BaseModel EmailStr Field ValidationError"),
    ("re", ""),
    ("sys", "exit"),
    ("typing", "Annotated Any Callable Dict Iterable List Literal Mapping Optional Sequence Set Tuple TypedDict Union"),
    ("zoneinfo", "ZoneInfo"),
];

/// The dotted names that the compiler lowers itself.
const LOWERED: &[&str] = &["date.today", "datetime.now", "datetime.today", "datetime.utcnow", "json.JSONDecodeError"];

const REFUSED: &[(&str, &str)] = &[
    ("eval exec compile __import__ globals locals vars dir", "Write the code itself in the plan."),
    ("setattr delattr", "Write `value[name] = ...` or `del value[name]`."),
    ("open", "Use a tool to reach files."),
    ("input", "Print the question, and end the plan."),
    ("callable issubclass id", "Use `isinstance(value, str)` and the like."),
    ("frozenset", "Use `set`."),
    ("bytes bytearray", "Use strings."),
    ("hex oct bin", "Use a format spec, as in `f\"{n:x}\"`."),
];

/// What to write in place of the modules that a plan is most likely to want.
const MISSING_MODULES: &[(&str, &str)] = &[
    ("calendar", "A month's last day is the next month's first, less `timedelta(days=1)`. `%B` writes its name."),
    ("csv io", "Use `splitlines` and `split`, or `extract` for a table with quoted cells."),
    ("dateutil dateutil.parser pytz time", "Use `datetime`, `timedelta` and `zoneinfo`, or `extract` a `datetime`."),
    ("decimal", "Use `round(x, 2)`, or count in whole cents."),
    ("enum", "Use `Literal[\"a\", \"b\"]`, whose values are plain strings."),
    ("functools itertools", "Use loops and comprehensions, and group with `d.setdefault(key, []).append(item)`."),
    ("os os.path pathlib", "Take a path apart with `rsplit`, and use a tool to reach files."),
    ("statistics", "Write `sum(xs) / len(xs)`, and take a median from `sorted(xs)`."),
    ("string", "Use `isalpha` and the like, or `re.sub`."),
];

pub(super) fn signature(name: &str) -> Option<&'static Signature> {
    signatures().iter().find(|signature| signature.name == name)
}

pub(super) fn exception(name: &str) -> Option<Exception> {
    let name = name.strip_prefix("json.").unwrap_or(name);
    Exception::ALL.into_iter().find(|class| name.starts_with(char::is_uppercase) && class.to_string() == name)
}

impl<'a> Compiler<'a> {
    fn tool_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.tools.catalogue.tools().iter().map(|tool| tool.name())
    }

    pub(super) fn is_tool(&self, name: &str) -> bool {
        !RESERVED.contains(&name) && self.tools.catalogue.get(name).is_some()
    }

    fn is_server(&self, name: &str) -> bool {
        self.tool_names().any(|tool| tool.split_once('.').is_some_and(|(server, _)| server == name))
    }

    pub(super) fn predefined(&self, name: &str) -> Option<Static<'a>> {
        let known = RESERVED.contains(&name)
            || PREDEFINED.split(' ').any(|known| known == name)
            || self.is_tool(name)
            || self.is_server(name)
            || exception(name).is_some_and(|class| class != Exception::JSONDecodeError);
        known.then(|| Static::Named(name.to_owned()))
    }

    pub(super) fn unknown_name<T>(&self, name: &str, own: Vec<&str>) -> Result<T> {
        let lists = |list: &str| list.split(' ').any(|listed| listed == name);
        if let Some((_, help)) = REFUSED.iter().find(|(names, _)| lists(names)) {
            return self.unsupported(&format!("`{name}`"), help);
        }
        if name == "Input" {
            return self.refuse("an input cannot be declared here", "Write `name = Input()` at the top of the plan.");
        }
        if name == "Output" {
            return self.refuse("a result cannot be declared here", "Write `name = Output(Type)` once, in no block.");
        }
        let help = if let Some(tool) = self.tool_names().find(|tool| tool.rsplit('.').next() == Some(name)) {
            format!("Write `{tool}`.")
        } else if let Some((module, _)) = MODULES.iter().find(|(_, members)| lists(members)) {
            format!("Add `from {module} import {name}`.")
        } else if MODULES.iter().any(|(module, _)| *module == name) {
            format!("Add `import {name}`.")
        } else {
            let servers = self.tool_names().filter_map(|tool| tool.split('.').next());
            let others = RESERVED.iter().copied().chain(PREDEFINED.split(' '));
            let known: Vec<&str> =
                own.into_iter().chain(servers.map(|s| s as &str)).chain(others.map(|s| s as &str)).collect();
            match nearest(name, known) {
                Some(near) => format!("Did you mean `{near}`?"),
                None => format!("Assign it first, or use a tool. {}", choices(name, "The tools", self.tool_names())),
            }
        };
        self.refuse(format!("unknown name `{name}`"), help)
    }

    /// `base.name`, where `base` is a module, a server or a class.
    pub(super) fn member(&self, base: &Static<'a>, name: &str) -> Result<Static<'a>> {
        let base = match base {
            Static::Module(module) => {
                let members = MODULES.iter().find(|(known, _)| known == module).map_or("", |(_, members)| members);
                if !members.split(' ').any(|member| member == name) {
                    let help = choices(name, "It has", members.split(' '));
                    return self.refuse(format!("`{module}.{name}` is not available in a plan"), help);
                }
                return Ok(Static::Named(if name == "UTC" { "timezone.utc" } else { name }.to_owned()));
            }
            Static::Named(base) => base,
            Static::Function(_) | Static::NamedType(_) => {
                let message = format!("a function or a class has no attribute `{name}` in a plan");
                return self.refuse(message, "Call it, and use the result.");
            }
        };
        let (whole, prefix) = (format!("{base}.{name}"), format!("{base}."));
        let unbound_method = signature(&format!(".{name}")).is_some_and(|method| method.receivers.contains(&&**base));
        if self.is_tool(&whole) || signature(&whole).is_some() || LOWERED.contains(&&*whole) || unbound_method {
            return Ok(Static::Named(whole));
        }
        let tools: Vec<_> = self.tool_names().filter(|tool| tool.starts_with(&prefix)).collect();
        if !tools.is_empty() {
            let near = nearest(name, tools.iter().filter_map(|tool| tool.strip_prefix(&prefix)));
            let near = near.map(|near| format!("Did you mean `{prefix}{near}`? ")).unwrap_or_default();
            return self.refuse(format!("unknown tool `{whole}`"), near + &choices("", "The tools", tools));
        }
        if self.is_tool(base) {
            return self.refuse(
                format!("`{base}` is a tool, and has no field `{name}`"),
                format!("Write `{base}(...).{name}`."),
            );
        }
        let library = signatures().iter().map(|signature| signature.name).chain(LOWERED.iter().copied());
        let help = match whole.as_str() {
            "datetime.datetime" | "datetime.timedelta" | "datetime.timezone" => "Add `import datetime`.".to_owned(),
            _ => choices(name, "It has", library.filter_map(|known| known.strip_prefix(&prefix))),
        };
        self.refuse(format!("`{whole}` is not available in a plan"), help)
    }

    fn module(&self, name: &str) -> Result<Static<'a>> {
        let names = || MODULES.iter().map(|(name, _)| *name).filter(|name| !name.starts_with('_'));
        match MODULES.iter().find(|(module, _)| *module == name) {
            Some((module, members)) if !members.is_empty() => Ok(Static::Module(module)),
            Some(_) => Ok(Static::Named(name.to_owned())),
            None if self.is_server(name) => Ok(Static::Named(name.to_owned())),
            None => {
                let list = names().collect::<Vec<_>>().join(", ");
                let instead = match MISSING_MODULES.iter().find(|(names, _)| names.split(' ').any(|n| n == name)) {
                    Some((_, instead)) => (*instead).to_owned(),
                    None => suggestion(name, names()) + "Only tools reach the outside.",
                };
                let help = format!("{instead} A plan can import: {list}.");
                self.refuse(format!("the module `{name}` cannot be imported"), help)
            }
        }
    }

    pub(super) fn import(&mut self, import: &'a ast::StmtImport) -> Result<()> {
        for alias in &import.names {
            let module = self.module(&alias.name)?;
            self.import_as(alias.asname.as_ref().unwrap_or(&alias.name), module)?;
        }
        Ok(())
    }

    pub(super) fn import_from(&mut self, import: &'a ast::StmtImportFrom) -> Result<()> {
        let name = import.module.as_ref().filter(|_| import.level == 0).map_or(".", ast::Identifier::as_str);
        let module = self.module(name)?;
        for alias in &import.names {
            let member = self.member(&module, &alias.name)?;
            self.import_as(alias.asname.as_ref().unwrap_or(&alias.name), member)?;
        }
        Ok(())
    }
}
