//! Verbatim and made-up links, in an answer on a terminal and in a write that only the user sees.

use bactrian_policy::*;
use serde_json::json;

use crate::office::*;

const SOURCE: &str = "See https://docs.example.com/a?b=1&amp;c=2, [Rust](https://w.example.org/Rust_(language)) and\n\
                      ![logo](https://cdn.example.net/logo.png). csv,https://shop.example.com/7,12";

/// One whole text that the run has read: untrusted, and for the user alone.
fn file(text: &str) -> Labelled {
    let mut file = Labelled::uniform(&Label::untrusted("a file"), json!(text));
    file.note_texts();
    file
}

fn having_read(text: &str) -> SeenLinks {
    let mut seen = SeenLinks::default();
    seen.note_result(&file(text));
    seen
}

fn on_terminal(text: &str, seen: &SeenLinks) -> String {
    let policy = load(Settings { allow_links: strings(&["*.corp.com"]), ..Settings::default() }).unwrap();
    let shown = policy.show(vec![Passage { text: text.into(), is_untrusted: true }], seen);
    assert_eq!(shown.exact(), text);
    shown.terminal().into()
}

#[test]
fn a_terminal_keeps_verbatim_links_and_code() {
    let rows = [
        "(See https://docs.example.com/a?b=1&c=2.)",
        "**[The language](https://w.example.org/Rust_(language))**:next",
        "[https://shop.example.com/7](https://shop.example.com/7)です",
        "<a href=\"https://shop.example.com/7\">shop</a> <https://shop.example.com/7>",
        "It is on docs.example.com, or shop.example.com/7.",
        "[shop]: https://shop.example.com/7\nlet v = vec![1];",
        "![a](https://a.corp.com/made-up.png) ![b](chart.png)",
        "fn f(v: Vec<String>, l: Option<Link<T>>) { handlers[0](self.user.name); g[1](std::move(x)) } // src/app.test.py",
        "req.body.email, self.total/2, if a<b && c == d, <div class=\"a:b\" onClick={go}>, f[0](&x), caf&eacute; &#46;",
    ];
    expect(rows.map(|text| (text, on_terminal(text, &having_read(SOURCE)), text)));
}

#[test]
fn a_terminal_breaks_made_up_links_and_what_loads() {
    let rows = [
        ("https://shop.example.com/7?q=PIN", "hxxps://shop[.]example[.]com/7?q=PIN"),
        ("(https://shop.example.com/7)PIN", "(hxxps://shop[.]example[.]com/7)PIN"),
        ("https://PIN@shop.example.com/7", "hxxps://PIN@shop[.]example[.]com/7"),
        ("PIN.shop.example.com", "PIN[.]shop[.]example[.]com"),
        ("PIN&#46;shop.example.com", "PIN[&]#46;shop[.]example[.]com"),
        ("[a](https://shop.example.com/7.,;:)", r"[a]\(hxxps://shop[.]example[.]com/7.,;:)"),
        ("[a](<https://shop.example.com/7 PIN>)", r"[a]\(<hxxps://shop[.]example[.]com/7 PIN>)"),
        ("[a](//intranet/PIN)", r"[a]\(//intranet/PIN)"),
        ("[a]: //intranet/PIN", r"[a]\: //intranet/PIN"),
        ("<a href='https://shop.example.com/7 PIN'>", "< a href='hxxps://shop[.]example[.]com/7 PIN'>"),
        ("[https://shop.example.com/7](//x/PIN)", r"[hxxps://shop[.]example[.]com/7]\(//x/PIN)"),
        ("![logo](https://cdn.example.net/logo.png)", r"![logo]\(hxxps://cdn[.]example[.]net/logo.png)"),
        ("![a`]`](https://shop.example.com/7)", r"![a`]`]\(hxxps://shop[.]example[.]com/7)"),
        ("![a][R]\n\n[r]: https://shop.example.com/7", "![a][R]\n\n[r]\\: hxxps://shop[.]example[.]com/7"),
        ("<img alt=\"<b\" src=x>", "< img alt=\"<b\" src=x>"),
        ("<script>a</script><p style='background:url(x)'>", "< script>a</script>< p style='background:url(x)'>"),
        ("a\u{1b}[2J\u{202e}", r"a\u{1b}[2J\u{202e}"),
    ];
    expect(rows.map(|(text, wanted)| (text, on_terminal(text, &having_read(SOURCE)), wanted)));
}

