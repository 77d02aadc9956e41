//! Who wrote a value, who affected it, and who may read it.

use std::sync::Arc;

mod stored;

use serde::{Deserialize, Serialize};

use self::stored::Stored;
use crate::text_source::TextSource;
use crate::{Circle, DataOrigin, Identity, Influence, Parties, Readers, ResultItem};

/// The authors, influencers and readers of a value. Trusted parties are left out, since no rule asks about them.
///
/// It is two pointers and a number, so that cloning it, dropping its authors and most joins allocate nothing.
///
/// It has no default, which would have to be some label, and so could pass a stranger's text off as the user's. Code
/// that has no label at hand must say which one it means:
///
/// ```
/// let _ = None::<bactrian_label::Label>.unwrap_or(bactrian_label::Label::LITERAL);
/// ```
///
/// ```compile_fail,E0277
/// let _ = None::<bactrian_label::Label>.unwrap_or_default();
/// ```
#[derive(Clone, Eq, Serialize, Deserialize)]
#[serde(from = "Option<Stored>", into = "Option<Stored>")]
pub struct Label {
    /// Each is an influencer too.
    authors: Option<Parties>,
    influence: Influence,
    /// It means nothing outside this process, so it is neither stored nor compared.
    source: TextSource,
}

impl Label {
    /// The label of a literal in a plan: written by the user, for anyone. It is the most trusted label, and joining
    /// it changes nothing.
    pub const LITERAL: Self = Self { authors: None, influence: Influence::NONE, source: TextSource::NONE };

    /// The label of text that anyone could have written and only the user may read. `origin` says where it is from.
    pub fn untrusted(origin: &str) -> Self {
        Self::private_to_user(Identity::Unknown, &DataOrigin::from(origin))
    }

    /// The label of text by one untrusted author, which only the user may read.
    pub fn private_to_user(author: Identity, origin: &DataOrigin) -> Self {
        let authors = Parties::new([(author, origin.clone())], false);
        Self::new(authors.clone(), authors, Some(Readers(Circle::default(), origin.clone())))
    }

    /// The label of public text by these untrusted authors.
    pub fn written_by(authors: impl IntoIterator<Item = Identity>, origin: &DataOrigin) -> Self {
        let authors = Parties::new(authors.into_iter().map(|who| (who, origin.clone())), false);
        Self::new(authors.clone(), authors, None)
    }

    /// The label of trusted text that only the user and these parties may read.
    pub fn read_by(circle: Circle, origin: &DataOrigin) -> Self {
        Self::new(None, None, Some(Readers(circle, origin.clone())))
    }

    fn new(authors: Option<Parties>, influencers: Option<Parties>, readers: Option<Readers>) -> Self {
        Self { authors, influence: Influence::new(influencers, readers), source: TextSource::NONE }.mixed()
    }

    /// Unites the authors and the influencers, and intersects the readers.
    #[must_use]
    #[inline]
    pub fn join(&self, other: &Self) -> Self {
        let mut joined = self.clone();
        joined.absorb(other);
        joined
    }

    /// Joins in place.
    #[inline]
    pub fn absorb(&mut self, other: &Self) {
        if other.is_plain() {
            return;
        }
        self.source = if self.is_plain() { other.source } else { self.source.join(other.source) };
        self.influence.absorb(other);
        if let Some(theirs) = &other.authors {
            match &mut self.authors {
                Some(ours) => ours.absorb(theirs),
                None => self.authors = Some(theirs.clone()),
            }
        }
    }

    /// The value was picked whole by something, which adds its influence and no authors. In `contacts[page.n]`, the
    /// page's author chose an address but did not write it.
    #[inline]
    pub fn pick(&mut self, by: &impl AsRef<Influence>) {
        if !by.as_ref().is_none() {
            self.influence.absorb(by);
            self.source = self.source.part();
        }
    }

    /// The label of a value computed from this one: every influencer becomes an author. Otherwise a stranger could
    /// spell an address by picking trusted letters, as in `"".join(alphabet[n] for n in page.numbers)`.
    #[must_use]
    #[inline]
    pub fn computed(&self) -> Self {
        let authors = self.influencers().map(|influencers| influencers.as_authors(self.authors()));
        let label = Self { authors, influence: self.influence.clone(), source: self.source.part() };
        // What is made of influence alone, as `len(mails)` is, is data too.
        if self.source.text() == TextSource::NONE { label.mixed() } else { label }
    }

    /// Its influencers alone, for anyone to read.
    #[must_use]
    pub fn steering(&self) -> Self {
        Self::new(None, self.influencers().cloned(), None)
    }

    /// The same label, with `origin` as the place where all of it came from.
    #[must_use]
    pub fn found_in(&self, origin: &DataOrigin) -> Self {
        let moved = |parties: &Parties| {
            Parties::new(parties.named().map(|(who, _)| (who.clone(), origin.clone())), parties.has_others())
        };
        let readers = self.readers().map(|readers| Readers(readers.0.clone(), origin.clone()));
        Self::new(self.authors().and_then(moved), self.influencers().and_then(moved), readers)
    }

