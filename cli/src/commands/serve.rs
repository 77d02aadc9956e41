//! `bactrian serve`.

use std::io::{self, IsTerminal};
use std::path::Path;

use bactrian::{Agent, journal, visible};
use bactrian_config::Error;
use bactrian_web::{About, Agents, Keys, Port};

use crate::report::CommandReport;
use crate::session::Session;
use crate::{demo, output};

/// Serve a web page and an HTTP API on this machine, and open the page. If it is served already, open another tab
#[derive(clap::Args)]
pub struct ServeArgs {
    /// Serve a demo with scripted models. It needs no config and no download
    #[arg(long, conflicts_with_all = ["config", "user"])]
    demo: bool,
    /// The port [default: the one that this config had last time, or else a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Open no browser
    #[arg(long)]
    no_open: bool,
    /// Open no browser, and print a link that signs one tab in
    #[arg(long)]
    link: bool,
    /// Only print a new token for the HTTP API
    #[arg(long, conflicts_with_all = ["demo", "port", "no_open", "link", "revoke"])]
    new_token: bool,
    /// Only revoke every token, and sign every tab out
    #[arg(long, conflicts_with_all = ["demo", "port", "no_open", "link"])]
    revoke: bool,
}

impl ServeArgs {
    pub async fn execute(self, session: &mut Session) -> Result<CommandReport, Error> {
        let home = journal::home()?;
        let keys = Keys::open(&home).map_err(unwritable)?;
        if self.new_token {
            let token = keys.new_token().map_err(unwritable)?;
            return Ok(CommandReport::done(&token).with("token", token));
        }
        if self.revoke {
            keys.revoke_all().map_err(unwritable)?;
            return Ok(CommandReport::done("Every token is revoked, and every tab is signed out."));
        }
        let port = Port::bind(&home, &self.name(session)?, self.port).await.map_err(|error| {
            Error::failed(format!("cannot listen on 127.0.0.1: {error}")).help("Choose another port with --port.")
        })?;
        let (number, url) = (port.number(), format!("http://127.0.0.1:{}", port.number()));
        let Port::Bound(listener) = port else {
            if self.port.is_some_and(|wanted| wanted != number) {
                return Err(Error::invalid(format!("this config is served already, at {url}"))
                    .help("Stop that server, or leave out --port."));
            }
            output::remark(format_args!("Bactrian is serving this already, at {url}"));
            let link = self.sign_in(session, &keys, number)?;
            return Ok(CommandReport::done(link.as_deref().unwrap_or_default()).with("url", url).with("link", link));
        };
        let (about, agents) = if self.demo { demo::web::open(&home)? } else { open(session, &home).await? };
        output::remark(format_args!("Serving at {url}. Ctrl-C stops it."));
        if let Some(link) = self.sign_in(session, &keys, number)? {
            // With --json, standard output is kept for the one object at the end.
            match session.options.json {
                true => output::remark(link),
                false => output::result(&link).map_err(Error::failed)?,
            }
        }
        bactrian_web::serve(listener, about, agents, keys, session.interrupt.wait()).await.map_err(Error::failed)?;
        Ok(CommandReport::done("").with("url", url))
    }

    /// Tells this server from the user's others.
    fn name(&self, session: &Session) -> Result<String, Error> {
        if self.demo {
            return Ok("demo".into());
        }
        let no_config = |error: Error| match session.config_path().exists() {
            true => error,
            false => error
                .help("Make one with `bactrian init`, or name one with --config. `bactrian serve --demo` needs none."),
        };
        let config = session.read_config().map_err(no_config)?;
        Ok(format!("{:?} {:?}", config.absolute_path(), config.working_folder()))
    }

    /// Opens a tab unless told not to, and gives the link if it is to be printed. It never goes to a log unasked.
    fn sign_in(&self, session: &Session, keys: &Keys, port: u16) -> Result<Option<String>, Error> {
        let (opens, prints) = (!self.no_open && !self.link, self.link || io::stdout().is_terminal());
        let link = keys.new_link(port).map_err(unwritable)?;
        if opens && let Err(error) = link.open() {
            output::remark(format_args!("No browser could be opened: {}", visible(&error.to_string())));
        }
        if !prints {
            let flags = if self.demo { " --demo".into() } else { session.config_flag() };
            output::remark(format_args!("For a link that signs a tab in, run `bactrian serve{flags} --link`."));
            return Ok(None);
        }
        output::remark("This link signs one tab in, within ten minutes:");
        Ok(Some(link.url().into()))
    }
}

/// Asks for any consent that is missing, which the page cannot do.
async fn open(session: &mut Session, home: &Path) -> Result<(About, Agents), Error> {
    let project = session.project()?;
    if let Err(failure) = project.models().need_for_request() {
        output::remark(format_args!("Warning: questions can be answered, but a request will fail: {failure}"));
    }
    let connection = project.connect(Agent::builder(), session.open(&project, project.host()?)).await?;
    crate::session::warn(&connection.agent);
    let agents = match connection.workers {
        Some(_) => Agents::only(connection.agent),
        None => Agents::of_configs(project.config(), home.into(), connection.agent.journal().clone()),
    };
    let config = visible(&project.config().absolute_path().to_string_lossy());
    Ok((About { config: Some(config.into()), ..About::default() }, agents))
}

fn unwritable(error: io::Error) -> Error {
    Error::failed(format!("cannot keep tokens in Bactrian's data folder: {error}"))
        .help("Set BACTRIAN_HOME to a folder that you can write.")
}
