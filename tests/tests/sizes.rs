//! How the evaluator's work and memory grow. It counts steps and allocated bytes, and never times anything.
//!
//! This is a program of its own because it counts all that its process allocates.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a test")]

use std::alloc::System;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use bactrian_engine::{Bounds, EngineReply, EngineRequest, Machine, Stop};
use bactrian_json::Packed;
use bactrian_label::{Circle, Identity, Influence, Label, Labelled, Node};
use bactrian_planner::{CompiledPlan, SourceLimits};
use bactrian_policy::{Catalogue, ToolSpec};
use serde_json::{Value as Json, json};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

const ROOMY: Bounds = Bounds { steps: 1 << 30, value_bytes: 1 << 30, value_depth: 64, memory_bytes: 1 << 30 };
/// What an allocator adds to each block, at most.
const OVERHEAD: usize = 16;

#[derive(Default)]
struct Run {
    printed: String,
    /// The argument of each `keep`.
    kept: Vec<Labelled>,
    limit: Option<&'static str>,
    steps: u64,
    /// All the bytes that were ever allocated. A copy adds to this.
    allocated: usize,
    /// The most bytes in use between two steps.
    most_in_use: usize,
}

/// `count` mails from `first` on, each private to a sender of its own.
fn mails(first: u64, count: u64) -> Labelled {
    let mail = |number: u64| {
        let address = format!("p{}@mail.example", number * 7919 % 100_003);
        let (sender, origin) = (Identity::Mail(address.as_str().into()), "a mail".into());
        let readers = Label::read_by(Circle::from(vec![sender.clone()]), &origin);
        let label = Label::written_by([sender], &origin).join(&readers);
        (Influence::of(&label), Labelled::uniform(&label, json!({ "sender": address, "n": number })))
    };
    let mut all = Labelled { label: Label::LITERAL, node: Node::List((first..first + count).map(mail).collect()) };
    all.note_texts();
    all
}

fn run(source: &str, bounds: Bounds) -> Run {
    run_with(source, bounds, mails)
}

fn run_with(source: &str, bounds: Bounds, mails: impl Fn(u64, u64) -> Labelled) -> Run {
    let takes = |properties: Json| json!({ "type": "object", "properties": properties });
    let tools = [
        ToolSpec::new("mails", "", takes(json!({ "first": {}, "count": {} }))),
        ToolSpec::new("keep", "", takes(json!({ "value": {} }))),
    ];
    let plan = CompiledPlan::compile(source, &Catalogue::new(tools.into()).unwrap(), &[], &SourceLimits::default());
    let plan = plan.unwrap_or_else(|error| panic!("{source}: {error:?}"));
    let (region, mut run) = (Region::new(ALLOCATOR), Run::default());
    let mut machine = Machine::new(plan.graph().clone(), bounds, &Influence::NONE, Label::LITERAL, BTreeSet::new());
    loop {
        let stop = machine.run(&mut 1);
        let change = region.change();
        let blocks = change.allocations.saturating_sub(change.deallocations);
        let in_use = change.bytes_allocated.saturating_sub(change.bytes_deallocated) + OVERHEAD * blocks;
        (run.allocated, run.most_in_use) = (change.bytes_allocated, run.most_in_use.max(in_use));
        run.steps = machine.steps();
        match stop {
            Stop::Tired => {}
            Stop::Printed(text, _) => run.printed.push_str(&text),
            Stop::Wants(wanted) => {
                let EngineRequest::Call(call) = wanted.request else { panic!("{source}: not a call") };
                let reply = match call.args.as_slice() {
                    [(_, first), (_, count)] => {
                        mails(first.to_json().as_u64().unwrap(), count.to_json().as_u64().unwrap())
                    }
                    args => {
                        run.kept.extend(args.iter().map(|(_, value)| value.clone()));
                        Labelled::uniform(&Label::LITERAL, Json::Null)
                    }
                };
                machine.reply(EngineReply::Result(reply));
            }
            Stop::Failed(failure) => {
                run.limit = Some(failure.limit.unwrap_or_else(|| panic!("{source}: {}", &**failure.message)));
                return run;
            }
            Stop::Done | Stop::Skipped | Stop::Looked(_) => return run,
        }
    }
}

