//! Counting tokens: those of a result, and those that spotlighting adds.

use std::io;

use bactrian_engine::Query;
use bactrian_model::exceeds_tokens;
use bactrian_policy::Output;
use bactrian_quarantine::Spotlight;
use tokio::task::spawn_blocking;

pub(crate) fn extra_tokens(spotlight: Spotlight, query: &Query) -> u64 {
    let (data, others) = match query {
        Query::Extract { data, .. } => (Some(data), vec![]),
        Query::Choose { data, options, .. } => (data.as_ref(), options.iter().collect()),
        Query::Explore(so_far) => {
            (so_far.data.as_ref(), so_far.outcomes.values().map(|(Ok(it) | Err(it))| it).collect())
        }
    };
    data.map(AsRef::as_ref).into_iter().chain(others).map(|text: &String| spotlight.extra_tokens(text)).sum()
}

/// A result whose tokens cannot be counted is too long.
pub(crate) async fn is_too_long(output: &Output, limit: u64) -> bool {
    // No token is shorter than a byte, so most results need no count.
    let text = match output {
        Output::Json(value) if serde_json::to_writer(Allowance(limit), value).is_err() => value.to_string(),
        Output::Text(text) if text.len() as u64 > limit => text.clone(),
        Output::Blocks(blocks) if blocks.iter().map(|block| block.len() as u64 + 1).sum::<u64>() > limit => {
            blocks.join("\n")
        }
        _ => return false,
    };
    spawn_blocking(move || exceeds_tokens(&text, limit)).await.unwrap_or(true)
}

/// Takes this many bytes, and keeps none.
struct Allowance(u64);

impl io::Write for Allowance {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
