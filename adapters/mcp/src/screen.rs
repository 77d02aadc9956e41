//! Putting a server's tools to the detector, before the user or the planner reads them.

use bactrian::{
    model::Usage,
    quarantine::{Detector, Finding},
};

use crate::{Error, offer::Offer, server::Server, text::shell_word};

/// Withholds each tool that is a hit, and gives what that cost. A tool that gets no finding is an error.
pub(crate) async fn screen(detector: &Detector, server: &Server, offer: &mut Offer) -> Result<Usage, Error> {
    let mut spent = Usage::default();
    for (name, tool) in std::mem::take(&mut offer.tools) {
        let returns = tool.returns.as_ref().map(|schema| format!("\nreturns: {schema}")).unwrap_or_default();
        let text = format!("{name}: {}\narguments: {}{returns}", tool.description, tool.arguments);
        let failed = |problem| Error::Detector { server: server.name.clone(), problem };
        let (finding, usage) = detector.judge_tool(&text).await.map_err(|error| failed(error.to_string()))?;
        if finding == Finding::Unreadable {
            return Err(failed(format!(
                "it gave no valid reply about the tool {}. Check that its model can keep to a JSON schema, or put that \
                 tool in `exclude`",
                shell_word(&name)
            )));
        }
        spent += usage;
        if finding.is_hit() {
            // This target is exported, so the tool's name, which the server chose, stays out.
            tracing::event!(name: "bactrian.detector_hit", target: "bactrian::monitor", tracing::Level::WARN, {
                "monotonic_counter.bactrian.detector_hits" = 1_u64,
                "bactrian.server" = server.name,
            });
            offer.withheld.insert(name);
        } else {
            offer.tools.insert(name, tool);
        }
    }
    Ok(spent)
}
