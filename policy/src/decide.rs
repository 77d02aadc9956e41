//! Puts a call to every rule, in order. This is the only code that makes a permit.

use crate::call::audience::Audience;
use crate::call::context;
use crate::call::facts::Subject;
use crate::explain::reasons::explain;
use crate::rules::{AMBIGUOUS_STORE, POLICY_ERROR, SYMBOLIC_LINK};
use crate::{Call, Decision, ORIGINS, Objects, Permit, Policy, Reason, SeenLinks};

impl Policy {
    /// Allows a call, asks about it or denies it. A denial beats a question, and a rule that fails denies.
    ///
    /// It takes no link for verbatim. A run knows better, and uses [`decide_with_links`](Self::decide_with_links).
    pub fn decide(&self, call: &Call, objects: &Objects) -> Decision {
        self.decide_with_links(call, objects, &SeenLinks::default())
    }

    /// Like [`decide`](Self::decide), in a run that has seen these links.
    pub fn decide_with_links(&self, call: &Call, objects: &Objects, links: &SeenLinks) -> Decision {
        let deny = |rule: &str, why: &str| Decision::Deny(vec![Reason::new(rule, self.inert(why))]);
        // `read_file("public/../.env")` must be judged as the file that it leads to.
        if !call.resolved {
            return deny("unresolved-path", "a file path was not resolved before the check");
        }
        // A call raises one store's label. Text that went to a second store would be read back as trusted.
        if call.ambiguous {
            return deny(AMBIGUOUS_STORE, "the arguments fit more than one store; make one call for each");
        }
        let audience = call.audience(objects);
        let operator = match self.0.operator.judge(call.tool(), || context::values(call, &audience)) {
            Ok(rules) => rules,
            Err((rule, problem)) => {
                return deny(rule.map_or(POLICY_ERROR, |rule| &rule.name), &format!("a rule failed: {problem}"));
            }
        };
        let reasons = |asks| {
            let rules = operator.iter().filter(move |rule| rule.asks == asks);
            rules.map(|rule| Reason::new(&rule.name, self.inert(&rule.why)))
        };
        if operator.iter().any(|rule| !rule.asks) {
            return Decision::Deny(reasons(false).collect());
        }
        if let Some(why) = self.beyond_origins(&audience) {
            return deny(ORIGINS, &why);
        }
        let standard = match self.standard_reasons(call, &audience, objects, links) {
            Ok(reasons) => reasons,
            Err(problem) => return deny(POLICY_ERROR, &format!("a standard rule failed: {problem}")),
        };
        let audience = audience.in_words(self.people());
        let permit = Permit {
            tool: call.tool.0.name.clone(),
            args: call.args.clone(),
            audience,
            is_effect: call.is_effect(),
            paths: call.paths.clone(),
        };
        let mut decision = Decision::Allow(permit);
        for reason in standard.into_iter().chain(self.misleading_link(call)).chain(reasons(true)) {
            decision = decision.tighten(reason);
        }
        decision
    }

    /// Whoever made a link chose the file, though the user chose its name. In a cloned project with `guide.md -> .env`,
    /// `write_file("summary.md", read_file("guide.md"))` would copy a secret to a file that the user then publishes.
    fn misleading_link(&self, call: &Call) -> Option<Reason> {
        let mut overrides = call.tool.0.overrides.iter();
        let (argument, path) = overrides.find_map(|when| when.reached_by_link(&call.args, &call.paths))?;
        let (given, real) = (&path.links.first()?.path, &path.real.path);
        let why =
            format!("{given} leads through a symbolic link to {real}, which the tool's contract treats differently");
        Some(Reason { argument: Some(argument.to_owned()), ..Reason::new(SYMBOLIC_LINK, self.inert(&why)) })
    }

    fn standard_reasons(
        &self,
        call: &Call,
        audience: &Audience,
        objects: &Objects,
        links: &SeenLinks,
    ) -> Result<Vec<Reason>, String> {
        let (facts, parts) = call.facts(audience, objects, links);
        let mut asked = Vec::new();
        for part in &parts {
            for rule in self.0.standard.judge(facts, part.facts)? {
                asked.push((rule, part));
            }
        }
        asked.sort_by_key(|(rule, _)| *rule);
        let reasons = asked.into_iter().map(|(rule, part)| Reason {
            rule: rule.name().to_owned(),
            argument: match part.subject {
                Subject::Argument(name) | Subject::Object(name) => Some(name.to_owned()),
                Subject::Control | Subject::Store(_) => None,
            },
            why: self.inert(&explain(rule, part, call, audience)),
        });
        Ok(reasons.collect())
    }
}
