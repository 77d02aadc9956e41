//! The client's own models, and recordings.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use bactrian::async_trait;
use bactrian::model::{self, Model, Recording, Reply, Request, Usage};
use bactrian_config::{Consented, Error};
use serde::Deserialize;
use serde_json::json;

use crate::fault::Fault;
use crate::lock;
use crate::peer::{NoResult, Peer, current_request};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelParams {
    /// The name of a model that the client asks itself.
    client: Option<String>,
    replay: Option<PathBuf>,
    /// Where to keep the replies of the role's model, whichever that is.
    record: Option<PathBuf>,
}

/// The recordings that are being made, by their files. The lock has one save end before the next begins.
#[derive(Default)]
pub struct Recordings(Mutex<BTreeMap<PathBuf, Recording>>);

impl Recordings {
    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    /// This blocks.
    pub fn save(&self) -> Result<(), model::Error> {
        lock(&self.0).iter().try_for_each(|(path, recording)| recording.save(path))
    }
}

/// Puts each model in its role.
pub fn install(
    mut project: Consented,
    models: BTreeMap<String, ModelParams>,
    peer: &Peer,
) -> Result<(Consented, Recordings), Fault> {
    let mut recordings = BTreeMap::new();
    for (role, ModelParams { client, replay, record }) in models {
        let given: Option<Arc<dyn Model>> = match (client, replay) {
            (Some(name), None) => Some(Arc::new(ClientModel { name, role: role.clone(), peer: peer.clone() })),
            (None, Some(path)) => Some(Arc::new(Recording::replay(path).map_err(Error::invalid)?)),
            (None, None) => project.models().by_role().into_iter().find(|(name, _)| *name == role).map(|it| it.1),
            (Some(_), Some(_)) => return Err(Fault::params("a model has `client` or `replay`, and not both")),
        };
        let mut model = given.ok_or_else(|| Fault::params(format_args!("the {role} has no model")))?;
        if let Some(path) = record {
            let recording = Recording::record(model);
            if recordings.insert(path, recording.clone()).is_some() {
                return Err(Fault::params("two models are recorded in one file; give each its own"));
            }
            model = Arc::new(recording);
        }
        project = project.with_model(&role, model)?;
    }
    Ok((project, Recordings(Mutex::new(recordings))))
}

struct ClientModel {
    name: String,
    role: String,
    peer: Peer,
}

#[derive(Deserialize)]
struct Completion {
    text: String,
    #[serde(default)]
    usage: Usage,
}

#[async_trait]
impl Model for ClientModel {
    fn name(&self) -> &str {
        &self.name
    }

    async fn complete(&self, request: &Request) -> Result<Reply, model::Error> {
        let params = json!({ "request": current_request(), "role": self.role, "messages": request.messages, "format": request.format });
        let reply = self.peer.request("complete", params).await.map_err(|cause| match cause {
            NoResult::Refused(fault) => model::Error::Unavailable(bactrian::inert(&fault.message).into()),
            NoResult::NotSent | NoResult::Lost => {
                model::Error::Unavailable("the program that has the model has ended".into())
            }
        })?;
        let Completion { text, usage } = serde_json::from_str(reply.get()).map_err(|_| {
            model::Error::Malformed("the client's model must give a text, and may give whole numbers of tokens".into())
        })?;
        Ok(Reply::new(text, usage))
    }
}