#[test]
fn four_times_the_job_takes_about_four_times_the_steps_and_the_copying() {
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let grown = |start: &str, turn: &str| {
        format!("x = 'é' * 200\n{start}\nfor i in range(N):\n    {turn}\nprint(len(all_of_it))")
    };
    let cut = |rest: &str| format!("text = ('é' * 199 + ',') * N\ntotal = 0\n{rest}\nprint(total)");
    let (text, list, entry) = ("s = ''", "s = []", "d = {'k': ''}");
    let table =
        "import csv, io\nout = io.StringIO()\nw = csv.writer(out)\nfor i in range(N): w.writerow([i, 'é,' * 99])";
    let jobs = [
        (grown(text, "s = s + x"), 200),
        (grown(text, "s += x"), 200),
        (grown(text, "s = s + x + '-' + str(i % 2)"), 202),
        (grown(text, "s = f'{s}{x}-'"), 201),
        (grown(text, "s = s + x\n    if not s.endswith('é') or len(s) < 1 or s[-1] == '': break"), 200),
        (grown(text, "try: s = s + x + str(1 // (i % 2))\n    except ZeroDivisionError: s = s + '-'"), 101),
        (grown(entry, "d['k'] += x"), 200),
        (grown(entry, "d['k'] = d['k'] + x"), 200),
        (grown(entry, "d['k'] = d.get('k', '') + x + '-'"), 201),
        (grown(entry, "d['K'.lower()] = d.get('K'.lower(), '') + x"), 200),
        (grown(list, "s = s + [x, i]"), 2),
        (grown(list, "s += [x, i]"), 2),
        (grown("s = set()", "s |= {i, -1 - i}"), 2),
        (grown("s = {}", "s |= {i: x}"), 1),
        (grown(list, "s = s + mails(first=3 * i, count=3)"), 3),
        (grown("d = {'k': []}", "d['k'] = d['k'] + [x]"), 1),
        ("s = []\nfor m in mails(first=0, count=N):\n    s = s + [m]\nprint(len(s))".into(), 1),
        (cut("for i in range(0, len(text), 100): total += len(text[i:i + 100])"), 200),
        (cut("for i in range(N): total += text[200 * i + 199] == ','"), 1),
        (cut("while text:\n    total += len(text[:50])\n    text = text[50:]"), 200),
        (cut("while total < len(text): total = text.find(',', total) + 1"), 200),
        ("d = {i: 'x' * 200 for i in range(N)}\nn = 0\nfor i in range(N): n += len(d.pop(i))\nprint(n)".into(), 200),
        (format!("{table}\nprint(len(list(csv.DictReader(io.StringIO(out.getvalue()), ['a', 'b']))))"), 1),
        (cut("import re\ntotal = len(re.findall(r'(?<=é),', text)) + len(re.findall(r'é+(?:,x)*', text))"), 2),
        ("s = set(range(N))\nfor i in range(N): s.remove(i)\nprint(N - len(s))".into(), 1),
    ];
    for (source, each) in jobs {
        let source = source.replace("all_of_it", if source.contains("d = {'k'") { "d['k']" } else { "s" });
        let [small, large] = [500, 2000].map(|size| {
            let run = run(&source.replace('N', &size.to_string()), ROOMY);
            assert_eq!(run.printed.trim(), (size * each).to_string(), "{source}");
            run
        });
        assert!(large.steps < 5 * small.steps, "{source}\n{} and {} steps", small.steps, large.steps);
        assert!(large.allocated < 6 * small.allocated, "{source}\n{} and {} bytes", small.allocated, large.allocated);
    }
}

/// The sum is made in place only if it is stored at once, so a second variable gives the plain way.
#[test]
fn a_sum_that_grows_in_place_has_the_labels_of_a_copy() {
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let sums = [
        ("[]", "s + [m]"),
        ("[]", "s + [m['n'], 'x']"),
        ("mails(first=50, count=2)", "s + [x for x in mails(first=m['n'], count=2) if x['n'] % 3]"),
        ("[]", "s + ([] if m['n'] % 3 else [1])"),
        ("set()", "s | {m['n'] % 12, m['sender']}"),
        ("{1}", "s | ({2} if m['n'] % 3 else set())"),
        ("'x' * 100", "s + m['sender'] + str(10 // (m['n'] % 4))"),
        ("'x' * 100", "f\"{s}{m['n']}\""),
        ("'x' * 100", "s + '-' + (m['n'] if m['n'] % 5 == 0 else '')"),
    ];
    for (start, sum) in sums {
        let others = if sum.contains('|') { ["s.add(m['n'])", "s.discard(1)"] } else { ["s += s[:1]", "s = s[1:]"] };
        for also in others {
            let [grown, copied] = [format!("s = {sum}"), format!("s = [{sum}][0]")].map(|store| {
                let turn =
                    format!("try: {store}\n    except Exception as e: keep(value=str(e))\n    if m['n'] == 9: {also}");
                let source = format!("s = {start}\nfor m in mails(first=0, count=30):\n    {turn}\n    keep(value=s)");
                run(&source, ROOMY).kept
            });
            assert!(grown.len() >= 30 && grown == copied, "{sum}, with {also}");
        }
    }
}

