//! A pattern, a format or a zone that is sure to fail refuses its plan before anything is sent.

use bactrian::Status;

use crate::desk::{Desk, planner};

const PRELUDE: &str = "import re\nfrom zoneinfo import ZoneInfo\narchive('a')\ntext = post().address\n";

#[test]
fn a_literal_that_must_fail_is_refused_with_its_line_and_a_hint() {
    let agent = Desk::default().agent();
    let cases = [
        (r"re.findall(r'(?<!\w+)#', text)", "fixed-width"),
        (r"re.compile(r'(a)\2')", "invalid group reference 2"),
        (
            "WORD = r'\\q'\nPATTERN = f'a{WORD}' + 'b'\ndef find_it():\n    return re.search(PATTERN, text)\nif text: find_it()",
            "bad escape",
        ),
        ("for name, p in {'a': 'a+', 'b': 'a' * 5000}.items():\n    re.match(p, text)", "use several"),
        ("def has(p):\n    return re.search(p, text)\nhas('a')\nhas('(?(1)a)(b)')", "put the group first"),
        ("re.sub('a(?<!b*)', lambda found: 'x', text)", "fixed-width"),
        ("text.encode('koi8-r')", "this encoding"),
        ("import hashlib\nhashlib.new('sha3_256', text.encode())", "this hash"),
        ("from decimal import Decimal\nprint(f'{Decimal(text):d}')", "invalid format string"),
        ("try:\n    re.split('a', text, flags=4)\nexcept Exception:\n    pass", "these flags"),
        ("re.search('(', text)", "unterminated"),
        (r"re.sub('(a)', r'\2', text)", "invalid group reference 2"),
        ("datetime.now().strftime('%s')", "directive of `strftime`"),
        ("print(f'{date.today():%Q}')", "directive of `strftime`"),
        ("datetime.strptime(text, '%d %d')", "twice in one `strptime`"),
        ("datetime.strptime(text, '%-d')", "bad directive"),
        ("print(f'{len(text):.2000f}')", "precision"),
        ("print('%.2000f' % len(text))", "precision"),
        ("print(f'{len(text):,.2}')", "always raises ValueError"),
        ("print('{0.name}'.format(text))", "f-string"),
        ("try:\n    ZoneInfo('Europe/Atlantis')\nexcept ToolError:\n    pass", "No time zone found"),
        (
            "from pydantic import Field\nclass A(BaseModel):\n    a: str = Field(pattern='(?!x)')\nA(a=text)",
            "`pattern`",
        ),
    ];
    for (source, expected) in cases {
        let error = agent.load(&format!("{PRELUDE}{source}")).expect_err(source).to_string();
        assert!(error.contains(expected) && error.contains("help: "), "{source}\n{error}");
    }
    let error = agent.load(&format!("{PRELUDE}p = 'a**'\nre.search(p, text)")).unwrap_err();
    assert!(error.to_string().starts_with("line 6: "), "{error}");
}

#[test]
fn what_could_work_or_is_caught_is_not_refused() {
    let agent = Desk::default().agent();
    let cases = [
        r"re.findall(r'(?<=#)\d+', text)",
        "re.search(text, 'a')",
        "re.search(re.escape('(a'), text)",
        "p = '(a'\np = 'a'\nre.search(p, text)",
        "re.search('a # (b', text, re.X)",
        r"re.sub(text, r'\2', text)",
        "from pathlib import Path\nPath('a').match(text)",
        "def has(p):\n    return re.search(p, text)\ntry:\n    has('(')\nexcept Exception:\n    pass",
        "zone = ''\nif text:\n    zone = 'UTC'\nif zone:\n    ZoneInfo(zone)",
        "datetime.strptime(text, '%d %B %Y')",
        "print(f'{date.today():%-d %B} {text:%>9} {len(text):.1%} {json.loads(text):%Y}')",
        "print('{:d} {:%Y} {a[b]}'.format(1, date.today(), a={'b': 1}), '%s %d' % (text, 1), len(text) % 2)",
    ];
    for source in cases {
        agent.load(&format!("{PRELUDE}{source}")).unwrap_or_else(|error| panic!("{source}\n{error}"));
    }
}

#[tokio::test(start_paused = true)]
async fn the_planner_gets_the_hint_before_anything_is_sent() {
    let desk = Desk::default();
    let planner = planner(&["import re\narchive('a')\nre.search('(?<!b+)a', 'a')", "archive('b')"]);
    let outcome = desk.builder().planner(planner.clone()).build().unwrap().run("Archive it").await.unwrap();
    assert_eq!((outcome.status(), desk.effects()), (Status::Done, vec!["archive b".to_owned()]));
    assert!(planner.requests()[1].messages.last().unwrap().content.contains("fixed-width"));
}
