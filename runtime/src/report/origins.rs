//! Who wrote each part of a question, and the texts that it came from.

use bactrian_model::Media;
use bactrian_policy::{Inert, Provenance, Trust, Witness, inert};
use serde::Serialize;

use super::Trail;
use crate::Error;
use crate::approval::cut;
use crate::excerpt::excerpt;
use crate::journal::{Entry, Journal, Recorded, Stamped};

/// How the `call` of an input starts.
const INPUT: &str = "input:";
const SOURCE_CHARACTERS: usize = 100_000;

/// Who had a say in one argument of a call.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct ArgumentOrigin {
    /// The argument. `None` stands for whether the call is made at all.
    pub argument: Option<Inert>,
    /// How much of a say someone untrusted had.
    pub trust: Trust,
    /// Whether it depends on private data.
    pub private: bool,
    /// Where its untrusted authors got into it, then its other influencers, and then something private.
    pub sources: Vec<TextOrigin>,
}

/// One place where something got into an argument.
#[derive(Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TextOrigin {
    /// What it did there: `author`, `influencer`, or `private` if the place only makes the argument private.
    pub role: &'static str,
    /// The party, if it is known by name.
    pub who: Option<Inert>,
    /// The place, in words.
    pub place: Inert,
    /// What to give to [`Journal::source_text`], if this run has the text.
    pub call: Option<String>,
}

impl ArgumentOrigin {
    pub(super) fn of_each(Trail { args, control, .. }: &Trail) -> Vec<Self> {
        let args = args.iter().map(|(name, past)| Self::new(Some(inert(name)), past));
        args.chain([Self::new(None, control)]).collect()
    }

    fn new(argument: Option<Inert>, past: &Provenance) -> Self {
        let authors = past.authors.iter().map(|witness| TextOrigin::new("author", witness));
        let influencers = past.influencers.iter().map(|witness| TextOrigin::new("influencer", witness));
        let mut sources: Vec<_> = authors.chain(influencers).collect();
        if let Some(private) = past.private.as_ref().map(|witness| TextOrigin::new("private", witness))
            && sources.iter().all(|source| source.place != private.place)
        {
            sources.push(private);
        }
        Self { argument, trust: past.trust(), private: past.private.is_some(), sources }
    }
}

impl TextOrigin {
    fn new(role: &'static str, Witness { who, origin, call }: &Witness) -> Self {
        let input = || Some(format!("{INPUT}{}", origin.strip_prefix("the input `")?.strip_suffix('`')?));
        Self { role, who: who.as_deref().map(inert), place: inert(origin), call: call.clone().or_else(input) }
    }
}

impl Journal {
    /// The first 100,000 characters of the result or the input that a [`TextOrigin`] names as its `call`.
    pub fn source_text(&self, run: &str, call: &str) -> Result<Option<Inert>, Error> {
        let entries: Vec<Stamped> = self.entries(run)?;
        let text = entries.into_iter().rev().find_map(|stamped| match stamped.entry {
            Entry::Turn { mut inputs, .. } => inputs.remove(call.strip_prefix(INPUT)?),
            // A read that is repeated after a pause has a `~` in its key, and no plan has seen its result.
            Entry::Answered { key, result, .. } if key.split('#').next() == Some(call) && !key.contains('~') => {
                let Recorded::Tool { output, .. } = &*result else { return None };
                Some(output.as_ref().map_or_else(Clone::clone, |output| excerpt(output, SOURCE_CHARACTERS)))
            }
            _ => None,
        });
        Ok(text.map(|text| inert(&cut(&Media::shorten_in(&text), SOURCE_CHARACTERS))))
    }
}
