//! The texts that a saved plan is given, and the files that are attached to a request.

use bactrian_policy::inert;

use crate::journal::Inputs;
use crate::{Error, Limits, Plan};

/// How much of a file's name its variable has. A stranger may have named the file, and the planner reads the variable.
const NAME_CHARACTERS: usize = 40;

/// Gives each file a variable, and adds to the request which variables those are.
pub(crate) fn attach(request: &str, files: &[(String, String)], limits: &Limits) -> Result<(String, Inputs), Error> {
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
pub(crate) fn check(plan: &Plan, limits: &Limits) -> Result<Inputs, Error> {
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
    for (name, text) in &plan.given {
        let fault = if !plan.inputs().any(|declared| declared == name) {
            format!("is not one of the plan's: {}", declared())
        } else if text.len() > limits.value_bytes {
            format!("is larger than the limit `value_bytes`, which is {}", limits.value_bytes)
        } else if inputs.insert(name.clone(), text.clone()).is_some() {
            "is given twice; give it once".to_owned()
        } else {
            continue;
        };
        return Err(Error::Input(format!("the input `{}` {fault}", inert(name))));
    }
    match plan.inputs().find(|name| !inputs.contains_key(*name)) {
        Some(name) => Err(Error::Input(format!("the plan needs a value for the input `{name}`: {}", declared()))),
        None => Ok(inputs),
    }
}