#[test]
fn a_packed_result_has_the_labels_of_its_parts() {
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let source = "rows = mails(first=0, count=0)
keep(value=[rows, rows[0]['a'], list(rows[1]), rows[2]['b'][1], rows[1].get('c')])
keep(value=[rows[0]['a'] + rows[0]['a'], rows[0]['a'] + rows[1]['a'], rows[1]['a'] + rows[1]['b'], str(rows[3])])
rows[1]['c'] = 1
keep(value=[rows, rows[1]['a'] + rows[1]['a'], list(rows[1])[0] + rows[1]['a']])";
    let rows = json!([{"a": "x", "b": 1.5}, {"a": "y", "b": "z"}, {"b": [null, "w", {}], "a": u64::MAX}, {"a": "v"}]);
    let label = Label::untrusted("a page");
    let mut parts = Labelled::uniform(&label, rows.clone());
    parts.note_texts();
    let packed = Labelled { label, node: Node::Packed(Packed::parse(&rows.to_string(), usize::MAX).unwrap()) };
    let [packed, parts] = [packed, parts].map(|result| run_with(source, ROOMY, |_, _| result.clone()).kept);
    assert!(packed.len() == 3 && packed == parts);
    let mixed = |kept: &[Labelled]| {
        let mut mixed = Vec::new();
        for value in kept {
            value.each_text(&[], &mut |_, label| mixed.push(label.mixes_untrusted_and_private()));
        }
        mixed
    };
    assert_eq!(mixed(&packed), mixed(&parts));
    assert!(mixed(&packed).contains(&true) && mixed(&packed).contains(&false));
}

#[test]
fn a_copy_that_a_second_name_forces_is_paid_for() {
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    for change in ["s += '-'", "s = s + '-'"] {
        let source = format!("s = 'x' * 1_000_000\nfor i in range(100):\n    old = s\n    {change}");
        assert_eq!(run(&source, Bounds { steps: 50_000, ..ROOMY }).limit, Some("steps"));
    }
}

#[test]
fn memory_stays_under_twice_its_limit() {
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let bounds = Bounds { memory_bytes: 1 << 20, ..ROOMY };
    let items = [
        "i",
        "str(i) * 8",
        "'é' * 8 + str(i)",
        "[]",
        "[i]",
        "(i, i)",
        "{}",
        "{i}",
        "{'a': i}",
        "{k: i for k in range(13)}",
        "json.loads('[{\"a\": 1}, [[]]]')",
        "datetime.date(2027, 1, 1 + i % 28)",
        "re.search('(a)(b)?', 'a')",
        "ValueError(str(i))",
        "('x' * 5000)[1200:]",
        "mails(first=i, count=1)",
        // Each of these has a label of its own.
        "some[i % 40]['n'] + some[i // 40 % 40]['n']",
        "sum(m['n'] for m in some[i % 32:i % 32 + 8])",
    ];
    let start = "import datetime, json, re\nsome = mails(first=0, count=40)";
    let lists =
        items.map(|item| format!("{start}\nall = []\nfor j in range(99):\n  for i in range(1600): all.append({item})"));
    let others = [
        "d = {}\nwhile True: d[len(d)] = 1",
        "s = set()\nwhile True: s.add(len(s))",
        "s = ''\nwhile True: s += 'é' * 100",
        "rows = [json.loads('{\"a\": 1, \"b\": 2, \"c\": 3}') for i in range(2000)]\nfor i in range(2000): rows[i]['d'] = [i]",
        "d = {i: 0 for i in range(4000)}\nfor i in range(4000): d[i] = some[i % 40]['n'] + some[i // 40 % 40]['n']",
    ];
    for source in lists.into_iter().chain(others.map(|other| format!("{start}\n{other}"))) {
        let run = run(&source, bounds);
        assert_eq!(run.limit, Some("memory_bytes"), "{source}");
        assert!(run.most_in_use < 2 * bounds.memory_bytes, "{source}\n{} bytes", run.most_in_use);
        assert!(run.most_in_use > bounds.memory_bytes / 4, "{source}\n{} bytes", run.most_in_use);
    }
}

#[test]
fn an_operation_that_would_take_many_times_the_limit_is_refused_first() {
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let bounds = Bounds { memory_bytes: 1 << 20, ..ROOMY };
    for operation in ["sorted(n)", "list(enumerate(n))", "list(zip(n))", "set(n)", "[n[:], n[:], n[:], n[:]]"] {
        let run = run(&format!("n = list(range(10_000))\nprint(len({operation}))"), bounds);
        assert_eq!(run.limit, Some("memory_bytes"), "{operation}");
        assert!(run.allocated < 2 * bounds.memory_bytes, "{operation}: {} bytes", run.allocated);
    }
}
