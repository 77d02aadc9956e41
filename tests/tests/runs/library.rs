//! Runs each expression of `cases/library.txt` and `cases/modules.txt` as a plan.

use bactrian::Limits;

use crate::desk::Desk;

const IMPORTS: &str = "\
import base64, binascii, calendar, csv, difflib, email.header, email.utils, fnmatch, hashlib, hmac, html, io
import ipaddress, os.path, pprint, re, shlex, statistics, string, textwrap, unicodedata, urllib.parse, zlib
from datetime import time, timezone
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath
from zoneinfo import ZoneInfo";
const HANDLER: &str = "except Exception as error:\n    print('raises', type(error).__name__)";

#[tokio::test(start_paused = true)]
async fn the_library_gives_what_cpython_gives() {
    let mut limits = Limits::default();
    (limits.value_bytes, limits.value_depth) = (1 << 20, 64);
    let agent = Desk::default().builder().limits(limits).build().unwrap();
    let (cases, mut faults) = (
        [include_str!("cases/library.txt"), include_str!("cases/modules.txt")].concat().replace("\n  =>", " =>"),
        Vec::new(),
    );
    for case in cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (expression, expected) = case.split_once(" => ").unwrap();
        let plan = agent.load(&format!("{IMPORTS}\ntry:\n    print(repr(({expression})))\n{HANDLER}"));
        let plan = match (plan, expected.strip_prefix("stops ")) {
            (Ok(plan), _) => plan,
            // What a literal is sure to stop at is refused before the run.
            (Err(error), Some(part)) if error.to_string().contains(part) => continue,
            (Err(error), _) => panic!("{case}\n{error}"),
        };
        let outcome = agent.execute(&plan).await.unwrap();
        let is_right = match (expected.strip_prefix("stops "), outcome.error()) {
            (Some(part), Some(error)) => error.contains(part),
            (_, error) => error.is_none() && outcome.answer().exact() == expected,
        };
        if !is_right {
            faults.push(format!("{case}\n  but {outcome}"));
        }
    }
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
