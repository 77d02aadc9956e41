//! The servers of one config: giving their tools to an agent, starting them and stopping them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use bactrian::{Contract, Tool, model::Model, quarantine::Detector};
use futures::future::join_all;

use crate::{
    Consent, Error, ServerConfig, Terminal,
    consent::{Agreed, ConsentRecord},
    elicit::User,
    lock::Lock,
    names::identifier,
    offer::Offer,
    page, protected,
    server::{Server, check_hosts},
    supervisor::Supervisor,
    tools::{self, Route},
    undescribed::{self, UndescribedTool},
};

/// The MCP servers and web pages of one config. They stop at [`close`](Self::close), when the host and its tools are dropped, or
/// when this process ends in any way.
pub struct Host {
    pub(crate) folder: PathBuf,
    pub(crate) servers: Vec<Server>,
    pub(crate) user: Option<Arc<User>>,
    pub(crate) detector: Option<Detector>,
    /// One for each server that may be started.
    pub(crate) connections: Vec<Arc<Supervisor>>,
    /// One for each server, once the host is open.
    routes: Vec<Route>,
    /// The text of the saved plan that is about to run, or nothing.
    expected: String,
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
        let (connections, routes, expected) = Default::default();
        Ok(Self { folder, servers, user: None, detector: None, connections, routes, expected }.protect(profiles))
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

