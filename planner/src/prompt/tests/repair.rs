use super::*;
use crate::prompt::{PlanError, Task};

const GOOD: &str = "send_email(to='bob', body='Hi')";
const BAD: &str = "print(1)\nsend_mail(to='bob', body='Hi')";

async fn plan(replies: &[&str], attempts: u32) -> (Result<CompiledPlan, PlanError>, Usage, Vec<Request>) {
    let script = Scripted::replies(replies.iter().copied());
    let model = Arc::new(Fake { script: script.clone(), is_small: false });
    let planner = Planner::new(model, mail(), Briefing::default(), SourceLimits::default(), attempts);
    let task = Task::new("Greet Bob");
    let (plan, usage) = planner.plan(&task).await;
    assert_eq!(script.requests()[0], planner.prompt(&task));
    (plan, usage, script.requests())
}

#[tokio::test]
async fn the_plan_is_found_in_a_reply() {
    let code = "if True:\n    print(1)";
    let in_a_string = "print('''\n```python\nprint(1)\n```\n''')";
    let readme = "a = '\"\"\"'  # '''\nprint(a + \"\"\"It's \\\"\"\"\n```\nmake\n```\n```py\nx\n```\n\"\"\")";
    for (reply, source) in [
        (code, code),
        (&format!("It's in `\"\"\"`:\n```python\n{readme}\n```\nIt prints:\n```\nmake\n```"), readme),
        (&format!("```\n{in_a_string}\n```"), in_a_string),
        ("Here it is.\n```python\nif True:\n    print(1)\n```\nDone.", code),
        ("```Py \r\nif True:\r\n    print(1)\r\n```\r\n", code),
        ("```\nif True:\n    print(1)\n```", code),
        ("```python\nif True:\n    print(1)", code),
        ("1. Run this:\n   ```python\n   if True:\n       print(1)\n   ```", code),
        ("```json\n{}\n```\n```python\nif True:\n    print(1)\n```\nIt prints:\n```\n1\n```", code),
        (in_a_string, in_a_string),
        (&crate::prompt::reply::fenced(in_a_string), in_a_string),
    ] {
        let found = plan(&[reply], 1).await.0.unwrap_or_else(|error| panic!("{reply}\n{error}"));
        assert_eq!(found.hash(), compile(source, &mail()).hash(), "{reply}");
    }
}

#[tokio::test]
async fn a_reply_without_exactly_one_plan_is_refused() {
    for (reply, cause) in [
        ("", "no statement"),
        ("```python\n# Nothing to do.\n```", "no statement"),
        ("I cannot do that.", "invalid syntax"),
        ("text = '''\n```python\nprint(1)\n```\n'''\nprint(txt)", "txt"),
        ("```python\nprint(1)\n```\nand then\n```python\nprint(2)\n```", "several Python blocks"),
    ] {
        let error = plan(&[reply], 1).await.0.unwrap_err().to_string();
        assert!(error.contains(cause), "{reply}\n{error}");
    }
}

#[tokio::test]
async fn a_bad_draft_goes_back_with_the_compilers_message() {
    let (found, usage, requests) = plan(&[&format!("Sure.\n```python\n{BAD}\n```"), GOOD], 3).await;
    assert_eq!(found.unwrap().source(), GOOD);
    assert_eq!(usage, Usage::new(20, 2));
    let added = requests[1].messages.strip_prefix(requests[0].messages.as_slice()).unwrap();
    let error = CompiledPlan::compile(BAD, &mail(), &[], &SourceLimits::default()).unwrap_err();
    assert_eq!(added[0].content, format!("```python\n{BAD}\n```"));
    for part in ["line 2: send_mail(to='bob', body='Hi')", error.message(), error.help()] {
        assert!(added[1].content.contains(part), "{part}");
    }
}

#[tokio::test]
async fn attempts_are_bounded_and_the_last_draft_is_kept() {
    for (attempts, sent) in [(0, 1), (1, 1), (3, 3)] {
        let drafts = ["first", "second", "third", GOOD];
        let (found, usage, requests) = plan(&drafts, attempts).await;
        assert!(matches!(found, Err(PlanError::Invalid { draft, .. }) if draft == drafts[sent - 1]));
        assert_eq!((requests.len(), usage.output), (sent, sent as u64));
    }
}

#[tokio::test]
async fn a_models_failure_ends_the_attempts_and_keeps_their_cost() {
    let (found, usage, requests) = plan(&[BAD], 5).await;
    assert!(matches!(found, Err(PlanError::Model(Error::Unscripted(_)))));
    assert_eq!((requests.len(), usage), (2, Usage::new(10, 1)));
}

#[tokio::test]
async fn a_draft_may_use_the_variables_of_earlier_turns() {
    let model = Arc::new(Scripted::replies(["print(last_answer)"]));
    let planner = Planner::new(model, mail(), Briefing::default(), SourceLimits::default(), 1);
    let variables = [crate::Variable::text("last_answer")];
    let (found, _) = planner.plan(&Task { variables: &variables, ..Task::new("Again") }).await;
    assert_eq!(found.unwrap().imports()[0].0, "last_answer");
}
