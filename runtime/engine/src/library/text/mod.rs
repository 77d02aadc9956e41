//! The small modules that work on text.

mod html;
mod shell;
mod template;
mod wrap;

use bactrian_graph::module::Text as F;
use unicode_general_category::get_general_category;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::canonical_combining_class;

use self::wrap::Wrapper;
use super::buffer::{gather, written};
use super::error::no_method;
use super::operand::{character, items, operands, optional, string};
use super::path::PurePath;
use super::re::matches_glob;
use super::repr::missing_key;
use super::unicode::{capitalize, is_space};
use super::{Inner, inner};
use crate::Data;
use crate::fault::{Fault, Room};

pub(super) fn call(function: F, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b, c] = operands(args, 0);
    let wrapper = || Wrapper::new(operands(args, 1));
    Ok(match function {
        F::Wrap => Data::list(wrapper()?.lines(string(a)?, room)?),
        F::Fill => super::string::join("\n", &Data::list(wrapper()?.lines(string(a)?, room)?), room)?,
        F::Shorten => {
            let words = Vec::from_iter(string(a)?.split(is_space).filter(|word| !word.is_empty())).join(" ");
            wrapper()?.on_one_line().lines(&words, room)?.pop().unwrap_or_else(|| Data::text(""))
        }
        F::Dedent => Data::text(wrap::dedent(string(a)?)),
        F::Indent => written(room, |out| wrap::indent(string(a)?, string(b)?, out))?,

        F::HtmlEscape => written(room, |out| html::escape(string(a)?, b.is_true(), out))?,
        F::HtmlUnescape => Data::text(html::unescape(string(a)?)),

        F::Template => Inner::Template(string(a)?.into()).into(),
        F::Substitute | F::SafeSubstitute => {
            let Some(Inner::Template(template)) = inner(a) else { return Err(no_method(a, function)) };
            written(room, |out| template::substitute(template, [c, b], function == F::Substitute, out))?
        }
        F::Capwords => {
            let words = super::string::split(string(a)?, b, &Data::None, super::string::Side::Left, room)?;
            let words = gather(items(&words)?.map(|word| Ok(Data::text(capitalize(string(&word)?)))), room)?;
            super::string::join(optional(b, string)?.unwrap_or(" "), &Data::list(words), room)?
        }

        F::Normalize => written(room, |out| {
            let push = |c| out.push_char(c);
            match string(a)? {
                "NFC" => string(b)?.nfc().try_for_each(push),
                "NFD" => string(b)?.nfd().try_for_each(push),
                "NFKC" => string(b)?.nfkc().try_for_each(push),
                "NFKD" => string(b)?.nfkd().try_for_each(push),
                _ => Err(Fault::value_error("invalid normalization form")),
            }
        })?,
        F::IsNormalized => Data::Bool(call(F::Normalize, args, room)? == *b),
        F::Combining => Data::Int(canonical_combining_class(character(a)?).into()),
        F::Category => Data::text(get_general_category(character(a)?).abbreviation()),
        F::Name => match unicode_names2::name(character(a)?) {
            Some(name) => Data::text(name.to_string()),
            None => args.get(1).copied().cloned().ok_or_else(|| Fault::value_error("no such name"))?,
        },
        F::Lookup => match unicode_names2::character(string(a)?) {
            Some(c) => Data::text(c),
            None => return Err(missing_key(&Data::text(format!("undefined character name '{}'", string(a)?)), room)),
        },

        F::Fnmatch => Data::Bool(matches_glob(PurePath::text_of(a)?, string(b)?, room)?),
        F::FnmatchFilter => {
            let kept = |name: Data| Ok(matches_glob(PurePath::text_of(&name)?, string(b)?, room)?.then_some(name));
            Data::list(gather(items(a)?.map(kept).filter_map(Result::transpose), room)?)
        }

        F::ShellQuote => Data::text(shell::quote(string(a)?)),
        F::ShellJoin => {
            let words = gather(items(a)?.map(|word| Ok(Data::text(shell::quote(string(&word)?)))), room)?;
            super::string::join(" ", &Data::list(words), room)?
        }
        F::ShellSplit => Data::list(shell::split(string(a)?, b.is_true(), room)?),
    })
}
