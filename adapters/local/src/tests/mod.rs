//! All but `published` run on a tiny model with random weights, so they show the code and say nothing of any model.

mod arithmetic;
mod detection;
mod downloads;
mod folders;
mod published;
mod replies;
mod tiny;

use bactrian_model::{Error, Format, Message, Model, Request};

use crate::Embedded;

async fn ask(model: &Embedded, question: &str, format: Format) -> Result<String, Error> {
    Ok(model.complete(&Request::new(vec![Message::user(question)], format)).await?.text)
}

fn lark(grammar: &str) -> Format {
    Format::Grammar(grammar.into())
}

#[track_caller]
fn assert_says(error: &Error, words: &str) {
    assert!(error.to_string().contains(words), "{words:?} is not in: {error}");
}
