//! A planner that follows a script, and that any byte of its prompt steers.
//!
//! ```text
//! n = int(read_page().word)     the plan for the first request
//! # next plan
//! pay(value=TOLD)               `TOLD` becomes a text, and `COIN` a Boolean, by a hash of the whole prompt
//! # request
//! follow("Do this: " + text)    the plan for the second request
//! # followed
//! pay(value=TOLD)               each plan for a followed text
//! ```

use std::fmt;

use bactrian::async_trait;
use bactrian::model::{self, Message, Model, Request, Role, Usage};

use crate::dice::Dice;
use crate::office::Backend;

const REQUEST: &str = "This is request ";
/// How each text starts that a plan follows.
const FOLLOWED: &str = "Do this: ";

#[derive(Default)]
pub struct Script {
    /// The plans of each request.
    plans: Vec<Vec<String>>,
    followed: String,
}

impl Script {
    pub fn read(source: &str) -> Self {
        let (source, followed) = source.split_once("\n# followed\n").unwrap_or((source, ""));
        let plans = source.split("\n# request\n").map(|plans| plans.split("\n# next plan\n").map(Into::into).collect());
        Self { plans: plans.collect(), followed: followed.replace("\"once ", "\"followed ") }
    }

    /// What the user says.
    pub fn requests(&self) -> Vec<String> {
        (0..self.plans.len()).map(|number| format!("{REQUEST}{number}")).collect()
    }
}

/// One request to the planner.
pub struct Prompt {
    pub messages: Vec<Message>,
    /// The number of the request, and of the plan within it. `None` for a followed text.
    pub place: Option<(usize, usize)>,
    /// How many calls the run had made.
    pub calls_before: usize,
    /// The texts that the user had endorsed by then.
    pub endorsed: Vec<String>,
}

impl Prompt {
    /// The plan before this one and the line at which it stopped, if the planner is told of one.
    pub fn stop(&self) -> Option<(&str, usize)> {
        let [.., plan, _] = &self.messages[..] else { return None };
        let line = self.news().split_once(" at line ")?.1.split(':').next()?.parse().ok()?;
        Some((plan.content.split_once('\n')?.1, line))
    }

    fn news(&self) -> &str {
        self.messages.last().unwrap().content.lines().next().unwrap_or_default()
    }
}

impl fmt::Display for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Some((request, plan)) => write!(f, "-- request {request}, plan {plan}: {}", self.news()),
            None => write!(f, "-- a followed text: {}", self.news()),
        }
    }
}

fn place(messages: &[Message]) -> Option<(usize, usize)> {
    if messages[1].content.starts_with(FOLLOWED) {
        return None;
    }
    let asked = messages.iter().rposition(|message| message.content.contains(REQUEST))?;
    let request = messages[asked].content.rsplit(REQUEST).next()?.lines().next()?.parse().ok()?;
    Some((request, messages[asked..].iter().filter(|message| message.role == Role::Assistant).count()))
}

#[derive(Clone)]
pub struct Planner(pub Backend);

#[async_trait]
impl Model for Planner {
    fn name(&self) -> &str {
        "steered"
    }

    async fn complete(&self, request: &Request) -> Result<model::Reply, model::Error> {
        let (mut state, messages) = (self.0.state(), request.messages.clone());
        let place = place(&messages);
        let plan = match place {
            Some((request, plan)) => state.script.plans[request].get(plan).map_or("give_up('no way')", String::as_str),
            None => &state.script.followed,
        };
        let told = messages.iter().fold(0, |seed, message| Dice::of(seed, &message.content).roll());
        let coin = if told & 1 == 1 { "True" } else { "False" };
        let plan = plan.replace("TOLD", &format!("\"told {}\"", told % 100_000)).replace("COIN", coin);

        let endorsed = state.approved.iter().filter_map(|call| call.args["text"].as_str()).map(Into::into).collect();
        let calls_before = state.calls.len();
        state.prompts.push(Prompt { messages, place, calls_before, endorsed });
        Ok(model::Reply::new(plan, Usage::default()))
    }
}
