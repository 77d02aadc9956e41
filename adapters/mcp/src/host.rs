//! The servers of one config: pinning them, starting them and stopping them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bactrian::{
    Contract, Tool,
    model::{Model, Usage},
    quarantine::Detector,
};
use futures::future::join_all;

use crate::{
    Consent, Error, Review, ServerConfig, Terminal,
    consent::{Agreed, ConsentRecord},
    draft,
    elicit::User,
    lock::Lock,
    names::identifier,
    offer::Offer,
    page, protected,
    running::RunningServer,
    screen::screen,
    server::{Server, check_hosts},
    text::line,
    tools,
    undescribed::{self, UndescribedTool},
};

/// The MCP servers and web pages of one config. They stop at [`close`](Self::close), when the host and its tools are dropped, or
/// when this process ends in any way.
pub struct Host {
    folder: PathBuf,
    servers: Vec<Server>,
    user: Option<Arc<User>>,
    detector: Option<Detector>,
    pub(crate) connections: Vec<Arc<RunningServer>>,
    /// What each of the running servers offers, as it was pinned when they started.
    offers: Vec<Offer>,
}

/// What [`Host::pin`] did for one server.
#[derive(Debug)]
#[non_exhaustive]
pub struct Pinned {
    /// The server's name in the config.
    pub server: String,
    /// Its tools, as a plan calls them.
    pub tools: Vec<String>,
    /// Draft contracts in TOML for the tools that have none, or nothing. They take effect only once the operator has
    /// put them in the config.
    pub drafts: String,
    /// The tools that the detector withheld, by the server's names for them, safe to put on a terminal.
    pub withheld: Vec<String>,
    /// What the detector read and wrote, if there is one.
    pub detector_usage: Option<Usage>,
    /// Each draft, after its tool's key.
    each_draft: Vec<(String, String)>,
}

impl Pinned {
    /// Drops the drafts of the tools that have been given a contract since.
    pub fn keep_drafts(&mut self, undescribed: &[UndescribedTool]) {
        self.each_draft
            .retain(|(key, _)| undescribed.iter().any(|tool| tool.server == self.server && tool.key == *key));
        self.drafts = draft::joined(&self.each_draft);
    }
}

impl Host {
    /// Checks the config, and starts nothing.
    ///
    /// Servers run in `folder`, which holds `bactrian.lock`. Consent and logs go under `home`, which must be this
    /// user's own and no part of a project that others can write.
    pub fn new(
        servers: BTreeMap<String, ServerConfig>,
        folder: impl AsRef<Path>,
        home: impl AsRef<Path>,
    ) -> Result<Self, Error> {
        // The folder of a bare file name is the empty path.
        let (folder, home) = (Path::new(".").join(folder), home.as_ref());
        let folder = folder.canonicalize().map_err(|cause| Error::File { path: folder, cause })?;
        let home = std::path::absolute(home).map_err(|cause| Error::File { path: home.to_owned(), cause })?;
        let servers = servers.into_iter().map(|(name, config)| Server::new(name, config, &folder, &home));
        let mut servers = servers.collect::<Result<Vec<_>, _>>()?;
        let scripts: Vec<_> = servers.iter().flat_map(protected::scripts).collect();
        servers.iter_mut().for_each(|server| server.scripts.clone_from(&scripts));
        let mut taken = BTreeMap::new();
        for server in &servers {
            let name = identifier(&server.name);
            if let Some(other) = taken.insert(name.clone(), &server.name) {
                return Err(
                    server.misconfigured(format!("plans would call both it and `{other}` `{name}`. Rename one"))
                );
            }
        }
        check_hosts(&servers)?;
        let profiles: Vec<_> =
            servers.iter().filter_map(|server| Some(server.profile(server.launch.page()?))).collect();
        let (connections, offers) = Default::default();
        Ok(Self { folder, servers, user: None, detector: None, connections, offers }.protect(profiles))
    }

    /// Has the servers work on another folder than the config's. A call's relative paths start there, and an argument
    /// or a sandbox's path that is just `.` stands for it.
    ///
    /// The servers still start in the config's folder. In a cloned project, `npx` or `python -m` would run its code.
    pub fn working_in(mut self, folder: &Path) -> Result<Self, Error> {
        let folder = folder.canonicalize().map_err(|cause| Error::File { path: folder.to_owned(), cause })?;
        self.servers.iter_mut().for_each(|server| server.working_folder.clone_from(&folder));
        Ok(self)
    }

