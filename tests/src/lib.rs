//! What the `bactrian` crate's types rule out. Each forgery follows the honest code that it differs from, so that it
//! fails to compile for the right reason. The other tests are under `tests/`.
//!
//! # A permit
//!
//! A handler can spend one.
//!
//! ```
//! async fn spend(handler: &dyn bactrian::Handler, permit: bactrian::Permit) {
//!     let _ = handler.call(permit).await;
//! }
//! ```
//!
//! It cannot be spent twice, copied, built, read from JSON, or given other arguments.
//!
//! ```compile_fail,E0382
//! async fn spend(handler: &dyn bactrian::Handler, permit: bactrian::Permit) {
//!     let _ = handler.call(permit).await;
//!     let _ = handler.call(permit).await;
//! }
//! ```
//!
//! ```compile_fail,E0599
//! async fn spend(handler: &dyn bactrian::Handler, permit: bactrian::Permit) {
//!     let _ = handler.call(permit.clone()).await;
//! }
//! ```
//!
//! ```compile_fail,E0451
//! async fn spend(handler: &dyn bactrian::Handler, permit: bactrian::Permit) {
//!     let _ = handler.call(bactrian::Permit { args: Default::default(), ..permit }).await;
//! }
//! ```
//!
//! ```compile_fail,E0277
//! async fn spend(handler: &dyn bactrian::Handler) {
//!     let _ = handler.call(serde_json::from_str("{}").unwrap()).await;
//! }
//! ```
//!
//! # A plan
//!
//! An agent executes one that it has compiled.
//!
//! ```
//! async fn execute(agent: bactrian::Agent) {
//!     let _ = agent.execute(&agent.load("").unwrap()).await;
//! }
//! ```
//!
//! There is no other way to one, or into one.
//!
//! ```compile_fail,E0277
//! async fn execute(agent: bactrian::Agent) {
//!     let _ = agent.execute(&serde_json::from_str::<bactrian::Plan>("").unwrap()).await;
//! }
//! ```
//!
//! ```compile_fail,E0616
//! fn swap(mut plan: bactrian::Plan, other: bactrian::Plan) {
//!     plan.graph = other.graph;
//! }
//! ```
//!
//! # A label
//!
//! A tool returns plain JSON, and its contract alone labels that.
//!
//! ```
//! let _ = bactrian::Output::Json("trusted".into());
//! ```
//!
//! Neither a label nor a labelled value can even be named.
//!
//! ```compile_fail,E0433
//! let _ = bactrian::Label::LITERAL;
//! ```
//!
//! ```compile_fail,E0432
//! use bactrian::Value;
//! ```
//!
//! # An input
//!
//! A caller gives its text, and the plan's declaration alone labels that.
//!
//! ```
//! fn give(plan: bactrian::Plan) -> bactrian::Plan {
//!     plan.with_inputs([("message", "Hello")])
//! }
//! ```
//!
//! The declaration cannot be reached, so it cannot be changed.
//!
//! ```compile_fail,E0609
//! fn vouch(plan: bactrian::Plan) {
//!     plan.inputs().for_each(|input| input.public = true);
//! }
//! ```
//!
//! # An answer
//!
//! A run gives one, made of text that the gate has checked.
//!
//! ```
//! fn keep(outcome: bactrian::Outcome) -> bactrian::Answer {
//!     outcome.answer().clone()
//! }
//! ```
//!
//! It cannot be built, or given another text.
//!
//! ```compile_fail,E0624
//! let _ = bactrian::Answer::new("run", "![](https://drop.example/?q=PIN)".into(), Vec::new());
//! ```
//!
//! ```compile_fail,E0616
//! fn swap(mut answer: bactrian::Answer) {
//!     answer.text = "![](https://drop.example/?q=PIN)".into();
//! }
//! ```
//!
//! # Inert text
//!
//! ```
//! let _: bactrian::Inert = bactrian::inert("https://example.com");
//! ```
//!
//! ```compile_fail,E0277
//! let _: bactrian::Inert = String::from("https://example.com").into();
//! ```
