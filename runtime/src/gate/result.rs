//! The typed result, which is a way out as the answer is.

use bactrian_planner::Output;
use bactrian_policy::{Label, Labelled, Node, inert};
use serde_json::Value as Json;

use super::{Chain, Gate, Running};
use crate::halt::Halt;
use crate::result::{ResultLabel, StoredResult, Withheld};
use crate::result_schema::{check_value, words};
use crate::terms::RESULT;

/// The length of `2027-01-31T09:30:00.000001+01:00`.
const LONGEST_TIME: usize = 32;

impl Gate<'_> {
    /// The result of a request whose last plan has got to its end, if a result is declared.
    ///
    /// It is a variable, so its label covers the branches that could have assigned it, taken or not. It also gets the
    /// label that the last plan ran under, since another plan in that one's place could have assigned it:
    ///
    /// ```python
    /// result = "no"; look(rich=balance > 100)    # the next plan leaves "no", and so tells the secret
    /// ```
    pub fn result(&self, running: &Running, chain: &mut Chain) -> Result<Option<StoredResult>, Halt> {
        let asked = self.turn().and_then(|turn| turn.terms.result.clone());
        let asked = asked.map(|schema| Output { name: RESULT.into(), schema, private: false, untrusted: false });
        let Some(declared) = running.plan.output().or(asked.as_ref()) else { return Ok(None) };
        let result = match chain.value(&declared.name).map(|value| value.to_result(chain.label())) {
            Some(Ok(value)) => self.release(&value, declared),
            Some(Err(_)) => Err("holds a value that JSON does not have".into()),
            None => Err("was not given a value".into()),
        };
        result.map(Some).map_err(|problem| {
            // Data decided that this request is not done, and the next one's prompt shows that.
            chain.absorb(&Label::untrusted("a result that did not fit"));
            Halt::Failed(
                inert(&format!("the plan ran to its end, but its result `{}` {problem}", declared.name)).into(),
            )
        })
    }

    /// A caller that is a model may obey a stranger's text, so it gets none unless the plan allows that. As in `look`, the
    /// test is of influencers, and it spares what the plan's author wrote: a mail may pick `"spam"` from a `Literal`.
    fn release(&self, value: &Labelled, declared: &Output) -> Result<StoredResult, String> {
        let (exact, label) = (value.to_json(), value.deep());
        check_value(&declared.schema, &exact)?;
        let (own_words, mut has_untrusted_text) = (words(&declared.schema), false);
        let shown = map_texts(value, &mut |text, label| {
            if !label.has_untrusted_influencer() || own_words.contains(text) {
                return text.into();
            }
            // A date says no more than a number does.
            let is_time = text.len() <= LONGEST_TIME && text.chars().all(|c| "0123456789-+:.TZ".contains(c));
            has_untrusted_text |= !is_time;
            self.parts.policy.inert(text).into()
        });
        let withheld = if !label.is_public() && !declared.private {
            Some(Withheld::Private)
        } else if has_untrusted_text && !declared.untrusted {
            Some(Withheld::UntrustedText)
        } else {
            None
        };
        Ok(StoredResult { inert: (shown != exact).then_some(shown), exact, label: ResultLabel::of(&label), withheld })
    }
}

/// The value, with what `show` makes of each string and each key.
fn map_texts(value: &Labelled, show: &mut impl FnMut(&str, &Label) -> String) -> Json {
    match &value.node {
        Node::Scalar(Json::String(text)) => show(text, &value.label).into(),
        Node::Scalar(other) => other.clone(),
        Node::Packed(_) => map_texts(&Labelled::uniform(&value.label, value.to_json()), show),
        Node::List(items) => items.iter().map(|(_, item)| map_texts(item, show)).collect(),
        Node::Record(fields) => {
            fields.iter().map(|(key, of_key, it)| (show(key, of_key), map_texts(it, show))).collect()
        }
    }
}