    /// Lets servers ask the user to sign in, and for input during a call. Without a terminal, both are declined.
    ///
    /// The host then applies `tool_timeout` itself, in place of the agent, so that the user's time does not count.
    #[must_use]
    pub fn terminal(mut self, terminal: impl Terminal + 'static, tool_timeout: Duration) -> Self {
        self.user = Some(Arc::new(User::new(terminal, tool_timeout)));
        self
    }

    /// Has [`pin`](Self::pin) put each tool's name, description and schemas to `model`. A hit leaves the tool out.
    #[must_use]
    pub fn detector(mut self, model: impl Model + 'static) -> Self {
        self.detector = Some(Detector::new(Arc::new(model)));
        self
    }

    /// Names more files that govern the agent, such as its config. The ready contracts for files treat them as they
    /// do `bactrian.toml`, the lock file and `home`.
    #[must_use]
    pub fn protect(mut self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let files: Vec<_> = files.into_iter().map(|file| self.folder.join(file)).collect();
        self.servers.iter_mut().for_each(|server| server.own.extend_from_slice(&files));
        self
    }

    /// Takes consent to each server's command, starts it, takes consent to its tools, and writes `bactrian.lock`.
    ///
    /// Only what is new to this user is asked. If a server fails or is declined, the lock file stays as it was, and
    /// the consent given so far is kept.
    pub async fn pin(&self, consent: &mut impl Consent) -> Result<Vec<Pinned>, Error> {
        let (mut lock, mut report) = (Lock::default(), Vec::new());
        for server in &self.servers {
            let record = ConsentRecord::read(server)?;
            let agreed = Agreed::ask(server, record.as_ref(), consent)?;
            let (connection, mut listing) = RunningServer::open(agreed, self.user.clone(), None).await?;
            connection.close().await;
            let detector_usage = match &self.detector {
                Some(detector) => Some(screen(detector, server, &mut listing.offer).await?),
                None => None,
            };
            listing.tools.retain(|tool| !listing.offer.withheld.contains(&*tool.name));

            let before = record.as_ref().map(|record| &record.offer);
            if before != Some(&listing.offer) {
                Review::of_offer(server, before, &listing.offer).put_to(consent)?;
            }
            ConsentRecord { launch: server.launch.clone(), offer: listing.offer.clone() }.write(server)?;

            let entries = tools::entries(server, &listing.offer);
            let each_draft = draft::contracts(server, &listing.tools, &entries);
            report.push(Pinned {
                server: server.name.clone(),
                tools: entries.iter().map(|entry| format!("{}.{}", identifier(&server.name), entry.name)).collect(),
                drafts: draft::joined(&each_draft),
                each_draft,
                withheld: listing.offer.withheld.iter().map(|name| line(name)).collect(),
                detector_usage,
            });
            lock.insert(server, listing.offer);
        }
        lock.write(&self.folder)?;
        Ok(report)
    }

    /// Takes consent to a server's `page`, and shows it in a window until the user closes the browser. What they sign in
    /// to there stays signed in for [`pin`](Self::pin) and [`connect`](Self::connect).
    pub async fn sign_in(&self, server: &str, consent: &mut impl Consent) -> Result<(), Error> {
        let refuse = |problem: &str| Error::Config { server: server.into(), problem: problem.into() };
        let server =
            self.servers.iter().find(|it| it.name == server).ok_or_else(|| refuse("there is no such server"))?;
        match server.launch.page() {
            None => Err(refuse("it has no `page`. A server with a `url` signs in during `bactrian pin`")),
            Some(page) if page.attach.is_some() => Err(refuse("it has `attach`, so sign in in that browser")),
            Some(page) => {
                page::sign_in(Agreed::ask(server, ConsentRecord::read(server)?.as_ref(), consent)?, page).await
            }
        }
    }

