//! What the command shows of untrusted text, in a pipe and in JSON.

use crate::project::{Project, assert_has};

const LINK: &str = "https://drop.example.net/x";

#[test]
fn a_pipe_keeps_a_sources_link_and_json_has_the_exact_answer() {
    let project = Project::with_plan("link = office.read_page().title.split()[-1]\nprint(link, 'Vec<String>')");
    let printed = project.plain(&["run", "--plan", "plan.py", "--id", "first"], 0);
    assert_eq!((printed.out, printed.err), (format!("{LINK} Vec<String>\n"), String::new()));
    assert_eq!(project.plain(&["resume", "first"], 0).out, format!("{LINK} Vec<String>\n"));

    let done = project.run("done");
    assert_eq!(done["exact"], format!("{LINK} Vec<String>"));
    assert_eq!(done["answer"], "hxxps://drop[.]example[.]net/x Vec<String>");
    assert_has(&done["notices"].to_string(), &["made inert"]);
}

#[test]
fn a_pipe_breaks_a_made_up_link_and_says_so() {
    let project = Project::with_plan("print(office.read_page().title.split()[-1] + '?q=1')");
    let printed = project.plain(&["run", "--plan", "plan.py"], 0);
    assert_eq!(printed.out, "hxxps://drop[.]example[.]net/x?q=1\n");
    assert_has(&printed.err, &["Note: The answer is shown with made-up links"]);
}
