//! Why a command stopped.

use std::fmt::{self, Display};

use bactrian::visible;
use miette::{GraphicalReportHandler, LabeledSpan, MietteDiagnostic};

use crate::file::Text;
use crate::place::Place;
use crate::report::Exit;

/// All its text is safe on a terminal. It displays as plain lines.
pub struct Failure {
    pub exit: Exit,
    message: String,
    help: Option<String>,
    place: Option<Box<Place>>,
}

impl Failure {
    /// The user's input is at fault.
    pub fn invalid(message: impl Display) -> Self {
        Self { exit: Exit::Invalid, message: visible(&message.to_string()).into(), help: None, place: None }
    }

    /// A model, a server or the machine is at fault.
    pub fn failed(message: impl Display) -> Self {
        Self { exit: Exit::Failed, ..Self::invalid(message) }
    }

    pub fn help(self, help: impl Display) -> Self {
        Self { help: Some(visible(&help.to_string()).into()), ..self }
    }

    pub fn at(self, place: Option<Place>) -> Self {
        Self { place: place.map(Box::new), ..self }
    }

    /// An error of the library's. If a plan does not compile, `plan` is what to call it.
    pub fn of_plan(error: bactrian::Error, plan: &str) -> Self {
        match error {
            bactrian::Error::Plan { error, text, .. } => {
                let place = Place::of_span(&Text { name: plan.into(), content: text }, error.span());
                Self::invalid(error.message()).help(error.help()).at(place)
            }
            error if error.is_invalid() => Self::invalid(error),
            error => Self::failed(error),
        }
    }

    /// The failure with its line drawn and marked.
    pub fn drawn(&self) -> String {
        let mut diagnostic = MietteDiagnostic::new(&self.message);
        diagnostic.help.clone_from(&self.help);
        let report = match self.place.as_deref() {
            None => miette::Report::new(diagnostic),
            Some(place) => miette::Report::new(diagnostic.with_label(LabeledSpan::underline(place.mark())))
                .with_source_code(place.clone()),
        };
        let mut drawn = String::new();
        let handler = GraphicalReportHandler::new().with_wrap_lines(false);
        match handler.render_report(&mut drawn, report.as_ref()) {
            Ok(()) => drawn.trim_end().to_owned(),
            Err(fmt::Error) => self.to_string(),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl From<bactrian::Error> for Failure {
    fn from(error: bactrian::Error) -> Self {
        let is_draft = matches!(error, bactrian::Error::Plan { .. });
        let failure = Self::of_plan(error, "the planner's last draft");
        if !is_draft {
            return failure;
        }
        // The compiler's own help is written for the planner.
        Self { message: format!("the planner's plan does not compile: {}", failure.message), ..failure }.help(
            "Word the request another way, or use a stronger planner. If the tools have changed, start a new run.",
        )
    }
}

impl From<bactrian_mcp::Error> for Failure {
    fn from(error: bactrian_mcp::Error) -> Self {
        if error.is_invalid() { Self::invalid(error) } else { Self::failed(error) }
    }
}