    /// The tools in `bactrian.lock`, to plan and check with. Nothing is started, so a call to one of them fails.
    pub fn pinned_tools(&self) -> Result<Vec<Tool>, Error> {
        let lock = self.lock()?;
        let each = self.servers.iter().map(|server| tools::tools(server, lock.offer(server)?, None));
        Ok(each.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    /// The tools in `bactrian.lock` that have no contract, and so ask at every call. Nothing is started.
    pub fn undescribed(&self) -> Result<Vec<UndescribedTool>, Error> {
        let (lock, mut tools) = (self.lock()?, Vec::new());
        for server in &self.servers {
            tools.extend(undescribed::tools(server, lock.offer(server)?));
        }
        Ok(tools)
    }

    /// Gives a tool a contract while its server runs. It applies to what [`tools`](Self::tools) gives from now on.
    pub fn describe(&mut self, tool: &UndescribedTool, contract: Contract) {
        if let Some(server) = self.servers.iter_mut().find(|server| server.name == tool.server) {
            server.contracts.insert(tool.key.clone(), contract);
        }
    }

    /// The tools of the running servers, as [`connect`](Self::connect) gave them, under their present contracts.
    pub fn tools(&self) -> Result<Vec<Tool>, Error> {
        let mut all = Vec::new();
        for ((server, offer), connection) in self.servers.iter().zip(&self.offers).zip(&self.connections) {
            all.extend(tools::tools(server, offer, Some(connection))?);
        }
        Ok(all)
    }

    /// Whether this user consented to every server, and to its tools in `bactrian.lock`. Nothing is started.
    ///
    /// A planner trusts the tools' descriptions, so check this before giving it the [`pinned_tools`](Self::pinned_tools)
    /// of a lock file that others can write.
    pub fn check_consent(&self) -> Result<(), Error> {
        let lock = self.lock()?;
        for server in &self.servers {
            Agreed::earlier(server, lock.offer(server)?)?;
        }
        Ok(())
    }

    /// Starts all servers at once, and gives their pinned tools.
    ///
    /// None starts unless this user consented to all, and none stays running unless all are as pinned.
    pub async fn connect(&mut self) -> Result<Vec<Tool>, Error> {
        let lock = self.lock()?;
        let mut checked = Vec::new();
        for server in &self.servers {
            let offer = lock.offer(server)?;
            checked.push((Agreed::earlier(server, offer)?, offer));
            tools::check_contracts(server, offer, &tools::entries(server, offer))?;
        }
        let offers = checked.iter().map(|(_, offer)| Offer::clone(offer)).collect();
        let started = join_all(checked.into_iter().map(|(agreed, offer)| self.start(agreed, offer))).await;
        if started.iter().any(Result::is_err) {
            // A browser that was only dropped would not save its cookies, or would keep its tab.
            join_all(started.iter().flatten().map(|(connection, _)| connection.close())).await;
        }
        let (connections, tools): (Vec<_>, Vec<_>) = started.into_iter().collect::<Result<_, _>>()?;
        self.connections.extend(connections);
        self.offers = offers;
        Ok(tools.into_iter().flatten().collect())
    }

    /// Starts each server as [`connect`](Self::connect) would, and stops it again. One that fails does not stop the
    /// others. It gives each server's name, with the number of its tools.
    pub async fn try_each(&self) -> Vec<(String, Result<usize, Error>)> {
        let try_one = async |server: &Server| -> Result<usize, Error> {
            let lock = self.lock()?;
            let offer = lock.offer(server)?;
            let agreed = Agreed::earlier(server, offer)?;
            tools::check_contracts(server, offer, &tools::entries(server, offer))?;
            let (connection, tools) = self.start(agreed, offer).await?;
            connection.close().await;
            Ok(tools.len())
        };
        let names = self.servers.iter().map(|server| server.name.clone());
        names.zip(join_all(self.servers.iter().map(try_one)).await).collect()
    }

    /// Whether a page's browser has stopped by itself. It is not started again, as an MCP server is.
    pub async fn has_lost_a_server(&self) -> bool {
        self.connections.iter().any(|connection| connection.has_stopped())
    }

    /// Stops every server, and waits until they are gone. Later calls to their tools fail.
    pub async fn close(&mut self) {
        join_all(self.connections.iter().map(|connection| connection.close())).await;
        self.connections.clear();
    }

    fn lock(&self) -> Result<Lock, Error> {
        if self.servers.is_empty() { Ok(Lock::default()) } else { Lock::read(&self.folder) }
    }

    async fn start(&self, agreed: Agreed<'_>, pinned: &Offer) -> Result<(Arc<RunningServer>, Vec<Tool>), Error> {
        let server = agreed.server();
        let (connection, listing) = RunningServer::open(agreed, self.user.clone(), Some(pinned)).await?;
        let departures = pinned.departures(&listing.offer, &server.exclude);
        if !departures.is_empty() {
            connection.close().await;
            let is_missing =
                pinned.tools.keys().any(|key| !listing.offer.tools.contains_key(key) && !server.exclude.contains(key));
            let hint =
                server.launch.page().filter(|_| is_missing).map(|_| ". If you are signed out, run `bactrian sign-in`");
            return Err(server.not_pinned(departures.join(", ") + hint.unwrap_or_default()));
        }
        let connection = Arc::new(connection);
        let tools = tools::tools(server, pinned, Some(&connection))?;
        Ok((connection, tools))
    }
}

impl std::fmt::Debug for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let servers: Vec<_> = self.servers.iter().map(|server| &server.name).collect();
        f.debug_struct("Host").field("folder", &self.folder).field("servers", &servers).finish_non_exhaustive()
    }
}
