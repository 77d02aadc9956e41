//! An exception's arguments.

use std::sync::Arc;

use bactrian_graph::Exception;

use super::error::unsupported;
use super::repr::{repr, text};
use crate::Data;
use crate::fault::{ErrorMessage, Fault, Room};

impl ErrorMessage {
    /// Its `args`.
    pub(super) fn args(&self, class: Exception) -> Result<Data, Fault> {
        if let Some(args) = &self.args {
            return Ok(args.clone());
        }
        if !class.is_a(Exception::KeyError) {
            return Ok(Data::tuple((!self.is_empty()).then(|| Data::text(&self.text))));
        }
        // The message is the `repr` of the missing key.
        let word = self.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).filter(|word| !word.contains('\\'));
        let key = word.map(Data::text).or_else(|| self.parse().ok().map(Data::Int));
        Ok(Data::tuple([key.ok_or_else(|| unsupported("the `args` of this `KeyError`", "use `str(error)`"))?]))
    }

    /// What stands between the parentheses of its `repr`.
    pub(super) fn args_in_words(&self, class: Exception, room: Room) -> Result<String, Fault> {
        match &self.args {
            Some(Data::Tuple(args)) => {
                Ok(args.data().map(|arg| repr(arg, room)).collect::<Result<Vec<_>, _>>()?.join(", "))
            }
            _ if class.is_a(Exception::KeyError) || self.is_empty() => Ok(self.text.clone()),
            _ => repr(&Data::text(&self.text), room),
        }
    }
}

/// An exception, from the operands of `Op::Exception`.
pub fn exception(class: Exception, operands: &[&Data], room: Room) -> Result<Data, Fault> {
    let args = match operands {
        [Data::Tuple(all), _] => Data::tuple(all.data().cloned()),
        _ => Data::tuple(operands.iter().copied().cloned()),
    };
    let text = match &args {
        Data::Tuple(all) if all.len() < 2 => {
            let render = if class.is_a(Exception::KeyError) { repr } else { text };
            all.at(0).map(|only| render(only, room)).transpose()?.unwrap_or_default()
        }
        several => text(several, room)?,
    };
    Ok(Data::Error(class, Arc::new(ErrorMessage { text, args: Some(args) })))
}
