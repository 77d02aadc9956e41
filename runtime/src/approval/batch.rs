//! The questions of one pause, as a table that fits on a screen.

use std::collections::BTreeSet;
use std::path::Path;

use bactrian_policy::visible;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::{Approval, sentence};
use crate::Decision;

/// How many kinds of call and how many rows a screen shows.
const MOST_GROUPS: usize = 3;
const MOST_ROWS: usize = 9;
/// The characters of a value that a row shows. A sensitive one says what the call acts on, so it gets more.
const CONTENT_WIDTH: usize = 40;
const SENSITIVE_WIDTH: usize = 200;
/// A longer value is not allowed to push the next column of the other rows aside.
const ALIGNED_WIDTH: usize = 48;

/// Several questions, grouped by their tool, their rules and the grant that they offer.
///
/// Its texts escape hidden characters and leave links live, so show them only where text stays text.
pub struct Batch<'a> {
    groups: Vec<Group<'a>>,
    has_ids: bool,
}

/// The questions of a [`Batch`] that make one table.
#[non_exhaustive]
pub struct BatchGroup<'a> {
    /// One sentence: what the calls will do, and why they ask.
    pub summary: String,
    /// A folder that holds every path, which a row may leave out. It is *not* inert.
    pub folder: Option<&'a str>,
    /// The questions, in the order of the pause.
    pub approvals: Vec<&'a Approval>,
}

/// Each question with its number in the pause, from 1.
struct Group<'a>(Vec<(usize, &'a Approval)>);

impl<'a> Batch<'a> {
    /// Groups the questions of a pause. Each row starts with its question's number, from 1.
    pub fn new(approvals: &'a [Approval]) -> Self {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for (number, approval) in (1..).zip(approvals) {
            let effect = approval.0.about.as_ref().and_then(|about| about.effect);
            let kind = (approval.tool(), approval.rules(), effect, approval.grant().map(ToString::to_string));
            groups.entry(kind).or_default().push((number, approval));
        }
        Self { groups: groups.into_values().map(Group).collect(), has_ids: false }
    }

    /// Starts each row with its question's id instead.
    #[must_use]
    pub fn with_ids(self) -> Self {
        Self { has_ids: true, ..self }
    }

    /// The first rows of the first groups, with a count of the rest.
    pub fn screen(&self) -> String {
        let shown = self.groups.iter().take(MOST_GROUPS);
        let mut parts: Vec<_> = shown.map(|group| group.draw(self.rows_each(), self.has_ids)).collect();
        let rest: usize = self.groups.iter().skip(MOST_GROUPS).map(|group| group.0.len()).sum();
        if rest > 0 {
            parts.push(format!("… and {rest} more, of other kinds."));
        }
        parts.join("\n\n")
    }

    /// One row for each call.
    pub fn table(&self) -> String {
        let parts: Vec<_> = self.groups.iter().map(|group| group.draw(usize::MAX, self.has_ids)).collect();
        parts.join("\n\n")
    }

    /// Whether the [screen](Self::screen) says what each call acts on: in its row, or by the scopes of its group's
    /// grant. If not, show more before you take "approve all" for an answer.
    pub fn fits_screen(&self) -> bool {
        let fits =
            |group: &Group<'_>| group.offer().is_some() || (group.0.len() <= self.rows_each() && group.is_whole());
        self.groups.len() <= MOST_GROUPS && self.groups.iter().all(fits)
    }

    /// Whether the [table](Self::table) cuts no sensitive argument short.
    pub fn fits_table(&self) -> bool {
        self.groups.iter().all(Group::is_whole)
    }

    /// The answers that give each grant on the [screen](Self::screen).
    pub fn grants(&self) -> Vec<Decision> {
        let offers = self.groups.iter().take(MOST_GROUPS).filter_map(Group::offer);
        offers.map(|approval| Decision::grant(approval.id())).collect()
    }

    /// Every group, for a program that draws the tables itself.
    pub fn groups(&self) -> impl Iterator<Item = BatchGroup<'_>> {
        self.groups.iter().map(|group| {
            let questions: Vec<_> = group.approvals().map(|approval| &approval.0).collect();
            let summary = visible(&sentence::of(&questions)).into();
            BatchGroup { summary, folder: group.folder(), approvals: group.approvals().collect() }
        })
    }

    fn rows_each(&self) -> usize {
        MOST_ROWS / self.groups.len().clamp(1, MOST_GROUPS)
    }
}

