//! Counting tokens: those of a result, and those that spotlighting adds.

use std::io;

use bactrian_engine::Query;
use bactrian_model::{Media, exceeds_tokens};
use bactrian_policy::Output;
use bactrian_quarantine::Spotlight;
use serde_json::Value as Json;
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
        _ if limit == u64::MAX => return false,
        Output::Json(value) if serde_json::to_writer(Allowance(limit), value).is_err() => value.to_string(),
        Output::Packed(value) if serde_json::to_writer(Allowance(limit), value).is_err() => {
            serde_json::to_string(value).unwrap_or_default()
        }
        Output::Text(text) if text.len() as u64 > limit => text.clone(),
        Output::Blocks(blocks) if output.bytes() as u64 > limit => blocks.join("\n"),
        _ => return false,
    };
    spawn_blocking(move || is_over(text, limit)).await.unwrap_or(true)
}

/// A model gets a file as a file, so its Base64 is not counted as text.
fn is_over(mut text: String, limit: u64) -> bool {
    let mut files = 0;
    if let Ok(mut value) = serde_json::from_str(&text) {
        take_files(&mut value, &mut files);
        if files > 0 {
            text = value.to_string();
        }
    }
    let text = Media::replace_in(&text, |_| {
        files += 1;
        String::new()
    });
    limit.checked_sub(files * Media::TOKENS).is_none_or(|left| exceeds_tokens(&text, left))
}

fn take_files(value: &mut Json, count: &mut u64) {
    match value {
        Json::String(text) if Media::new(text).is_some() => {
            text.clear();
            *count += 1;
        }
        Json::Array(items) => items.iter_mut().for_each(|item| take_files(item, count)),
        Json::Object(fields) => fields.values_mut().for_each(|field| take_files(field, count)),
        _ => {}
    }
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
