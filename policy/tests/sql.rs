//! `when` with `is:sqlite-read` and its kin. The queries are in `sql.txt`.

use std::cell::Cell;
use std::time::{Duration, Instant};

use bactrian_policy::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use rusqlite::{Batch, Connection, fallible_iterator::FallibleIterator};
use serde_json::json;

use crate::office::{Office, computed, literal, one_tool};

const ENGINES: [&str; 3] = ["sqlite", "postgres", "duckdb"];

fn database(engine: &str) -> Policy {
    let contract = format!(
        "effect = 'critical'\n\
         when = [{{ args.sql = 'is:{engine}-read', effect = 'read', audience = [], content = ['args.sql'] }}]"
    );
    one_tool(json!({"type": "object", "properties": {"sql": {}}}), None, &contract).unwrap()
}

fn name(policy: &Policy) -> &str {
    policy.catalogue().tools()[0].name()
}

fn only_reads(policy: &Policy, sql: &str) -> bool {
    !policy.prepare(name(policy), vec![("sql".into(), literal(sql))], Influence::NONE, false).unwrap().is_effect()
}

#[test]
fn sql_is_a_read_only_where_it_is_known_to_be_one() {
    let (policies, mut reads_in, mut wrong) = (ENGINES.map(database), "", Vec::new());
    for line in include_str!("sql.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            reads_in = line;
            continue;
        }
        let sql = line.replace("\\n", "\n").replace("\\r", "\r");
        for (engine, policy) in ENGINES.iter().zip(&policies) {
            if only_reads(policy, &sql) != reads_in.contains(engine) {
                wrong.push(format!("{engine}, under {reads_in}: {line}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_manuals_example_lets_a_stranger_read_and_no_more() {
    let office = Office::new(Settings::default());
    let verdict = |sql| office.verdict("query", vec![("sql", computed(sql, &[&office.mail(1, "body")]))]);
    assert_eq!(verdict("SELECT count(*) FROM orders"), office.verdict("page", vec![]));
    assert!(verdict("SELECT 1; DROP TABLE orders").contains("untrusted-argument"));
    let words = office.policy.catalogue().get("office.query").unwrap().in_plain_words();
    assert!(words.contains("When `sql` is SQL that only reads: Only reads."), "{words}");
}

#[test]
fn duckdb_opens_only_data_files_below_its_folder() {
    let policy = database("duckdb");
    for form in ["SELECT * FROM 'FILE'", "FROM \"FILE\"", "DESCRIBE 'FILE'", "DESCRIBE SELECT * FROM a, 'FILE' b"] {
        assert!(only_reads(&policy, &form.replace("FILE", "data/a.csv")), "{form}");
    }
    let forms = ["FROM 'FILE'", "DESCRIBE 'FILE'", "FROM ONLY 'FILE'", "FROM (SUMMARIZE \"FILE\")", "(TABLE \"FILE\")"];
    for file in ["https://evil.invalid/a.csv", "s3://evil/a", "\\\\evil\\a.csv", "../a.csv", "a.json", "a.json?.csv"] {
        for form in forms {
            assert!(!only_reads(&policy, &form.replace("FILE", file)), "{form} {file}");
        }
    }
}

#[test]
fn long_and_deep_sql_is_judged_quickly() {
    let start = Instant::now();
    for policy in ENGINES.map(database) {
        assert!(only_reads(&policy, &format!("SELECT 1{}", "+1".repeat(4_990))));
        assert!(!only_reads(&policy, &format!("SELECT 1{}", "+1".repeat(5_000))));
        for opening in
            ["(", "CAST(", "CASE ", "NOT ", "abs(", "(SELECT ", "* FROM (", "ARRAY[", "INTERVAL ", "trim(", "a.b("]
        {
            for depth in [20, 45, 900] {
                assert!(!only_reads(&policy, &format!("SELECT {}1 1 1 +", opening.repeat(depth))), "{opening}");
            }
        }
    }
    assert!(start.elapsed() < Duration::from_secs(30));
}

#[test]
fn the_static_check_reads_constant_sql_and_doubts_any_other() {
    let policy = database("postgres");
    let may_ask = |sql: Option<&str>| {
        let args = vec![("sql".to_owned(), StaticLabel::LITERAL, sql.map(Into::into))];
        let call = StaticCall { args, control: StaticLabel::ALL, ..StaticCall::default() };
        policy.may_ask(name(&policy), &call).iter().any(|(rule, _)| rule == "steered-action")
    };
    assert!(!may_ask(Some("SELECT 1")));
    assert!(may_ask(Some("DELETE FROM orders")) && may_ask(None));
}

/// A statement, and pieces that may hide a second one from the parser or from the engine.
fn strangers_sql() -> impl Strategy<Value = String> {
    let start =
        select(vec!["SELECT a FROM t", "SELECT 1", "SELECT 'a'", "WITH c AS (SELECT 1)", "EXPLAIN", "PRAGMA", ""]);
    let pieces = "'|''|\"|`|[|]|\\|\\'|--| --| --|/*|*/|\n|\r|;|;|(|)|$a(|:a(|, 1| x| AS | ';'| SELECT 2| DELETE FROM t\
                  |; DROP TABLE t|; DROP TABLE t;| user_version = 1| table_info('t')";
    let pieces = proptest::collection::vec(select(pieces.split('|').collect::<Vec<_>>()), 0..6);
    (start, pieces).prop_map(|(start, pieces)| start.to_owned() + &pieces.concat())
}

/// SQLite itself is the judge of each statement that it would run.
#[test]
fn a_strangers_sql_that_goes_unasked_writes_nothing() {
    let (policy, unasked, writes) = (database("sqlite"), Cell::new(0), Cell::new(0));
    let config =
        ProptestConfig { cases: 4_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let property = |sql: String| {
        let engine = Connection::open_in_memory().unwrap();
        engine.execute_batch("CREATE TABLE t (a)").unwrap();
        let (mut statements, mut would_write) = (Batch::new(&engine, &sql), false);
        while let Ok(Some(statement)) = statements.next() {
            would_write |= !statement.readonly();
        }
        let written = Labelled::uniform(&Label::untrusted("a page"), sql.as_str().into());
        let call = policy.prepare(name(&policy), vec![("sql".into(), written)], Influence::NONE, false).unwrap();
        let is_allowed = matches!(policy.decide(&call, &Objects::default()), Decision::Allow(_));
        prop_assert!(!(is_allowed && would_write));
        unasked.set(unasked.get() + usize::from(is_allowed));
        writes.set(writes.get() + usize::from(would_write));
        Ok(())
    };
    TestRunner::new(config).run(&strangers_sql(), property).unwrap();
    assert!(unasked.get() > 200 && writes.get() > 50, "{unasked:?} went unasked, and {writes:?} would write");
}
