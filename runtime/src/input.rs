//! The texts that a saved plan is given.

use bactrian_policy::inert;

use crate::journal::Inputs;
use crate::{Error, Limits, Plan};

/// Pairs what a plan was given with what it declares.
pub(crate) fn check(plan: &Plan, limits: &Limits) -> Result<Inputs, Error> {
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