impl Group<'_> {
    fn approvals(&self) -> impl Iterator<Item = &Approval> {
        self.0.iter().map(|(_, approval)| *approval)
    }

    /// The first question, if it offers a grant.
    fn offer(&self) -> Option<&Approval> {
        self.approvals().next().filter(|first| first.grant().is_some())
    }

    fn is_whole(&self) -> bool {
        self.approvals().all(|approval| {
            let mut sensitive = approval.args().iter().filter(|(name, _)| !approval.is_content(name));
            sensitive.all(|(_, value)| value.to_string().chars().count() <= SENSITIVE_WIDTH)
        })
    }

    fn draw(&self, most_rows: usize, has_ids: bool) -> String {
        let questions: Vec<_> = self.approvals().map(|approval| &approval.0).collect();
        let mut lines = vec![format!("{} [{}]", sentence::of(&questions), self.rules())];
        let folder = self.folder();
        if let Some(folder) = folder {
            lines.push(format!("  In {}:", Json::from(folder)));
        }
        let names: IndexSet<_> = self.approvals().flat_map(|approval| approval.args().keys()).collect();
        let heading = names.iter().map(|name| name.escape_debug().to_string());
        let mut rows = vec![Vec::from_iter([String::new()].into_iter().chain(heading))];
        for (number, approval) in self.0.iter().take(most_rows) {
            let label = if has_ids { approval.id().to_owned() } else { number.to_string() };
            rows.push([label].into_iter().chain(names.iter().map(|name| cell(approval, name, folder))).collect());
        }
        lines.extend(aligned(&rows));
        if self.0.len() > most_rows {
            lines.push(format!("  … and {} more", self.0.len() - most_rows));
        }
        lines.extend(self.offer().and_then(Approval::grant_line));
        visible(&lines.join("\n")).into()
    }

    fn rules(&self) -> String {
        self.approvals().next().map(|first| first.rules().join(", ")).unwrap_or_default()
    }

    /// The folder that holds every path, which the rows then leave out. There is none if any other text could pass for
    /// a path in it.
    fn folder(&self) -> Option<&str> {
        let mut paths = BTreeSet::new();
        for approval in self.approvals() {
            if !approval.0.about.as_ref()?.has_paths {
                return None;
            }
            let sensitive = approval.args().iter().filter(|(name, _)| !approval.is_content(name));
            paths.extend(sensitive.filter_map(|(_, value)| value.as_str()).map(Path::new));
        }
        let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder) && path != folder);
        let folder = paths.first()?.ancestors().find(holds_all)?;
        folder.to_str().filter(|_| folder.is_absolute() && folder.parent().is_some())
    }
}

/// A value as JSON, so that it is one line and its end shows.
fn cell(approval: &Approval, name: &str, folder: Option<&str>) -> String {
    let Some(value) = approval.args().get(name) else { return "-".into() };
    if approval.is_content(name) {
        let lines = approval.diff_of(name).unwrap_or_default();
        let count = |mark| lines.iter().filter(|line| line.starts_with(mark)).count();
        if !lines.is_empty() {
            return format!("(lines: +{} -{})", count('+'), count('-'));
        }
        return sentence::cut(&value.to_string(), CONTENT_WIDTH);
    }
    let inside = value.as_str().zip(folder).and_then(|(path, folder)| path.strip_prefix(folder)?.strip_prefix('/'));
    sentence::cut(&inside.map_or_else(|| value.to_string(), |path| Json::from(path).to_string()), SENSITIVE_WIDTH)
}

fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let mut widths = Vec::new();
    for row in rows {
        widths.resize(row.len(), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().min(ALIGNED_WIDTH).max(*width);
        }
    }
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}"));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
