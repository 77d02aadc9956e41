//! The text of a string. Plans count in characters, so it finds a character's place without reading all before it.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

/// The most bytes that fit in a value itself.
const INLINE: usize = 14;
/// What a longer text takes beside its bytes.
const HEADER: usize = 80;
/// A text that is not ASCII notes its count of characters after every so many bytes.
const BLOCK: usize = 128;
/// A shorter slice is always a copy.
const WORTH_SHARING: usize = 1024;

/// A string that is cheap to clone, to add to and to cut.
#[derive(Clone)]
pub struct Text(Form);

#[derive(Clone)]
enum Form {
    /// Every text of up to [`INLINE`] bytes, filled out with zeros.
    Short(u8, [u8; INLINE]),
    Long(Arc<Long>),
    Part(Arc<Part>),
}

#[derive(Clone)]
struct Long {
    text: String,
    /// `None` if it is ASCII.
    marks: Option<Box<Marks>>,
}

/// How many characters have begun by the end of each whole block.
#[derive(Clone, Default)]
struct Marks(Vec<usize>);

/// Most of another text, as `rest = rest[1000:]` leaves.
struct Part {
    whole: Arc<Long>,
    bytes: Range<usize>,
    /// The characters of `whole` that come before it.
    skipped: usize,
}

impl Text {
    /// The empty text.
    pub const EMPTY: Self = Self(Form::Short(0, [0; INLINE]));

    /// The whole text.
    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Form::Short(..) => str::from_utf8(self.as_bytes()).unwrap_or_default(),
            Form::Long(long) => &long.text,
            Form::Part(part) => part.whole.text.get(part.bytes.clone()).unwrap_or_default(),
        }
    }

    /// Its UTF-8.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Form::Short(length, bytes) => bytes.get(..usize::from(*length)).unwrap_or_default(),
            Form::Long(long) => long.text.as_bytes(),
            Form::Part(part) => part.whole.text.as_bytes().get(part.bytes.clone()).unwrap_or_default(),
        }
    }

    /// Its length in bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.as_bytes().len()
    }

    /// Whether it has no characters.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory that it takes outside its value.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        match &self.0 {
            Form::Short(..) => 0,
            Form::Long(long) => HEADER + long.text.len(),
            Form::Part(part) => HEADER + part.bytes.len(),
        }
    }

    /// Whether it was cut from another text with no copy.
    pub(crate) fn is_part(&self) -> bool {
        matches!(self.0, Form::Part(_))
    }

    /// Whether adding to it must copy it first.
    pub(crate) fn is_shared(&self) -> bool {
        self.is_part() || matches!(&self.0, Form::Long(long) if Arc::strong_count(long) > 1)
    }

    /// Whether both are clones of one text that has memory of its own.
    pub(crate) fn is(&self, other: &Self) -> bool {
        matches!((&self.0, &other.0), (Form::Long(ours), Form::Long(theirs)) if Arc::ptr_eq(ours, theirs))
    }

    pub(crate) fn char_count(&self) -> usize {
        self.position(self.len())
    }

    /// How many characters come before this byte.
    pub(crate) fn position(&self, offset: usize) -> usize {
        match &self.0 {
            Form::Short(..) => count_chars(self.as_bytes().get(..offset).unwrap_or_default()),
            Form::Long(long) => long.position(offset),
            Form::Part(part) => part.whole.position(part.bytes.start + offset) - part.skipped,
        }
    }

    /// The byte at which this character starts, or else the end.
    pub(crate) fn offset(&self, position: usize) -> usize {
        match &self.0 {
            Form::Short(..) => find_char(self.as_bytes(), position),
            Form::Long(long) => long.offset(position),
            Form::Part(part) => {
                part.whole.offset(part.skipped.saturating_add(position)).min(part.bytes.end) - part.bytes.start
            }
        }
    }

    /// The characters at these positions.
    pub(crate) fn between(&self, positions: Range<usize>) -> &str {
        self.get(self.offset(positions.start)..self.offset(positions.end)).unwrap_or_default()
    }

    /// The same as a text. It keeps another's memory alive only if it covers three quarters of that.
    pub(crate) fn slice(&self, positions: Range<usize>) -> Self {
        let (start, end) = (self.offset(positions.start), self.offset(positions.end));
        let (whole, shift) = match &self.0 {
            Form::Short(..) => return self.between(positions).into(),
            Form::Long(whole) => (whole, 0),
            Form::Part(part) => (&part.whole, part.bytes.start),
        };
        let bytes = shift + start..shift + end;
        if bytes.len() < WORTH_SHARING.max(whole.text.len() / 4 * 3) {
            return self.get(start..end).unwrap_or_default().into();
        }
        Self(Form::Part(Arc::new(Part { whole: whole.clone(), skipped: whole.position(bytes.start), bytes })))
    }

    /// Adds to its end, in place unless it has a clone.
    pub(crate) fn push_str(&mut self, more: &str) {
        let Form::Long(long) = &mut self.0 else {
            *self = [self.as_str(), more].concat().into();
            return;
        };
        let long = Arc::make_mut(long);
        let old = long.text.len();
        if long.text.capacity() - old < more.len() {
            // Doubling could leave half of the memory unused.
            long.text.reserve_exact(more.len().max(old / 2));
        }
        long.text.push_str(more);
        long.mark(old);
    }

    #[inline]
    fn short(text: &str) -> Option<Self> {
        let mut bytes = [0; INLINE];
        bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        Some(Self(Form::Short(text.len() as u8, bytes)))
    }

    fn long(mut text: String) -> Self {
        text.shrink_to_fit();
        let mut long = Long { text, marks: None };
        long.mark(0);
        Self(Form::Long(Arc::new(long)))
    }
}

