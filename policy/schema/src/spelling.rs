//! "Did you mean …?"

/// Only this many characters of a name are compared, since the work is quadratic in that.
const LONGEST: usize = 128;

/// How many slips of the keyboard lie between two names. A capital letter is none, and a swap of neighbours is one.
pub fn distance(a: &str, b: &str) -> usize {
    let start = |name: &str| name.chars().take(LONGEST).collect::<String>().to_lowercase();
    strsim::osa_distance(&start(a), &start(b))
}

/// The known name that is nearest to `name`. Of several, it is the first in the alphabet.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    known.into_iter().min_by_key(|known| (distance(name, known), *known))
}
