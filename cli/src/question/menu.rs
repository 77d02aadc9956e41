//! A line of choices, of which the user types one.

use bactrian_mcp::Terminal;

/// Each choice is typed as its word, or as that word's first letter.
pub struct Menu<T> {
    items: Vec<(&'static str, T)>,
    labels: Vec<&'static str>,
    /// The numbers from 1 to this are answers too.
    numbers: usize,
}

pub enum Typed<T> {
    Item(T),
    Number(usize),
}

impl<T> Default for Menu<T> {
    fn default() -> Self {
        Self { items: Vec::new(), labels: Vec::new(), numbers: 0 }
    }
}

impl<T: Copy> Menu<T> {
    /// `label` is shown, and has the first letter of `word` in brackets.
    pub fn with(mut self, word: &'static str, label: &'static str, item: T) -> Self {
        self.items.push((word, item));
        self.labels.push(label);
        self
    }

    pub fn with_if(self, is_offered: bool, word: &'static str, label: &'static str, item: T) -> Self {
        if is_offered { self.with(word, label, item) } else { self }
    }

    pub fn with_numbers(mut self, numbers: usize, label: &'static str) -> Self {
        self.labels.push(label);
        Self { numbers, ..self }
    }

    /// There is no default, so Enter alone decides nothing. Ctrl-C or the end of input gives `None`.
    pub async fn ask(&self, terminal: &impl Terminal, heading: String) -> Option<Typed<T>> {
        let (last, others) = self.labels.split_last()?;
        let line = format!("{} or {last}? ", others.join(", "));
        let mut prompt = heading + &line;
        loop {
            let typed = terminal.ask(&prompt).await?.trim().to_lowercase();
            let is_meant = |word: &str| word == typed || (typed.len() == 1 && word.starts_with(&typed));
            if let Some((_, item)) = self.items.iter().find(|(word, _)| is_meant(word)) {
                return Some(Typed::Item(*item));
            }
            if let Some(number) = typed.parse().ok().filter(|number| (1..=self.numbers).contains(number)) {
                return Some(Typed::Number(number));
            }
            prompt = format!("Type one of the letters in brackets.\n{line}");
        }
    }
}
