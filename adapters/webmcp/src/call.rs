//! One call: checked against the pins, sent once, and followed to its end.

use chromiumoxide_types::CallId;
use serde_json::{Map, Value, json};

use crate::{
    CallError, Error, Form,
    documents::Place,
    protocol::{Event, text},
    tab::{PATIENCE, QUIET, Reply, Step, Tab},
};

/// JSON-RPC's code for bad parameters, with which the browser says that it has no such tool.
const NOT_FOUND: i64 = -32602;

/// What the browser itself throws when a request is lost or a result cannot be read or written. That may come after
/// the effect, so it is not the page's word that the call failed.
const ACCIDENTS: [&str; 3] = ["TypeError", "SyntaxError", "DOMException"];

const NAVIGATED: &str = "the page navigated";

/// A call that was sent.
pub(crate) struct Flight {
    pub place: Place,
    pub has_navigated: bool,
    is_form: bool,
    command: CallId,
    invocation: Option<String>,
    outcome: Option<Result<Value, CallError>>,
}

impl Flight {
    pub fn cut(&mut self, why: &str) {
        self.outcome.get_or_insert_with(|| Err(cut_off(why)));
    }
}

fn cut_off(why: &str) -> CallError {
    CallError::Unknown(format!("the call was cut off: {why}"))
}

impl Tab {
    /// Follow this with [`abandon`](Self::abandon), whether it ends or is dropped.
    pub async fn call(&mut self, key: &str, args: Map<String, Value>) -> Result<Value, CallError> {
        let not_sent = |why: &str| CallError::Failed(format!("{why}, so the call was not sent"));
        let pinned = self.pinned.as_ref().and_then(|pinned| pinned.get(key));
        let form = pinned.ok_or_else(|| not_sent("the tool is not pinned"))?.traits.form;
        if form == Some(Form::Manual) && !self.site.attended {
            return Err(not_sent("this form waits for a person to submit it, and `show` is off"));
        }
        self.find(key).await.map_err(|error| not_sent(&error.to_string()))?;
        self.check_pins().map_err(CallError::NotPinned)?;
        let place = self.documents.with_tool(key).ok_or_else(|| not_sent("the page does not offer the tool now"))?;

        let name = key.split('@').next();
        let params = json!({"frameId": place.frame, "toolName": name, "input": args});
        let (place, is_form) = (place.clone(), form.is_some());
        let command = self.wire.send(Some(&place.session), "WebMCP.invokeTool", params);
        self.flight = Some(Flight { place, has_navigated: false, is_form, command, invocation: None, outcome: None });
        loop {
            match self.step().await.map_err(|error| cut_off(&error.to_string()))? {
                Step::Replied(id, reply) if id == command => self.take_off(key, reply)?,
                _ => {}
            }
            let Some(flight) = &mut self.flight else { return Err(cut_off("it was given up")) };
            // The browser would answer in the script's place, with what it finds on the next page.
            if !is_form && self.documents.in_frame(&flight.place.frame) != Some(&flight.place) {
                flight.cut(NAVIGATED);
            }
            if let Some(outcome) = flight.outcome.take() {
                return outcome;
            }
        }
    }

    /// Catches up with the page, and gives the tool time to appear. A tab that has gone elsewhere is brought back.
    async fn find(&mut self, key: &str) -> Result<(), Error> {
        self.catch_up(key).await?;
        if self.documents.with_tool(key).is_some() {
            return Ok(());
        }
        self.settle(QUIET, |now| now.with_tool(key).is_some()).await?;
        let goes_back = self.documents.with_tool(key).is_none() && self.has_strayed();
        if goes_back {
            self.visit().await?;
        }
        self.settle(PATIENCE, |now| now.with_tool(key).is_some()).await?;
        if goes_back {
            self.note_opened();
        }
        self.catch_up(key).await
    }

    /// The page answers a command only after a navigation under way, and after all the events that it has sent.
    async fn catch_up(&mut self, key: &str) -> Result<(), Error> {
        let frames = self.documents.with_tool(key).map(|place| place.session.clone()).filter(|it| *it != self.session);
        for session in (!self.has_crashed).then(|| self.session.clone()).into_iter().chain(frames) {
            if let Err(Error::Lost) = self.command(Some(session), "Runtime.evaluate", json!({"expression": "0"})).await
            {
                return Err(Error::Lost);
            }
        }
        Ok(())
    }

