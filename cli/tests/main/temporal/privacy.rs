use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::cluster::{Cluster, KEY, KEY_VARIABLE, OTHER_KEY, Server, extracts, returns, wait_until};
use crate::project::{CONSENT, PAYS_TWICE, assert_has, error, finish, ids};

const OWN_KEY: &str = "quarantine_key_env = 'QUARANTINE_KEY'";

/// Whether `text` is in `bytes`, as it is or under layers of JSON and Base64.
fn holds(bytes: &[u8], text: &str) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let words = bytes.split(|byte| !is_base64(byte)).filter(|word| word.len() > text.len());
    String::from_utf8_lossy(bytes).contains(text)
        || words.flat_map(|word| STANDARD.decode(word)).any(|it| holds(&it, text))
}

/// Every workflow's whole history, with its id and memo.
fn histories(server: &Server) -> String {
    let list = server.ask(&["workflow", "list", "--output", "json"]);
    let workflows: Vec<Value> = serde_json::from_str(&list).unwrap();
    workflows.iter().fold(list, |all, workflow| {
        let [id, run] = ["workflowId", "runId"].map(|key| workflow["execution"][key].as_str().unwrap());
        all + &server.ask(&["workflow", "show", "--workflow-id", id, "--run-id", run, "--output", "json"])
    })
}

#[test]
#[ignore = "needs Temporal's server"]
fn no_private_value_is_in_the_history_or_the_database() {
    let secrets = ["hush-request", "hush-plan", "hush-result", "hush-extracted", "hush-error", "hush-store", KEY];
    let mut cluster = Cluster::new("", "");
    let config = std::fs::read_to_string(cluster.project.path("bactrian.toml")).unwrap();
    cluster.project.write("bactrian.toml", config.replace("\"notes\"", "\"hush-store\""));
    cluster.consent();
    returns(&cluster.project, "read_page", json!({"title": "hush-result"}));
    extracts(&cluster.project, |_| "hush-extracted".into());
    let plan = "page = office.read_page()\nfound = extract('hush-plan', page.title)\noffice.write_note(text=found)\n\
                office.pay(iban=found, amount=1)\nprint(page.title, found)\nraise ValueError('hush-error')";
    cluster.project.will_plan(&[plan]);
    let worker = cluster.worker_with(&[], &[(KEY_VARIABLE, KEY), ("BACTRIAN_LOG", "trace")]);
    let paused = cluster.json(&["run", "Mind hush-request", "--id", "first", "--reuse-plan"], "needs_approval");
    let failed = cluster.json(&["resume", "first", "--approve", ids(&paused)[0]], "failed");
    assert_has(&failed.to_string(), &["hush-result hush-extracted", "hush-error"]);
    wait_until("the store", || cluster.json(&["stores"], "done")["stores"].to_string().contains("hush-store"));
    drop(worker);

    // The control: the same search finds what is only encoded as a job is, and what is plain.
    let control = json!({"plain": "loud-plain", "sealed": STANDARD.encode("some loud-encoded text")}).to_string();
    cluster.server.ask(&["workflow", "start", "--type", "control", "--task-queue", "control", "--input", &control]);
    wait_until("the control", || cluster.server.ask(&["workflow", "list"]).contains("control"));
    let histories = histories(&cluster.server);
    assert_has(&histories, &["bactrian-run", "bactrian-quarantine", "bactrian/log/run/first", "bactrian/log/store/"]);
    cluster.server.kill();
    let database: Vec<u8> = cluster.server.files().flat_map(|file| std::fs::read(file).unwrap()).collect();
    for place in [histories.as_bytes(), &database] {
        assert!(holds(place, "loud-plain") && holds(place, "loud-encoded"));
        assert!(!holds(place, "hush-") && !holds(place, KEY), "{:?}", secrets.map(|it| (it, holds(place, it))));
    }
    let logs = std::fs::read_dir(cluster.project.path("")).unwrap().map(|entry| entry.unwrap().path());
    let logs = logs.filter(|path| path.extension().is_some_and(|it| it == "log"));
    let logged: String = logs.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    assert!(logged.contains("extracting") && !logged.contains("hush-") && !logged.contains(KEY), "{logged}");
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_quarantine_worker_has_no_server_and_no_key_to_the_journal() {
    let cluster = Cluster::new("", OWN_KEY);
    let (project, office) = (&cluster.project, &cluster.project.office);
    // Only the quarantine's worker has the model's key.
    let config = std::fs::read_to_string(project.path("bactrian.toml")).unwrap();
    project.write("bactrian.toml", config.replace("model = \"mini\"", "model = \"mini\"\napi_key_env = 'MODEL_KEY'"));
    cluster.consent();
    let before = office.state().mcp_requests;
    let mut consent = project.command(CONSENT);
    consent.env("BACTRIAN_HOME", "empty-home");
    finish(consent, "").exits(0);
    let variables = [("QUARANTINE_KEY", OTHER_KEY), ("MODEL_KEY", "model-key"), ("BACTRIAN_HOME", "empty-home")];
    let _quarantine = cluster.worker_with(&["--only", "quarantine"], &variables);
    assert_eq!(office.state().mcp_requests, before);

    let _runs = cluster.worker_with(&["--only", "runs"], &[(KEY_VARIABLE, KEY), ("QUARANTINE_KEY", OTHER_KEY)]);
    assert_eq!(
        cluster.run("first", "print(extract('Sum up', office.read_page().title))", "done")["answer"],
        "a summary"
    );
    assert_eq!(office.state().model_requests[0].headers["authorization"], "Bearer model-key");

    let mut show = cluster.client(&["show", "first", "--json"]);
    show.env(KEY_VARIABLE, OTHER_KEY);
    assert_has(error(&finish(show, "").object("invalid")), &["encrypted with another key"]);
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_new_key_can_be_put_before_the_old_one() {
    let cluster = Cluster::new("", "");
    let worker = cluster.worker();
    cluster.run("first", PAYS_TWICE, "done");
    let both = format!("{OTHER_KEY},{KEY}");
    let run = |name, status| {
        let mut command = cluster.client(&["run", "--plan", "plan.py", "--id", name, "--json"]);
        command.env(KEY_VARIABLE, &both);
        finish(command, "").object(status)
    };
    assert_has(error(&run("second", "invalid")), &["refused the run", "another key"]);
    drop(worker);

    let _worker = cluster.worker_with(&[], &[(KEY_VARIABLE, &both)]);
    run("first", "done");
    run("second", "done");
    assert_eq!(cluster.project.office.amounts(), [1, 2, 1, 2]);
    assert_has(error(&cluster.json(&["show", "second"], "failed")), &["another key"]);
}
