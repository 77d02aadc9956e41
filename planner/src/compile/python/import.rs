//! The names that a plan does not define itself: built-ins, modules, servers and tools.

use bactrian_graph::Exception;
use ruff_python_ast as ast;

use super::{Compiler, Static, prelude};
use crate::compile::error::{Result, choices, nearest, suggestion};
use crate::compile::signature::{Signature, signatures};

/// No tool can take these names.
const RESERVED: &[&str] = &["print", "extract", "choose", "follow"];

const PREDEFINED: &str = "abs all any ascii bin bool bytes chr dict divmod enumerate filter float format hex int \
    isinstance iter len list map max min next oct ord pow range repr reversed round set sorted str sum tuple zip \
    __name__ classmethod frozenset property staticmethod super vars \
    exit explore getattr give_up hasattr look quit type SystemExit \
    BaseModel Literal Optional json math date datetime timedelta";

/// Each module that can be imported. Its members are those listed, or else those of the library that bear its name.
const MODULES: &[(&str, &str)] = &[
    ("__future__", "annotations"),
    ("base64", ""),
    ("binascii", ""),
    ("calendar", ""),
    ("collections", "Counter defaultdict"),
    ("collections.abc", "Callable Generator Iterable Iterator Mapping Sequence"),
    ("csv", ""),
    ("dataclasses", "asdict dataclass field"),
    ("datetime", "UTC date datetime time timedelta timezone"),
    ("decimal", ""),
    ("difflib", ""),
    ("email", ""),
    ("email.header", ""),
    ("email.utils", ""),
    ("fnmatch", ""),
    ("fractions", ""),
    ("hashlib", ""),
    ("hmac", ""),
    ("html", ""),
    ("io", ""),
    ("ipaddress", ""),
    ("json", ""),
    ("math", ""),
    ("mimetypes", ""),
    ("operator", "itemgetter"),
    ("os", ""),
    ("os.path", ""),
    ("pathlib", ""),
    ("pprint", ""),
    ("pydantic", "BaseModel EmailStr Field ValidationError field_validator model_validator"),
    ("re", ""),
    ("shlex", ""),
    ("statistics", ""),
    ("string", ""),
    ("sys", "exit maxsize stdout"),
    ("textwrap", ""),
    ("time", "time"),
    ("tomllib", ""),
    (
        "typing",
        "Annotated Any Callable ClassVar Counter DefaultDict Deque Dict Final FrozenSet Generator Iterable Iterator List \
        Literal Mapping NamedTuple NotRequired Optional Self Sequence Set Tuple TypedDict Union",
    ),
    ("unicodedata", ""),
    ("urllib", ""),
    ("urllib.parse", ""),
    ("xml", ""),
    ("xml.etree", ""),
    ("xml.etree.ElementTree", ""),
    ("zlib", ""),
    ("zoneinfo", "ZoneInfo ZoneInfoNotFoundError"),
];

/// The listed members that go by another name.
const RENAMED: &[(&str, &str)] = &[
    ("datetime.UTC", "timezone.utc"),
    ("sys.maxsize", "sys.maxsize"),
    ("sys.stdout", "sys.stdout"),
    ("time.time", "time.time"),
    ("zoneinfo.ZoneInfoNotFoundError", "zoneinfo.ZoneInfoNotFoundError"),
];

/// The dotted names that the compiler lowers itself.
const LOWERED: &str = "csv.DictReader csv.DictWriter csv.reader csv.writer date.fromtimestamp date.today datetime.now \
    datetime.today datetime.utcnow decimal.getcontext hashlib.md5 hashlib.sha1 hashlib.sha224 hashlib.sha256 \
    hashlib.sha384 hashlib.sha512 json.load pprint.pp pprint.pprint set.difference set.intersection set.union \
    sys.stdout.write time.time";

const REFUSED: &[(&str, &str)] = &[
    ("eval exec compile __import__ globals locals dir", "Write the code itself in the plan."),
    ("setattr delattr", "Write `value[name] = ...` or `del value[name]`."),
    ("open", "Use a tool to reach files."),
    ("input", "Print the question, and end the plan."),
    ("callable issubclass id", "Use `isinstance(value, str)` and the like."),
    ("bytearray memoryview", "Use `bytes`."),
];

pub(super) const FIXED_CONTEXT: &str = "A `Decimal` has 28 digits. Round with `quantize(..., rounding=...)`.";

/// What to write in place of the modules and their members that a plan is most likely to want.
const MISSING: &[(&str, &str)] = &[
    ("dateutil dateutil.parser pytz", "Use `datetime`, `timedelta` and `zoneinfo`, or `extract` a `datetime`."),
    ("dateutil.relativedelta", "Count the months yourself, and take a month's length from `calendar.monthrange`."),
    ("decimal.Context decimal.localcontext decimal.setcontext", FIXED_CONTEXT),
    ("email.policy", "Leave out `policy`, and use `email.header.decode_header` and `get_payload(decode=True)`."),
    ("bs4 configparser html.parser yaml", "Use `extract`, or `re` for a simple text."),
    ("numpy pandas sqlite3", "Use lists of dicts, with `csv`, `statistics`, `sorted` and `sum`."),
    ("random secrets uuid", "A plan has no chance in it. Derive a choice or an id from the data, as with `hashlib`."),
    ("time.sleep", "Leave it out: a plan cannot wait, and a read that fails is tried again by itself."),
    ("time.monotonic time.perf_counter time.strftime", "Use `datetime.now()`."),
    (
        "glob shutil tempfile os.environ os.getcwd os.listdir os.makedirs os.remove os.rename os.walk os.path.abspath \
         os.path.exists os.path.expanduser os.path.getsize os.path.isdir os.path.isfile pathlib.Path.cwd pathlib.Path.home",
        "A path is only text in a plan. Use a tool to reach files.",
    ),
];