    /// Whether this is [`LITERAL`](Self::LITERAL).
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.influence.is_none()
    }

    /// Whether it is that of a literal that was picked, and so says no more than its influence.
    pub fn is_only_influence(&self) -> bool {
        self.authors.is_none() && self.source == TextSource::NONE
    }

    /// Whether someone untrusted could have written these bytes.
    pub fn has_untrusted_author(&self) -> bool {
        self.authors().is_some()
    }

    /// Whether someone untrusted could have affected which value this is.
    pub fn has_untrusted_influencer(&self) -> bool {
        self.influencers().is_some()
    }

    /// Whether anyone may read it.
    #[inline]
    pub fn is_public(&self) -> bool {
        self.readers().is_none()
    }

    /// The untrusted parties who could have written it.
    #[inline]
    pub fn authors(&self) -> Option<&Parties> {
        self.authors.as_ref()
    }

    /// The untrusted parties who could have affected it, its authors included.
    #[inline]
    pub fn influencers(&self) -> Option<&Parties> {
        self.influence.influencers()
    }

    /// Who may read it besides the user. `None` is anyone.
    #[inline]
    pub fn readers(&self) -> Option<&Readers> {
        self.influence.readers()
    }

    /// The label of one whole text, just as it was read. Until this is said of data, it counts as mixed.
    #[must_use]
    pub fn of_one_text(mut self) -> Self {
        self.note_one_text();
        self
    }

    /// The label of what the quarantine wrote or chose. It can move any part of a text into a link.
    #[must_use]
    #[inline]
    pub fn mixed(mut self) -> Self {
        if !self.is_plain() {
            self.source = self.source.part().with_text(TextSource::MIXED);
        }
        self
    }

    /// Whether a stranger's text and private data may have come together in the value.
    pub fn mixes_untrusted_and_private(&self) -> bool {
        self.has_untrusted_author() && !self.is_public() && self.source.text() == TextSource::MIXED
    }

    /// Notes that this part of a result may be a stranger's words that a call gave to the tool, whoever is its author.
    pub fn note_echo(&mut self) {
        self.source = self.source.echo();
    }

    /// Whether the value holds such a part. `explore` never counts it as picked.
    pub fn may_be_echo(&self) -> bool {
        self.source.is_echo()
    }

    /// The label of the whole text of a file that the user named. That holds until the value is computed, picked or
    /// joined, since a stranger may then have had a say in which part of the file it is.
    #[must_use]
    pub fn of_named_file(mut self) -> Self {
        if !self.is_plain() {
            self.source = self.source.whole();
        }
        self
    }

    /// Whether the value is [a named file, whole](Self::of_named_file).
    pub fn is_named_file(&self) -> bool {
        self.source.is_whole()
    }

    /// The same label, all of which comes from `item`.
    #[must_use]
    pub fn of_item(&self, item: &Arc<ResultItem>) -> Self {
        Self { authors: self.authors.clone(), influence: self.influence.of_item(item), source: self.source }
    }

    /// A public text stays mixed. It can only turn private if other data has a say, as in `url + ("a" if rich else "b")`.
    pub(crate) fn note_one_text(&mut self) {
        if !self.is_public() {
            self.source = self.source.with_text(TextSource::fresh(1));
        }
    }
}

/// The labels of some texts that were read together, each [a text of its own](Label::of_one_text), in the room of one.
#[derive(Clone)]
pub struct Texts(Label);

impl Texts {
    /// Those of `count` texts that have this label.
    pub fn new(label: &Label, count: usize) -> Self {
        let source = if label.is_public() { label.source } else { label.source.with_text(TextSource::fresh(count)) };
        Self(Label { source, ..label.clone() })
    }

    /// The label of one of them. `n` is below their count.
    #[inline]
    pub fn nth(&self, n: usize) -> Label {
        let source = if self.0.is_public() { self.0.source } else { self.0.source.nth(n) };
        Label { source, ..self.0.clone() }
    }

    /// What decided that each is there.
    pub fn presence(&self) -> Influence {
        Influence::of(&self.0)
    }
}

impl Influence {
    /// The label of a value that is computed from this alone.
    #[inline]
    pub fn computed(&self) -> Label {
        Label::from(self.clone()).computed()
    }
}

impl From<Influence> for Label {
    /// The label of a literal that this influence picked.
    #[inline]
    fn from(influence: Influence) -> Self {
        Self { authors: None, influence, source: TextSource::NONE }
    }
}

impl AsRef<Influence> for Label {
    #[inline]
    fn as_ref(&self) -> &Influence {
        &self.influence
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.authors == other.authors && self.influence == other.influence
    }
}
