//! An error as a person sees it, with its line drawn and marked.

use bactrian_config::{Error, Location};
use miette::{
    GraphicalReportHandler, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents,
};

pub fn draw(error: &Error) -> String {
    let mut diagnostic = MietteDiagnostic::new(&error.message);
    diagnostic.help.clone_from(&error.help);
    let report = match error.location.as_deref() {
        None => miette::Report::new(diagnostic),
        Some(location) => miette::Report::new(diagnostic.with_label(LabeledSpan::underline(location.mark.clone())))
            .with_source_code(Excerpt(location.clone())),
    };
    let mut drawn = String::new();
    match GraphicalReportHandler::new().with_wrap_lines(false).render_report(&mut drawn, report.as_ref()) {
        Ok(()) => drawn.trim_end().to_owned(),
        Err(_) => error.to_string(),
    }
}

struct Excerpt(Location);

impl SourceCode for Excerpt {
    fn read_span(&self, _: &SourceSpan, _: usize, _: usize) -> Result<Box<dyn SpanContents<'_> + '_>, MietteError> {
        let Location { file, line, column, shown, .. } = &self.0;
        let whole = (0..shown.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(file.clone(), shown.as_bytes(), whole, *line, *column, 1)))
    }
}