fn instead_of(name: &str) -> Option<&'static str> {
    MISSING.iter().find(|(names, _)| names.split(' ').any(|missing| missing == name)).map(|(_, instead)| *instead)
}

/// The dotted names of the library, other than those of exceptions.
fn library_names() -> impl Iterator<Item = &'static str> {
    let functions = signatures().iter().map(|signature| signature.name).chain(LOWERED.split(' '));
    functions.chain(MODULES.iter().map(|(module, _)| *module))
}

pub(super) fn signature(name: &str) -> Option<&'static Signature> {
    signatures().iter().find(|signature| signature.name == name)
}

pub(super) fn exception(name: &str) -> Option<Exception> {
    let is_named = |class: &Exception| class.path() == name || (*class, name) == (Exception::OSError, "IOError");
    Exception::ALL
        .into_iter()
        .find(|class| (name == "re.error" || name.contains(char::is_uppercase)) && is_named(class))
}

impl<'a> Compiler<'a> {
    fn tool_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.tools.catalogue.tools().iter().map(|tool| tool.name())
    }

    pub(super) fn is_tool(&self, name: &str) -> bool {
        !RESERVED.contains(&name) && !self.draft.origin.is_prelude && self.tools.catalogue.get(name).is_some()
    }

    fn is_server(&self, name: &str) -> bool {
        self.tool_names().any(|tool| tool.split_once('.').is_some_and(|(server, _)| server == name))
    }

    pub(super) fn predefined(&self, name: &str) -> Option<Static<'a>> {
        let known = RESERVED.contains(&name)
            || PREDEFINED.split(' ').any(|known| known == name)
            || self.is_tool(name)
            || self.is_server(name)
            || exception(name).is_some();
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
        } else if let Some(module) =
            prelude::modules().find(|module| prelude::members(module).any(|member| member == name))
        {
            format!("Add `from {module} import {name}`.")
        } else if MODULES.iter().any(|(module, _)| *module == name) || prelude::modules().any(|module| module == name) {
            format!("Add `import {name}`.")
        } else if let Some((module, _)) = library_names()
            .filter_map(|known| known.rsplit_once('.'))
            .find(|&(module, member)| member == name && MODULES.iter().any(|(known, _)| *known == module))
        {
            format!("Add `from {module} import {name}`.")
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
        let dotted = match base {
            Static::Module(module) => format!("{module}.{name}"),
            Static::Named(base) => format!("{base}.{name}"),
            _ => String::new(),
        };
        if prelude::names().contains(&dotted) {
            return Ok(Static::Named(dotted));
        }
        let base = match base {
            Static::Module(module) => {
                let whole = format!("{module}.{name}");
                let members = MODULES.iter().find(|(known, _)| known == module).map_or("", |(_, members)| members);
                if !members.split(' ').any(|member| member == name) {
                    let help = instead_of(&whole).map_or_else(
                        || choices(name, "It has", members.split_whitespace().chain(prelude::members(module))),
                        String::from,
                    );
                    return self.refuse(format!("`{whole}` is not available in a plan"), help);
                }
                let renamed = RENAMED.iter().find(|(known, _)| *known == whole);
                return Ok(Static::Named(renamed.map_or(name, |(_, renamed)| renamed).to_owned()));
            }
            Static::Named(base) => base,
            _ => {
                let message = format!("a function or a class has no attribute `{name}` in a plan");
                return self.refuse(message, "Call it, and use the result.");
            }
        };
        let (whole, prefix) = (format!("{base}.{name}"), format!("{base}."));
        let unbound_method = signature(&format!(".{name}")).is_some_and(|method| method.receivers.contains(&&**base));
        let is_known = library_names().any(|known| known == whole) || exception(&whole).is_some();
        if self.is_tool(&whole) || is_known || unbound_method {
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
        let help = match whole.as_str() {
            "datetime.datetime" | "datetime.timedelta" | "datetime.timezone" => "Add `import datetime`.".to_owned(),
            _ if let Some(instead) = instead_of(&whole) => instead.to_owned(),
            _ => choices(name, "It has", library_names().filter_map(|known| known.strip_prefix(&prefix))),
        };
        self.refuse(format!("`{whole}` is not available in a plan"), help)
    }

    fn module(&self, name: &str) -> Result<Static<'a>> {
        let names = || {
            let all = MODULES.iter().map(|(name, _)| *name).chain(prelude::modules());
            all.filter(|name| !name.starts_with('_')).collect::<std::collections::BTreeSet<_>>().into_iter()
        };
        match MODULES.iter().find(|(module, _)| *module == name) {
            Some((module, members)) if !members.is_empty() && !self.is_server(name) => Ok(Static::Module(module)),
            Some(_) => Ok(Static::Named(name.to_owned())),
            None if self.is_server(name) => Ok(Static::Named(name.to_owned())),
            None if let Some(module) = prelude::modules().find(|module| *module == name) => Ok(Static::Module(module)),
            None => {
                let list = names().collect::<Vec<_>>().join(", ");
                let instead = match instead_of(name) {
                    Some(instead) => instead.to_owned(),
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
            match (&alias.asname, alias.name.as_str().split_once('.')) {
                (None, Some((package, _))) => self.import_as(package, self.module(package)?)?,
                (renamed, _) => self.import_as(renamed.as_ref().unwrap_or(&alias.name), module)?,
            }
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