    /// Has [`open`](Self::open) start the programs whose tools stand in this saved plan's text, so that they start while the
    /// agent is built. That takes longer with each tool, used or not.
    #[must_use]
    pub fn expecting(mut self, plan: &str) -> Self {
        self.expected = plan.into();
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

    /// Takes consent to a server's `page`, and shows it in a window until the user closes the browser. What they sign in
    /// to there stays signed in for [`pin`](Self::pin) and for runs.
    pub async fn sign_in(&self, server: &str, consent: &mut impl Consent) -> Result<(), Error> {
        let refuse = |problem: &str| Error::Config { server: server.into(), problem: problem.into() };
        let server = self.server(server)?;
        match server.launch.page() {
            None => Err(refuse("it has no `page`. A server with a `url` signs in during `bactrian pin`")),
            Some(page) if page.attach.is_some() => Err(refuse("it has `attach`, so sign in in that browser")),
            Some(page) => {
                page::sign_in(Agreed::ask(server, ConsentRecord::read(server)?.as_ref(), consent)?, page).await
            }
        }
    }

    /// The tools in `bactrian.lock`, to plan and check with. Nothing is started, so a call to one of them fails.
    ///
    /// The servers that are [not in it](Self::unpinned) are left out. If all are, that is an error.
    pub fn pinned_tools(&self) -> Result<Vec<Tool>, Error> {
        let (lock, mut all) = (self.lock()?, Vec::new());
        for (server, offer) in self.pinned(&lock)? {
            tools::check_contracts(server, offer)?;
            all.extend(tools::tools(server, offer, None));
        }
        Ok(all)
    }

    /// The servers that `bactrian.lock` does not have, each with the error that says so.
    pub fn unpinned(&self) -> Result<Vec<(String, Error)>, Error> {
        let lock = self.lock()?;
        Ok(self.servers.iter().filter_map(|server| Some((server.name.clone(), lock.offer(server).err()?))).collect())
    }

    /// The tools in `bactrian.lock` that have no contract, and so ask at every call. Nothing is started.
    pub fn undescribed(&self) -> Result<Vec<UndescribedTool>, Error> {
        let lock = self.lock()?;
        Ok(self.pinned(&lock)?.into_iter().flat_map(|(server, offer)| undescribed::tools(server, offer)).collect())
    }

    /// Gives a tool a contract while its server runs. It applies to what [`tools`](Self::tools) gives from now on.
    pub fn describe(&mut self, tool: &UndescribedTool, contract: Contract) {
        if let Some(server) = self.servers.iter_mut().find(|server| server.name == tool.server) {
            server.contracts.insert(tool.key.clone(), contract);
        }
    }

    /// The tools that [`open`](Self::open) gave, under their present contracts.
    pub fn tools(&self) -> Result<Vec<Tool>, Error> {
        let mut all = Vec::new();
        for (server, route) in self.servers.iter().zip(&self.routes) {
            match &route.supervisor {
                Ok(supervisor) => all.extend(tools::tools(server, supervisor.pinned(), Some(route))),
                Err(_) => all.extend(tools::tools(server, &self.last_known_offer(server)?, Some(route))),
            }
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

    /// Whether [`open`](Self::open) could use the server of this name. Nothing is started.
    pub fn is_pinned(&self, name: &str) -> bool {
        self.server(name).and_then(|server| self.supervise(server, &self.lock()?)).is_ok()
    }

    /// Gives the pinned tools, and starts nothing. A server starts when a plan needs it. One that is down, or a tool that
    /// has changed, stops only the plans that could call it.
    ///
    /// The planner learns nothing of a server that is [unusable](Self::unusable). If all are, that is an error. Call this
    /// again after a new pin: the servers whose pins are the same keep running.
    pub async fn open(&mut self) -> Result<Vec<Tool>, Error> {
        let lock = self.lock()?;
        let route = |server| Route { supervisor: self.supervise(server, &lock), needs_pin: Arc::default() };
        self.routes = self.servers.iter().map(route).collect();
        let now = self.routes.iter().flat_map(|route| route.supervisor.as_ref().ok().cloned()).collect();
        let mut outdated = std::mem::replace(&mut self.connections, now);
        outdated.retain(|old| !self.connections.iter().any(|kept| Arc::ptr_eq(kept, old)));
        join_all(outdated.iter().map(|supervisor| supervisor.close())).await;
        for supervisor in self.connections.iter().filter(|_| !self.expected.is_empty()) {
            let server = identifier(supervisor.name());
            if supervisor
                .pinned()
                .tools
                .keys()
                .any(|key| self.expected.contains(&format!("{server}.{}", identifier(key))))
            {
                supervisor.warm_up();
            }
        }
        match self.unusable().next() {
            Some(error) if self.connections.is_empty() => Err(error.clone()),
            _ => self.tools(),
        }
    }

    /// Why [`open`](Self::open) could not use a server: it is not pinned, lacks consent, or has a contract for no tool.
    pub fn unusable(&self) -> impl Iterator<Item = &Error> {
        self.routes.iter().filter_map(|route| route.supervisor.as_ref().err())
    }

    /// The names of the servers that have stopped a plan since this was last asked, and that a new pin would mend.
    pub fn take_needed_pins(&self) -> Vec<String> {
        let needed =
            self.servers.iter().zip(&self.routes).filter(|(_, it)| it.needs_pin.swap(false, Ordering::Relaxed));
        needed.map(|(server, _)| server.name.clone()).collect()
    }

    /// Like [`open`](Self::open), for a program that needs every server. It starts them all at once.
    ///
    /// None starts unless this user consented to all, and none stays running unless all are as pinned.
    pub async fn connect(&mut self) -> Result<Vec<Tool>, Error> {
        let tools = self.open().await?;
        let started = match self.unusable().next() {
            Some(error) => Err(error.clone()),
            None => join_all(self.connections.iter().map(|server| server.prepare_all())).await.into_iter().collect(),
        };
        if started.is_err() {
            self.close().await;
        }
        started.map(|()| tools)
    }

    /// Starts each server as [`connect`](Self::connect) would, and stops it again. One that fails does not stop the
    /// others. It gives each server's name, with the number of its tools.
    pub async fn try_each(&self) -> Vec<(String, Result<usize, Error>)> {
        let lock = self.lock();
        let try_one = async |server: &Server| -> Result<usize, Error> {
            let supervisor = self.supervise(server, lock.as_ref().map_err(Error::clone)?)?;
            let started = supervisor.prepare_all().await;
            supervisor.stop().await;
            started.map(|()| tools::entries(server, supervisor.pinned()).len())
        };
        let names = self.servers.iter().map(|server| server.name.clone());
        names.zip(join_all(self.servers.iter().map(try_one)).await).collect()
    }

    /// Stops every server, and waits until they are gone. Later calls to their tools fail.
    pub async fn close(&mut self) {
        join_all(self.connections.iter().map(|connection| connection.close())).await;
        (self.connections, self.routes) = Default::default();
    }

    pub(crate) fn server(&self, name: &str) -> Result<&Server, Error> {
        self.servers.iter().find(|server| server.name == name).ok_or_else(|| {
            let names: Vec<_> = self.servers.iter().map(|server| format!("`{}`", server.name)).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            Error::Config { server: name.into(), problem: format!("there is no such server. The config has {names}") }
        })
    }

    pub(crate) fn supervisor(&self, server: &Server) -> Option<&Arc<Supervisor>> {
        self.connections.iter().find(|supervisor| supervisor.name() == server.name)
    }

    /// The supervisor of a server that may be started. It is the present one, unless the pin has changed.
    fn supervise(&self, server: &Server, lock: &Lock) -> Result<Arc<Supervisor>, Error> {
        let offer = lock.offer(server)?;
        Agreed::earlier(server, offer)?;
        tools::check_contracts(server, offer)?;
        let present = self.supervisor(server).filter(|supervisor| supervisor.pinned() == offer).cloned();
        Ok(present.unwrap_or_else(|| Arc::new(Supervisor::new(server, offer, self.user.clone()))))
    }

    /// What the policy is told of a server that cannot be used. It must still know that server's tools: rules name them, and
    /// a file that one of them wrote last week may be run by another server today. What this user consented to comes
    /// first, so that an edit of the lock file cannot make it forget one.
    fn last_known_offer(&self, server: &Server) -> Result<Offer, Error> {
        Ok(match ConsentRecord::read(server) {
            Ok(Some(record)) => record.offer,
            Ok(None) | Err(_) => self.lock()?.offer(server).cloned().unwrap_or_default(),
        })
    }

    fn pinned<'a>(&self, lock: &'a Lock) -> Result<Vec<(&Server, &'a Offer)>, Error> {
        let pinned: Vec<_> =
            self.servers.iter().filter_map(|server| Some((server, lock.offer(server).ok()?))).collect();
        if let (true, Some(first)) = (pinned.is_empty(), self.servers.first()) {
            lock.offer(first)?;
        }
        Ok(pinned)
    }

    fn lock(&self) -> Result<Lock, Error> {
        let mut lock = if self.servers.is_empty() { Lock::default() } else { Lock::read(&self.folder)? };
        for server in self.servers.iter().filter(|server| server.supplied.is_some()) {
            if let Some(record) = ConsentRecord::read(server)? {
                lock.insert(server, record.offer);
            }
        }
        Ok(lock)
    }
}

impl std::fmt::Debug for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let servers: Vec<_> = self.servers.iter().map(|server| &server.name).collect();
        f.debug_struct("Host").field("folder", &self.folder).field("servers", &servers).finish_non_exhaustive()
    }
}
