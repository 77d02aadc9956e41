//! A server's wish that the user open a page. The host itself never fetches it.

use rmcp::model::ElicitationAction;
use url::Url;

use super::{UserAnswer, UserDialogue};
use crate::{address, text::line};

const MAX_URL: usize = 8192;

pub(super) async fn visit(dialogue: &UserDialogue<'_>, message: &str, url: &str) -> UserAnswer<()> {
    let url = Url::parse(url).ok().filter(|url| address::is_secure(url) && url.as_str().len() <= MAX_URL);
    let Some(url) = url else {
        tracing::warn!(server = dialogue.server, "declined to open an address that is not HTTPS, or is too long");
        return Err(ElicitationAction::Decline);
    };
    let text = dialogue.introduce("asks you to open a page", message) + &describe(&url);
    dialogue.choose(&text, &["open"]).await?;
    if let Err(error) = dialogue.terminal.open(url.as_str()).await {
        let text = format!("No browser could be started ({error}). Open the address yourself.\n");
        dialogue.choose(&text, &["opened"]).await?;
    }
    Ok(())
}

/// The whole address, its host, and any warnings.
pub(super) fn describe(url: &Url) -> String {
    // A parsed address is printable ASCII, and is exactly what the browser gets.
    let mut text = format!("  address  {url}\n  host     >>> {} <<<\n", url.host_str().unwrap_or_default());
    let warnings = [
        punycode_warning(url),
        (!url.username().is_empty() || url.password().is_some())
            .then(|| "What stands before the @ is not the host.".to_owned()),
        address::is_loopback(url).then(|| "The page is on your own machine.".to_owned()),
    ];
    text.extend(warnings.iter().flatten().map(|warning| format!("!! {warning}\n")));
    text
}

pub(crate) fn punycode_warning(url: &Url) -> Option<String> {
    let host = url.domain().filter(|host| host.split('.').any(|label| label.starts_with("xn--")))?;
    let shown = line(&idna::domain_to_unicode(host).0);
    Some(format!("The host {host} is Punycode for {shown}, and may imitate another name."))
}
