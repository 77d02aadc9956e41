//! What can go wrong. Any of these texts may quote the page, so make them inert before they are shown.

/// Why a page could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No browser answers at the address to attach to.
    #[error(
        "no browser answers at `attach` ({0}). Start one with --remote-debugging-port and --enable-features=WebMCP, \
         and give its http:// address, since a ws:// one changes at each start"
    )]
    Attach(String),
    /// The connection ended, or a message on it was past its limit.
    #[error("the connection to the browser ended")]
    Lost,
    /// The browser refused a command.
    #[error("the browser refused {method}: {message}")]
    Refused {
        /// The protocol's name for the command.
        method: &'static str,
        /// What the browser said.
        message: String,
    },
    /// The browser is too old, or has WebMCP switched off.
    #[error(
        "the browser has no WebMCP. Use Chromium 156 or later, and start one to attach to with --enable-features=WebMCP"
    )]
    NoWebMcp,
    /// The page could not be fetched.
    #[error("the page did not load ({0}). Check `page`, and that the site is up")]
    Load(String),
    /// The page leads to this origin, which is not listed.
    #[error(
        "the page leads to {0}, which is not listed. If that is where you sign in, run `bactrian sign-in SERVER`. Otherwise \
         correct `page`, or add it to `other_origins`"
    )]
    Left(String),
    /// The page registered no tool in time.
    #[error("the page offers no tools. If it offers them once you are signed in, run `bactrian sign-in SERVER`")]
    NoTools,
    /// The page's tools are past a limit, or cannot be told apart.
    #[error("{0}")]
    Tools(String),
}

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The call was not made, or the page said that it failed.
    #[error("{0}")]
    Failed(String),
    /// The call may have taken effect.
    #[error("{0}")]
    Unknown(String),
    /// The page's tools are not as they were pinned, so the call was not made.
    #[error("{0}")]
    NotPinned(String),
}
