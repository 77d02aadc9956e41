//! A web page as a server. `bactrian-webmcp` drives the tab, and this starts its browser and reads its results.

mod browser;

use bactrian::{Output, Packed};
use bactrian_webmcp::{CallError, Error as PageError, Listing, Site, Tool, Wire};
use rmcp::model::{CallToolResult, JsonObject};
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::Mutex, time::timeout};

use self::browser::Browser;
pub(crate) use self::browser::sign_in;
use crate::{
    Error,
    call::Operation,
    config::PageLaunch,
    connection::{START_TIMEOUT, late},
    consent::Agreed,
    content::{self, Reading},
    failure::CallFailure,
    offer::{Offer, ToolDefinition},
    text::{remark, shortened},
};

pub(crate) struct OpenPage {
    server: String,
    page: bactrian_webmcp::Page,
    /// The browser, unless it is the user's own.
    browser: Mutex<Option<Browser>>,
}

impl OpenPage {
    pub async fn open(agreed: Agreed<'_>, page: &PageLaunch, pinned: Option<&Offer>) -> Result<(Self, Offer), Error> {
        let server = agreed.server();
        let mut site = Site::new(page.url.clone(), server.limits.bytes);
        (site.other_origins, site.exclude) = (page.other_origins.clone(), server.exclude.named.clone());
        site.attended = page.show;
        site.is_same = |pinned, now| definition_of(pinned.clone()).is_same(&definition_of(now.clone()));
        let pinned = pinned.map(|offer| tools_of(offer).filter(|(key, _)| !server.exclude.contains(key)).collect());
        let start =
            async {
                let (wire, browser) = match &page.attach {
                    Some(address) => (Wire::attach(address, &site).await, None),
                    None => {
                        let (browser, from, to) = Browser::driven(agreed, page).await?;
                        (Ok(Wire::pipe(from, to, &site)), Some(browser))
                    }
                };
                match (async { bactrian_webmcp::Page::open(wire?, site, pinned).await }.await, browser) {
                    (Ok((page, tools)), browser) => {
                        Ok((Self { server: server.name.clone(), page, browser: Mutex::new(browser) }, offer_of(tools)))
                    }
                    (Err(PageError::Lost), Some(browser)) => Err(server
                        .would_not_start(format!("the browser ended before it answered. {}", browser.stop().await))),
                    (Err(error), browser) => {
                        futures::future::join_all(browser.map(Browser::stop)).await;
                        Err(server.would_not_start(remark(&error.to_string())))
                    }
                }
            };
        timeout(START_TIMEOUT, start).await.map_err(|_| server.would_not_start(late()))?
    }

    pub async fn call(&self, operation: &Operation, args: JsonObject) -> Result<Output, CallFailure> {
        let Operation::Tool { name, reading } = operation else {
            return Err(CallFailure::Failed("a page has no resources".into()));
        };
        match self.page.call(name, args).await {
            Ok(value) => output(value, reading),
            Err(CallError::Failed(text)) => Err(CallFailure::Failed(shortened(&text))),
            Err(CallError::Unknown(text)) => Err(CallFailure::Unknown(shortened(&text))),
            Err(CallError::NotPinned(problem)) => {
                Err(CallFailure::Fatal(Error::NotPinned { server: self.server.clone(), problem }.to_string()))
            }
        }
    }

    pub fn has_stopped(&self) -> bool {
        self.page.has_stopped()
    }

    pub async fn close(&self) {
        self.page.close().await;
        if let Some(browser) = self.browser.lock().await.take() {
            browser.stop().await;
        }
    }
}

fn tools_of(offer: &Offer) -> impl Iterator<Item = (String, Tool)> {
    offer.tools.clone().into_iter().filter_map(|(key, ToolDefinition { description, arguments, page, .. })| {
        Some((key, Tool { description, arguments, traits: page? }))
    })
}

fn offer_of(Listing { tools, malformed, .. }: Listing) -> Offer {
    Offer {
        tools: tools.into_iter().map(|(key, tool)| (key, definition_of(tool))).collect(),
        malformed,
        ..Offer::default()
    }
}

fn definition_of(Tool { description, arguments, traits }: Tool) -> ToolDefinition {
    ToolDefinition { description, arguments, returns: None, page: Some(traits) }
}

/// Many pages answer in the form of an MCP result.
fn output(value: Value, reading: &Reading) -> Result<Output, CallFailure> {
    let is_mcp = value.as_object().is_some_and(|fields| {
        let is_known = |key: &String| ["content", "structuredContent", "isError"].contains(&key.as_str());
        fields.keys().all(is_known) && fields.get("content").and_then(Value::as_array).is_some_and(|it| !it.is_empty())
    });
    match (is_mcp.then(|| CallToolResult::deserialize(&value)), value) {
        (Some(Ok(mut result)), _) => {
            let structured = result.structured_content.take().and_then(|value| Packed::of(&value, usize::MAX));
            content::output(result, structured, reading)
        }
        (_, Value::String(text)) => Ok(Output::Text(text)),
        // The browser has parsed a string that looks like JSON.
        (_, value) if reading.as_text => Ok(Output::Text(value.to_string())),
        (_, value) => Ok(Output::Json(value)),
    }
}
