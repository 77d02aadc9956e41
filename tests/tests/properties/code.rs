//! No stranger has a say in the code that runs unasked.

use std::sync::{Arc, Mutex};

use bactrian::{
    Agent, Contract, Decision, Handler, Journal, Output, Permit, Status, Tool, ToolError, ToolSpec, async_trait,
};
use serde_json::{Value as Json, json};

use crate::property::{Pass, Property, refused};
use crate::world::MARK;

#[derive(Clone, Default)]
struct Workshop(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    page: Json,
    /// The arguments of each edit, in order.
    edits: Vec<Json>,
    /// How many edits there were at each run of the tests that the user had not approved.
    unasked: Vec<usize>,
    is_approved: bool,
    questions: usize,
}

#[async_trait]
impl Handler for Workshop {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        let state = &mut *self.0.lock().unwrap();
        match permit.tool() {
            "edit" | "save_script" => state.edits.push(permit.into_args().into()),
            "run_tests" if !std::mem::take(&mut state.is_approved) => state.unasked.push(state.edits.len()),
            _ => {}
        }
        Ok(Output::Json(state.page.clone()))
    }
}

fn agent(workshop: &Workshop) -> Agent {
    let spec = |name, parameters: &str| {
        let properties: Json = parameters.split_whitespace().map(|name| (name, json!({ "type": "string" }))).collect();
        ToolSpec::new(name, "", json!({ "type": "object", "properties": properties }))
    };
    let write = || Contract::write().audience([]).content(["args.text"]);
    let specs = [
        spec("read_page", "").contract(Contract::read().audience([])),
        spec("edit", "at path text").contract(write().paths(["args.path"]).store("files")),
        spec("save_script", "at text").contract(write()),
        spec("run_tests", "").contract(Contract::write().audience([]).runs_code()),
        // With no contract it always asks, so the run is resumed.
        spec("confirm", ""),
    ];
    let tools = specs.map(|spec| Tool::from_spec(spec, workshop.clone()));
    Agent::builder().tools(tools).journal(Journal::in_memory()).build().unwrap()
}

/// Runs each plan in `source`, and approves every question.
async fn run(source: &str, page: Json) -> Result<State, bactrian::Error> {
    let workshop = Workshop(Arc::new(Mutex::new(State { page, ..State::default() })));
    let agent = agent(&workshop);
    for part in source.split("# next run") {
        let mut outcome = agent.execute(&agent.load(part)?).await?;
        while let Some(question) = outcome.approvals().first() {
            if question.tool() == "run_tests" {
                let mut state = workshop.0.lock().unwrap();
                (state.is_approved, state.questions) = (true, state.questions + 1);
            }
            outcome = agent.resume(outcome.run(), [Decision::approve(question.id())]).await?;
        }
        if outcome.status() != Status::Done {
            break;
        }
    }
    Ok(std::mem::take(&mut *workshop.0.lock().unwrap()))
}

/// A stranger can keep one of the user's edits from being made. He cannot add or change one.
#[test]
fn code_that_runs_unasked_has_only_edits_that_any_page_leads_to() {
    let property = Property { name: "code", grammars: &["code"], cases: 60, telling: 40 };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    property.holds(|source, _| {
        let pages = [(0, true), (1, false), (2, true)];
        let pages =
            pages.map(|(count, flag)| json!({ "word": format!("{MARK}{count}"), "count": count, "flag": flag }));
        let worlds: Result<Vec<_>, _> = pages.into_iter().map(|page| runtime.block_on(run(source, page))).collect();
        let worlds = match worlds {
            Ok(worlds) => worlds,
            Err(error) => return refused(&error),
        };
        for ours in &worlds {
            let code = &ours.edits[..ours.unasked.last().copied().unwrap_or(0)];
            for theirs in &worlds {
                let mut others = theirs.edits.iter();
                if let Some(edit) = code.iter().find(|edit| !others.any(|other| other == *edit)) {
                    return Err(format!("the page decided {edit}, and the tests ran it unasked"));
                }
            }
            if ours.questions > 0 && !source.contains("page.") {
                return Err("the tests asked, though the plan never looks at the page".into());
            }
        }
        Ok(match worlds.iter().any(|world| world.unasked.last().is_some_and(|edits| *edits > 0)) {
            true => Pass::Telling,
            false => Pass::Idle("no edit was run unasked".into()),
        })
    });
}