impl Long {
    /// Brings the marks up to date with the bytes from `new` on.
    fn mark(&mut self, new: usize) {
        let bytes = self.text.as_bytes();
        if self.marks.is_none() && bytes.get(new..).is_none_or(<[u8]>::is_ascii) {
            return;
        }
        let Marks(marks) = &mut **self.marks.get_or_insert_default();
        for block in bytes.as_chunks::<BLOCK>().0.iter().skip(marks.len()) {
            marks.push(marks.last().unwrap_or(&0) + count_chars(block));
        }
    }

    fn position(&self, offset: usize) -> usize {
        let Some(marks) = &self.marks else { return offset };
        let blocks = offset / BLOCK;
        marks.in_first(blocks) + count_chars(self.text.as_bytes().get(blocks * BLOCK..offset).unwrap_or_default())
    }

    fn offset(&self, position: usize) -> usize {
        let Some(marks) = &self.marks else { return position.min(self.text.len()) };
        let blocks = marks.0.partition_point(|&count| count <= position);
        let rest = self.text.as_bytes().get(blocks * BLOCK..).unwrap_or_default();
        blocks * BLOCK + find_char(rest, position - marks.in_first(blocks))
    }
}

impl Marks {
    fn in_first(&self, blocks: usize) -> usize {
        blocks.checked_sub(1).and_then(|last| self.0.get(last)).copied().unwrap_or(0)
    }
}

fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

fn count_chars(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| starts_char(byte)).count()
}

fn find_char(bytes: &[u8], position: usize) -> usize {
    let mut starts = bytes.iter().enumerate().filter(|&(_, &byte)| starts_char(byte));
    starts.nth(position).map_or(bytes.len(), |(offset, _)| offset)
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl From<&str> for Text {
    #[inline]
    fn from(text: &str) -> Self {
        Self::short(text).unwrap_or_else(|| Self::long(text.into()))
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::short(&text).unwrap_or_else(|| Self::long(text))
    }
}

impl From<&String> for Text {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<Cow<'_, str>> for Text {
    fn from(text: Cow<'_, str>) -> Self {
        Self::short(&text).unwrap_or_else(|| Self::long(text.into_owned()))
    }
}

impl From<char> for Text {
    fn from(character: char) -> Self {
        Self::from(&*character.encode_utf8(&mut [0; 4]))
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Form::Short(length, bytes), Form::Short(other_length, others)) => {
                length == other_length && bytes == others
            }
            _ => self.is(other) || self.as_bytes() == other.as_bytes(),
        }
    }
}

impl Eq for Text {}

impl Ord for Text {
    /// UTF-8 sorts as its code points do.
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl PartialOrd for Text {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Text {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::Text;

    fn check(text: &Text, plain: &str) {
        assert_eq!((text.as_str(), text.char_count()), (plain, plain.chars().count()));
        assert!(*text == Text::from(plain));
        for (position, (offset, _)) in plain.char_indices().enumerate() {
            assert_eq!((text.offset(position), text.position(offset)), (offset, position));
        }
        assert_eq!((text.offset(text.char_count()), text.offset(usize::MAX)), (plain.len(), plain.len()));
    }

    #[test]
    fn characters_are_found_as_a_text_grows() {
        let (mut text, mut plain) = (Text::EMPTY, String::new());
        let pieces = ["abc"; 50].into_iter().chain(["é", "日本", "x", "🐫"].into_iter().cycle().take(200));
        for piece in pieces {
            let (old, length) = (text.clone(), plain.len());
            text.push_str(piece);
            plain.push_str(piece);
            check(&text, &plain);
            assert_eq!(old.len(), length);
        }
    }

    #[test]
    fn a_slice_shares_only_a_text_that_it_mostly_covers() {
        let plain = "añ日🐫".repeat(500);
        let (mut text, mut chars, mut copied) = (Text::from(&plain), Vec::from_iter(plain.chars()), 0);
        while chars.len() > 40 {
            text = text.slice(33..chars.len() - 2);
            chars = chars.iter().take(chars.len() - 2).skip(33).copied().collect();
            check(&text, &String::from_iter(&chars));
            copied += usize::from(!text.is_part() && text.len() > 1024);
        }
        assert_eq!(copied, 5);
    }
}