    /// No pinned tool may have changed, whichever is called. One that is absent has not.
    fn check_pins(&self) -> Result<(), String> {
        let is_pinned = |key, tool| self.pinned.as_ref().is_some_and(|pinned| pinned.get(key) == Some(tool));
        match self.documents.tools()?.iter().find(|(key, tool)| !is_pinned(*key, *tool)) {
            Some((key, _)) => Err(format!("the tool `{key}` has changed")),
            None => Ok(()),
        }
    }

    /// The browser has taken the call. Its reply comes in order with its events, so this sees what the call reached.
    fn take_off(&mut self, key: &str, reply: Reply) -> Result<(), CallError> {
        let reply = reply.map_err(|error| match error.code {
            NOT_FOUND => CallError::Failed(format!("the browser refused the call: {}", error.message)),
            _ => cut_off(&error.message),
        })?;
        let is_as_pinned = self.check_pins().is_ok();
        if let Some(flight) = &mut self.flight {
            flight.invocation = reply.get("invocationId").and_then(Value::as_str).map(Into::into);
            if !is_as_pinned || self.documents.with_tool(key) != Some(&flight.place) {
                flight.cut("the page changed its tools as the call arrived");
            }
        }
        Ok(())
    }

    /// Takes the page's answer.
    pub fn land(&mut self, session: &str, event: &Event) {
        let Some(flight) = &mut self.flight else { return };
        if flight.place.session != session || flight.invocation.as_deref() != Some(event.invocation_id) {
            return;
        }
        flight.invocation = None;
        // A form's answer is the page that it leads to, if that is its origin's own.
        let now = self.documents.in_frame(&flight.place.frame);
        let is_own = now.is_some_and(|now| *now == flight.place || flight.is_form && now.origin == flight.place.origin);
        let outcome = match event.status {
            "Completed" if is_own => output(event, self.site.max_result_bytes),
            "Error" if is_own && !flight.has_navigated => Err(complaint(event)),
            "Completed" | "Error" => Err(cut_off(NAVIGATED)),
            _ => Err(cut_off("the page cancelled it")),
        };
        flight.outcome.get_or_insert(outcome);
    }

    /// Cancels the call, if the page is still at work on it.
    pub fn abandon(&mut self) {
        if let Some(Flight { place, invocation: Some(id), .. }) = self.flight.take() {
            self.cancel(&place.session, &id);
        }
    }

    /// A call that was given up before the browser took it is cancelled as soon as it has an id.
    pub fn cancel_if_abandoned(&mut self, session: &str, command: CallId, reply: &Reply) {
        let id = reply.as_ref().ok().and_then(|reply| reply.get("invocationId")?.as_str());
        if let Some(id) = id.filter(|_| self.flight.as_ref().is_none_or(|flight| flight.command != command)) {
            self.cancel(session, id);
        }
    }

    fn cancel(&mut self, session: &str, invocation: &str) {
        self.wire.send(Some(session), "WebMCP.cancelInvocation", json!({"invocationId": invocation}));
    }
}

fn output(event: &Event, limit: usize) -> Result<Value, CallError> {
    match event.output.map(|raw| raw.get()) {
        // That is how the browser gives the result of a function that returns nothing.
        None | Some("\"undefined\"") => Ok(Value::Null),
        Some(json) if json.len() > limit => Err(CallError::Unknown(format!(
            "the result has more than {limit} bytes. Ask for less, or raise the server's `max_result_bytes`"
        ))),
        Some(json) => {
            serde_json::from_str(json).map_err(|error| CallError::Unknown(format!("the result is unreadable: {error}")))
        }
    }
}

fn complaint(event: &Event) -> CallError {
    let said = [event.exception.description, event.exception.value, event.error_text].into_iter().find_map(text);
    let said = said.unwrap_or_default();
    let said = said.split("\n    at ").next().filter(|said| !said.is_empty()).unwrap_or("the tool failed").to_owned();
    match text(event.exception.class_name) {
        Some(class) if ACCIDENTS.contains(&class.as_str()) => CallError::Unknown(said),
        _ => CallError::Failed(said),
    }
}
