//! Why a command stopped, and the line of the user's file that is at fault.

use std::fmt::{self, Display};
use std::ops::Range;

use bactrian::visible;
use miette::{GraphicalReportHandler, LabeledSpan, MietteDiagnostic, NamedSource};

use crate::file::Text;
use crate::report::Exit;

/// How many characters of each part of a line are shown.
const WIDTH: usize = 120;

/// All its text is safe on a terminal. It displays as plain lines.
pub struct Failure {
    pub exit: Exit,
    message: String,
    help: Option<String>,
    place: Option<Box<Place>>,
}

/// One line of a file, in three parts.
pub struct Place {
    file: String,
    line: usize,
    before: String,
    fault: String,
    after: String,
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
            Some(Place { file, line, before, fault, after }) => {
                // The empty lines give the excerpt its number.
                let before = "\n".repeat(line - 1) + before;
                let mark = LabeledSpan::underline(before.len()..before.len() + fault.len());
                let source = NamedSource::new(file, format!("{before}{fault}{after} "));
                miette::Report::new(diagnostic.with_label(mark)).with_source_code(source)
            }
        };
        let mut drawn = String::new();
        let handler = GraphicalReportHandler::new().with_context_lines(0).with_wrap_lines(false);
        match handler.render_report(&mut drawn, report.as_ref()) {
            Ok(()) => drawn.trim_end().to_owned(),
            Err(fmt::Error) => self.to_string(),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{}:{}: ", place.file, place.line))?;
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl From<bactrian::Error> for Failure {
    fn from(error: bactrian::Error) -> Self {
        Self::of_plan(error, "the planner's last draft")
    }
}

impl From<bactrian_mcp::Error> for Failure {
    fn from(error: bactrian_mcp::Error) -> Self {
        if error.is_invalid() { Self::invalid(error) } else { Self::failed(error) }
    }
}

impl Place {
    /// The line on which these bytes start.
    pub fn of_span(text: &Text, span: Range<usize>) -> Option<Self> {
        const ENDS: [char; 2] = ['\r', '\n'];
        let (head, tail) = text.content.split_at_checked(span.start)?;
        let rest = tail.split(ENDS).next()?;
        let (fault, after) = rest.split_at(rest.floor_char_boundary(span.len()));
        let before = head.rsplit(ENDS).next()?;
        let start = before.char_indices().nth_back(WIDTH - 1).map_or(0, |(start, _)| start);
        let shown = |part: &str| visible(&part.chars().take(WIDTH).collect::<String>()).into();
        Some(Self {
            file: visible(&text.name).into(),
            line: 1 + head.matches(ENDS).count() - head.matches("\r\n").count(),
            before: shown(before.get(start..)?),
            fault: shown(fault),
            after: shown(after),
        })
    }

    /// A whole line, counted from 1.
    pub fn of_line(text: &Text, line: usize) -> Option<Self> {
        let start = text.content.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        Self::of_span(text, start..text.content.len())
    }

    /// Hides what stands to the right of `=`, which in a config may be a key, and would end up in someone's log.
    pub fn without_values(self) -> Self {
        let Self { before, fault, after, .. } = &self;
        let hidden = |value: &str| if value.trim().is_empty() { value.to_owned() } else { "…".to_owned() };
        let mut is_value = false;
        let [before, fault, after] = [before, fault, after].map(|part| match part.split_once('=') {
            _ if is_value => hidden(part),
            Some((key, value)) => {
                is_value = true;
                format!("{key}= {}", hidden(value.trim()))
            }
            None => part.clone(),
        });
        Self { before, fault, after, ..self }
    }
}
