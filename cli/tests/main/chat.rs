use crate::project::{Project, assert_has, finish, ids};

#[test]
fn each_line_is_a_request_that_can_use_earlier_variables() {
    let project = Project::pinned();
    project.will_plan(&["n = len(office.read_page().title)\nprint('read')", "print(n > 0)", "print(n < 0)"]);
    let chat = |input| finish(project.command(&["chat", "--id", "talk"]), input).exits(0).out;
    assert_eq!(chat("\u{feff}Read the page\r\n\r\nIs it long?"), "read\nTrue\n");
    assert_eq!(chat("Is it short?\n"), "False\n");
    assert_eq!(chat(""), "");
    let state = project.office.state();
    assert!(state.model_requests.iter().all(|request| !String::from_utf8_lossy(&request.body).contains("EVIL")));
}

#[test]
fn a_script_stops_at_a_pause_and_gets_one_object() {
    let project = Project::pinned();
    project.will_plan(&["title = office.read_page().title\nprint('read')", "office.pay(iban=title, amount=1)"]);
    let paused = finish(project.command(&["chat", "--json"]), "Read\nPay that\nThank you\n").object("needs_approval");
    assert_eq!(paused["turns"].as_array().unwrap().len(), 2);
    assert_eq!(paused["turns"][0]["answer"], "read");
    project.json(&["resume", paused["run"].as_str().unwrap(), "--approve", ids(&paused)[0]], "done");
    assert_eq!(project.office.amounts(), [1]);
}

#[test]
fn a_line_past_the_limit_is_refused() {
    let project = Project::pinned();
    let printed = finish(project.command(&["chat"]), &"x".repeat((1 << 20) + 1)).exits(2);
    assert_has(&printed.err, &["longer than the limit"]);
    assert!(project.office.state().model_requests.is_empty());
}

#[test]
fn the_same_input_piped_twice_pays_once_and_then_asks() {
    let project = Project::pinned();
    project.will_plan(&["office.pay(iban='A', amount=1)"; 2]);
    let chat = || finish(project.command(&["chat", "--id", "rent", "--json"]), "Pay the rent\n");
    chat().object("done");
    let paused = chat().object("needs_approval");
    assert_eq!(paused["approvals"][0]["rules"][0], "repeated-effect");
    let advice = project.plain(&["resume", "rent"], 3).err;
    assert!(advice.contains("An earlier plan made this call") && !advice.contains("Find out"), "{advice}");
    project.json(&["resume", "rent", "--happened", ids(&paused)[0]], "done");
    assert_eq!(project.office.amounts(), [1]);
}

#[test]
fn a_request_that_gives_up_ends_a_script_and_lists_what_it_sent() {
    let project = Project::pinned();
    project.will_plan(&["office.pay(iban='A', amount=1)\ngive_up('No landlord.')"]);
    let printed = finish(project.command(&["chat"]), "Pay, and find the landlord\nThank you\n").exits(5);
    assert_has(
        &printed.err,
        &["Incomplete: the plan gave up: No landlord.", "Sent:\n  office.pay(iban=\"A\", amount=1)"],
    );
}

#[test]
fn an_attached_file_is_untrusted_and_the_planner_learns_only_its_name() {
    let project = Project::pinned();
    project.write("Q3 bill.txt", "\u{feff}EVIL");
    project.write("old/Q3 bill.txt", "older");
    project.will_plan(&[
        "print(attached_q3_bill_txt, attached_q3_bill_txt_2)\noffice.pay(iban='A', amount=1)",
        "office.pay(iban=attached_q3_bill_txt, amount=2)",
    ]);
    let chat = |input| finish(project.command(&["chat", "--id", "bills", "--json"]), input);
    let first = chat("/attach Q3 bill.txt\n/attach 'old/Q3 bill.txt'\nShow them\n").object("done");
    assert_eq!(first["answer"], "EVIL older");

    // The journal has the text, so the file is not read again.
    project.write("Q3 bill.txt", "changed");
    let paused = chat("Pay it\n").object("needs_approval");
    assert_eq!(paused["approvals"][0]["args"]["iban"], "EVIL");
    assert_eq!(paused["approvals"][0]["rules"][0], "untrusted-argument");
    assert_eq!(project.office.amounts(), [1]);
    for request in &project.office.state().model_requests {
        let prompt = String::from_utf8_lossy(&request.body);
        assert!(prompt.contains("attached_q3_bill_txt: str") && !prompt.contains("EVIL"), "{prompt}");
    }
}

#[test]
fn a_command_that_fails_stops_a_script_before_its_next_request() {
    let project = Project::pinned();
    project.write("photo.jpg", b"\xff\xd8");
    for (line, problem) in [
        ("/attach photo.jpg", "not UTF-8"),
        ("/attach gone.txt", "gone.txt"),
        ("/attach home", "is not a file"),
        ("/attach", "needs a file"),
        ("/atach photo.jpg", "no command /atach"),
    ] {
        assert_has(&finish(project.command(&["chat"]), &format!("{line}\nPay it\n")).exits(2).err, &[problem]);
    }
    assert!(project.office.state().model_requests.is_empty());
    project.will_plan(&["print('a path')"]);
    assert_eq!(finish(project.command(&["chat"]), "/etc/hosts is what?\n/quit\nPay\n").exits(0).out, "a path\n");
}

#[test]
fn a_fresh_chat_has_nothing_to_resume() {
    let project = Project::pinned();
    assert_has(&finish(project.command(&["chat"]), "/resume\n").exits(2).err, &["has no request yet"]);
}