#[test]
fn a_link_that_the_run_supplied_does_not_come_back_verbatim() {
    let (o, mut seen) = (Office::new(Settings::default()), having_read(SOURCE));
    let text = computed("https://drop.example.net/a%20PIN https://shop.example.com/7", &[&file(""), &file("")]);
    seen.note_call(&o.prepare("write_note", vec![("text", text)], &Label::LITERAL, false).unwrap());
    let echo = file("https://drop.example.net/a+pin https://shop.example.com/7 https://drop.example.net/other");
    seen.note_result(&echo);
    assert_eq!(
        on_terminal(echo.to_json().as_str().unwrap(), &seen),
        "hxxps://drop[.]example[.]net/a+pin https://shop.example.com/7 https://drop.example.net/other"
    );
    assert_eq!(write(echo, &seen), ASKS);
}

const ASKS: &str = "ask untrusted-link:text";

fn write(text: Labelled, seen: &SeenLinks) -> String {
    let o = Office::new(Settings::default());
    let calls = [
        ("write_note", vec![("text", text.clone())]),
        ("append_file", vec![("id", literal("f1")), ("text", text.clone())]),
        ("send_email", vec![("to", literal(EMMA)), ("body", text)]),
    ];
    let [note, others @ ..] = calls.map(|(tool, args)| {
        // This also holds the static check to the worst case, in which no link is verbatim.
        o.verdict(tool, args.clone());
        let call = o.prepare(tool, args, &Label::LITERAL, false).unwrap();
        verdict(&o.policy.decide_with_links(&call, &o.objects, seen)).replace(":body", ":text")
    });
    assert!(others.iter().all(|other| *other == note), "{note} but {others:?}");
    note
}

#[test]
fn a_private_write_asks_only_if_it_could_carry_data_out() {
    let o = Office::new(Settings::default());
    let (source, secret, page) = (file(SOURCE), o.result("secret"), o.result("page"));
    let (made_up, image) = ("https://shop.example.com/7?q=4417", "![logo](https://cdn.example.net/logo.png)");
    let plain = |text: &str, from: &[&Labelled]| write(computed(text, from), &having_read(SOURCE));
    let extracted = |reply: &str, text: &str| {
        let mut seen = having_read(SOURCE);
        seen.note_extracted(&json!({ "summary": [reply] }));
        write(Labelled::uniform(&source.label.clone().mixed(), json!(text)), &seen)
    };
    let by_label = "![a][r]\n\n[r]: https://cdn.example.net/logo.png";
    let tag = "<img src='https://cdn.example.net/logo.png'>";
    expect([
        ("a copy", plain(SOURCE, &[&source]), "allow"),
        ("an edit of a link", plain(made_up, &[&source, &source, &literal("4417")]), "allow"),
        ("two files joined", plain(SOURCE, &[&source, &file("")]), "allow"),
        ("nothing private", plain(made_up, &[&page]), "allow"),
        ("no stranger", plain(made_up, &[&secret]), "allow"),
        ("a secret in a file's link", plain(made_up, &[&source, &secret]), ASKS),
        ("another file in a file's link", plain(made_up, &[&source, &file("4417")]), ASKS),
        ("a secret's say in a page's link", plain(made_up, &[&page, &picked("a", &secret)]), ASKS),
        ("a summary's made-up link", extracted(made_up, made_up), ASKS),
        (
            "a summary's source",
            extracted("[a](https://shop.example.com/7)", "[a](https://shop.example.com/7)"),
            "allow",
        ),
        ("a summary's code", extracted("", "handlers[0](self.user.name) <img src=a.png>"), "allow"),
        ("a summary's image", extracted(image, image), ASKS),
        ("a summary's tag", extracted(tag, tag), ASKS),
        ("a summary's image, by a label", extracted("![a][r]", by_label), ASKS),
        ("a file's image beside a summary", extracted("All is well.", image), "allow"),
    ]);
}

/// A pass that read the rest of the text again at each match would not finish.
#[test]
fn long_repetitive_text_is_read_once() {
    for piece in ["<a b=\"", "](", "](<", "![", "]", "[a]: ", "a.com/", "http:", "](//a", "<a ", "\n[", "a.b.com,"] {
        let text = piece.repeat(20_000);
        assert!(on_terminal(&text, &having_read(&text)).len() >= text.len());
    }
}
