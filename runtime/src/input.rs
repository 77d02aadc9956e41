//! What a caller gives with a request or a plan, checked: inputs, files, limits and the type of the result.

use bactrian_planner::is_identifier;
use bactrian_policy::inert;

use crate::journal::Inputs;
use crate::options::NamedInput;
use crate::parts::Parts;
use crate::result_schema::check_schema;
use crate::terms::{RESULT, Terms};
use crate::{Error, Limits, Plan, RunOptions};

/// The most inputs and files of one request, and the most bytes of an input's name.
const MOST_INPUTS: usize = 255;
const NAME_BYTES: usize = 64;
/// The longest address that mail allows.
const USER_BYTES: usize = 254;
/// How much of a file's name its variable has. A stranger may have named the file, and the planner reads the variable.
const NAME_CHARACTERS: usize = 40;

/// The terms that any job can have.
pub(crate) fn terms(options: &RunOptions) -> Result<Terms, Error> {
    let RunOptions { user, limits, schema, .. } = options;
    if limits.concurrency == Some(0) || limits.tool_timeout.is_some_and(|time| time.is_zero()) {
        return Err(Error::Input("the limits `concurrency` and `tool_timeout` must be above 0".into()));
    }
    if user.as_ref().is_some_and(|user| user.len() > USER_BYTES) {
        return Err(Error::Input(format!("a user is one address or name, of at most {USER_BYTES} bytes")));
    }
    schema.iter().try_for_each(check_schema)?;
    Ok(Terms { user: user.clone(), limits: *limits, inputs: Default::default(), result: schema.clone() })
}

/// A request in words as the journal keeps it, with its variables and its terms.
pub(crate) fn of_request(request: &str, options: &RunOptions, agent: &Parts) -> Result<(String, Inputs, Terms), Error> {
    let (mut terms, limits) = (terms(options)?, options.limits.over(agent.limits));
    if options.inputs.len() + options.files.len() > MOST_INPUTS {
        return Err(Error::Input(format!("a request has at most {MOST_INPUTS} inputs and files; pass several as one")));
    }
    let (request, mut inputs) = attach(request, &options.files, &limits)?;
    for NamedInput { name, text, is_trusted } in &options.inputs {
        let is_tool = agent.tools.keys().any(|tool| tool.split('.').next() == Some(name));
        if !is_identifier(name) || name.len() > NAME_BYTES {
            let cure = format!("use up to {NAME_BYTES} letters, digits and `_`, as in `customer_mail`");
            return Err(refuse(name, &format!("is no name for a variable; {cure}")));
        } else if is_tool || [RESULT, "last_answer"].contains(&name.as_str()) {
            return Err(refuse(name, "has a name that plans use for something else; rename it"));
        }
        add(&mut inputs, name, text, &limits)?;
        terms.inputs.insert(name.clone(), *is_trusted);
    }
    Ok((request, inputs, terms))
}

/// The inputs and the terms of a plan that is about to run.
pub(crate) fn of_plan(plan: &Plan, options: &RunOptions, agent: &Parts) -> Result<(Inputs, Terms), Error> {
    let limits = options.limits.over(agent.limits);
    if plan.origin.is_some() {
        check(plan, &[], &limits)?;
        let (_, inputs, terms) = of_request("", options, agent)?;
        return match plan.graph.imports().iter().find(|(name, _)| !inputs.contains_key(name)) {
            Some((name, _)) => Err(refuse(name, "is missing; give the options that the plan was written with")),
            None => Ok((inputs, terms)),
        };
    }
    if !options.files.is_empty() {
        return Err(Error::Input("a saved plan takes no attached file; give its text as an input".into()));
    }
    if options.schema.is_some() && plan.result_schema().is_some() {
        return Err(Error::Input("the plan declares its result with `Output`, so give it no other type".into()));
    }
    Ok((check(plan, &options.inputs, &limits)?, terms(options)?))
}

fn add(inputs: &mut Inputs, name: &str, text: &str, limits: &Limits) -> Result<(), Error> {
    if text.len() > limits.value_bytes {
        return Err(refuse(name, &format!("is larger than the limit `value_bytes`, which is {}", limits.value_bytes)));
    }
    match inputs.insert(name.into(), text.into()) {
        Some(_) => Err(refuse(name, "is given twice; give it once")),
        None => Ok(()),
    }
}

fn refuse(input: &str, fault: &str) -> Error {
    Error::Input(format!("the input `{}` {fault}", inert(input)))
}

/// Gives each file a variable, and adds to the request which variables those are.
fn attach(request: &str, files: &[(String, String)], limits: &Limits) -> Result<(String, Inputs), Error> {
    let (mut request, mut attached) = (request.to_owned(), Inputs::new());
    for (name, text) in files {
        if text.len() > limits.value_bytes {
            let (name, limit) = (inert(name), limits.value_bytes);
            return Err(Error::Input(format!(
                "the file `{name}` is larger than the limit `value_bytes`, which is {limit}"
            )));
        }
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem: String = words.join("_").to_ascii_lowercase().chars().take(NAME_CHARACTERS).collect();
        let mut variable = format!("attached_{}", if stem.is_empty() { "file" } else { &stem });
        while attached.contains_key(&variable) {
            variable += &format!("_{}", attached.len() + 1);
        }
        request += &format!("\n\n(I attached a file. Its text is in the variable `{variable}`.)");
        attached.insert(variable, text.clone());
    }
    Ok((request, attached))
}

/// Pairs what a plan was given with what it declares.
fn check(plan: &Plan, more: &[NamedInput], limits: &Limits) -> Result<Inputs, Error> {
    if plan.looks() && plan.origin.is_none() {
        let why = "this plan has a `look`, and the plan after that is written from a request. Run the request itself, \
                   or use `extract` or `explore`";
        return Err(Error::Input(why.into()));
    }
    let declared = || match plan.inputs().map(|name| format!("`{name}`")).collect::<Vec<_>>() {
        names if names.is_empty() => "it declares none; declare one at its top, as in `message = Input()`".to_owned(),
        names => format!("it takes {}", names.join(", ")),
    };
    let mut inputs = Inputs::new();
    let more = more.iter().map(|input| (&input.name, &input.text));
    for (name, text) in plan.given.iter().map(|(name, text)| (name, text)).chain(more) {
        if !plan.inputs().any(|declared| declared == name) {
            return Err(refuse(name, &format!("is not one of the plan's: {}", declared())));
        }
        add(&mut inputs, name, text, limits)?;
    }
    match plan.inputs().find(|name| !inputs.contains_key(*name)) {
        Some(name) => Err(Error::Input(format!("the plan needs a value for the input `{name}`: {}", declared()))),
        None => Ok(inputs),
    }
}
