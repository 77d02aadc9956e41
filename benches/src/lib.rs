//! What the benchmarks' programs share.

mod invoices;

pub use invoices::Invoices;

/// Any failure ends a benchmark.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A figure of this process's memory, as Linux gives it: `VmRSS` is what is resident, and `VmHWM` the peak of that.
pub fn status_bytes(field: &str) -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)).ok_or("the system gives no such figure")?;
    Ok(line.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u64>()? * 1024)
}
