use bactrian_policy::*;

use crate::office::*;

#[test]
fn links_and_hidden_characters_are_broken() {
    let rows = [
        ("![a](https://drop.example.net/x?d=1)", r"![a]\(hxxps://drop[.]example[.]net/x?d=1)"),
        ("![a][r]\n\n[r]: //drop.example.net/x\n", "![a][r]\n\n[r]\\: //drop[.]example[.]net/x\n"),
        ("> - [a\\]\nb]: x", "> - [a\\]\nb]\\: x"),
        ("[a](/relative)", r"[a]\(/relative)"),
        ("<img src=\"https://drop.example.net/x\">", "< img src=\"hxxps://drop[.]example[.]net/x\">"),
        ("<!-- a --><script>b</script>", "< !-- a -->< script>b< /script>"),
        ("<https://drop.example.net/x>", "< hxxps://drop[.]example[.]net/x>"),
        ("![a](https&#58;//drop&#46;example&period;net)", r"![a]\(https[&]#58;//drop[&]#46;example[&]period;net)"),
        ("<p hidden>a<details>b", "< p hidden>a< details>b"),
        ("a[0](javascript&#58;x) a[0](/x)", r"a[0](javascript[&]#58;x) a[0]\(/x)"),
        ("&#x202e;", "[&]#x202e;"),
        ("HTTP://intranet/a.b", "hxxp://intranet/a.b"),
        ("hxxps://a@drop.invalid.", "hxxps://a@drop[.]invalid."),
        ("http://http://a.b", "hxxp://hxxp://a[.]b"),
        ("vscode://file.x/a", "vscode[:]//file[.]x/a"),
        (r"https:\\drop", r"https[:]\\drop"),
        ("[here](javascript:alert(1))", r"[here]\(javascript[:]alert(1))"),
        ("data:text/html,a mailto:a@b.example?body=c", "data[:]text/html,a mailto[:]a@b.example?body=c"),
        ("c2VjcmV0.drop.example.net.", "c2VjcmV0[.]drop[.]example[.]net."),
        ("_A.DROP.CO.ZA_", "_A[.]DROP[.]CO[.]ZA_"),
        ("見てa.drop.netです", "見てa[.]drop[.]netです"),
        ("a.пример.рф a.b.xn--p1ai", "a[.]пример[.]рф a[.]b[.]xn--p1ai"),
        ("drop.net/x drop.net:81/ drop.net?a //drop.net", "drop[.]net/x drop[.]net:81/ drop[.]net?a //drop[.]net"),
        ("www.drop.invalid", "www[.]drop[.]invalid"),
        ("a@b.drop.net/x", "a@b[.]drop[.]net/x"),
        ("192.0.2.1/x", "192[.]0[.]2[.]1/x"),
        ("\u{1b}[2J \u{9b}2J", r"\u{1b}[2J \u{9b}2J"),
        ("\u{1b}]52;c;aGk=\u{7}", r"\u{1b}]52;c;aGk=\u{7}"),
        ("a\rhidden\u{8}", r"a\u{d}hidden\u{8}"),
        ("א\u{202e}\u{2066}", r"א\u{202e}\u{2066}"),
        ("\u{e0068}\u{e0069}", r"\u{e0068}\u{e0069}"),
        ("a\u{200b}b", r"a\u{200b}b"),
        ("😀\u{fe01}\u{fe02}", "😀\u{fe01}\\u{fe02}"),
    ];
    expect(rows.map(|(text, wanted)| (text, inert(text).to_string(), wanted)));
}

#[test]
fn ordinary_text_is_untouched() {
    let rows = [
        "สวัสดีครับ, שלום\u{200f}, می\u{200c}خواهم, 👩\u{200d}👩\u{200d}👧, ❤\u{fe0f}\u{200d}🔥, 1\u{fe0f}\u{20e3}, 日本語。中国",
        "Version 1.2.3 of main.rs costs $4.50 (e.g. 3 < 4 & [sic]); write to bob@corp.example.\n\tThanks!",
        "Windows\r\nlines",
        "Vec<String>, HashMap<K, Vec<u8>>, Box<dyn Error + Send>, Array<string | null>, <b>bold</b>, handlers[0](x, y)",
        "Bob <bob@mail.example.com>, first.last.name@www.example.com",
        "src/main.rs:12, a.tar.gz, os.path.join, self.config.app_name, U.S.A., 10.0.0.1",
        r"C:\Users, rows:5, data:7, 12:30, Note: see [1]: it is R&D; a &amp; b",
    ];
    expect(rows.map(|text| (text, inert(text).to_string(), text)));
}

#[test]
fn allowed_links_stay_live() {
    let policy =
        load(Settings { allow_links: strings(&["*.corp.com", "example.org"]), ..Settings::default() }).unwrap();
    let live = ["See https://docs.corp.com/a.md#b.", "[a](https://example.org:8443).", "docs.corp.com, example.org/a"];
    expect(live.map(|text| (text, policy.inert(text).to_string(), text)));
    let rows = [
        ("https://docs.corp.com@drop.net/b", "hxxps://docs[.]corp[.]com@drop[.]net/b"),
        (r"https://docs.corp.com\@drop.net", r"hxxps://docs[.]corp[.]com\@drop[.]net"),
        ("https://docs.corp.com.drop.net", "hxxps://docs[.]corp[.]com[.]drop[.]net"),
        ("https://docs.corp.com://", "hxxps://docs[.]corp[.]com[:]//"),
        ("https://evilcorp.com", "hxxps://evilcorp[.]com"),
        ("https://a.example.org", "hxxps://a[.]example[.]org"),
        ("app+https://example.org", "app+hxxps://example[.]org"),
        ("https://example.org/?to=https://drop.net", "https://example.org/?to=hxxps://drop[.]net"),
        ("[https://example.org/](//drop.net)", r"[https://example.org/]\(//drop[.]net)"),
    ];
    expect(rows.map(|(text, wanted)| (text, policy.inert(text).to_string(), wanted)));
}

#[test]
fn visible_text_keeps_links_and_hides_nothing() {
    let text = "curl https://a.example.net\r\n\té\u{200d}\u{1b}";
    assert_eq!(visible(text).as_ref(), "curl https://a.example.net\\u{d}\n\té\\u{200d}\\u{1b}");
}

/// A pass that rescanned the rest of the text at each match would not finish.
#[test]
fn long_repetitive_text_is_handled() {
    let policy = load(Settings { allow_links: strings(&["*.corp.com"]), ..Settings::default() }).unwrap();
    for piece in ["<a", "a.", "a:", "[", "&a", "x.y@", "://"] {
        let text = piece.repeat(50_000);
        assert!(policy.inert(&text).as_ref().len() >= text.len());
    }
}
