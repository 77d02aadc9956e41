//! Taking a prompt apart into the user's words and untrusted inputs.
//!
//! A stranger may have named an attached file, so not even its name reaches the planner. Each attachment gets a number.

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource};
use url::Url;

use crate::editor::Editor;

const VARIABLE: &str = "attached_";
const MOST_ATTACHMENTS: usize = 100;

#[derive(Default)]
pub struct Request {
    /// The text blocks, with each attachment's variable where it stood between them.
    pub words: String,
    /// Each variable's name and text.
    pub inputs: Vec<(String, String)>,
}

/// The text blocks alone.
pub fn typed(blocks: &[ContentBlock]) -> String {
    let texts =
        blocks.iter().filter_map(|block| if let ContentBlock::Text(it) = block { Some(&*it.text) } else { None });
    texts.collect::<Vec<_>>().join("\n")
}

/// The number of the attachment that a variable belongs to.
pub fn number_of(variable: &str) -> Option<usize> {
    variable.strip_prefix(VARIABLE)?.split('_').next()?.parse().ok()
}

impl Request {
    /// `attached` counts the session's attachments, since earlier requests' variables stay.
    pub async fn read(blocks: Vec<ContentBlock>, attached: &mut usize, editor: &Editor) -> Result<Self, String> {
        if blocks.iter().filter(|block| !matches!(block, ContentBlock::Text(_))).count() > MOST_ATTACHMENTS {
            return Err(format!("A prompt takes at most {MOST_ATTACHMENTS} attachments."));
        }
        let (mut request, mut follows_text) = (Self::default(), false);
        for block in blocks {
            let (mut content, uri) = match block {
                ContentBlock::Text(block) => {
                    request.words.extend([if follows_text { "\n" } else { "" }, &block.text]);
                    follows_text = true;
                    continue;
                }
                ContentBlock::Resource(block) => match block.resource {
                    EmbeddedResourceResource::TextResourceContents(it) => (Some(it.text), Some(it.uri)),
                    EmbeddedResourceResource::BlobResourceContents(it) => (Some(it.blob), Some(it.uri)),
                    _ => return Err(UNKNOWN_KIND.into()),
                },
                ContentBlock::ResourceLink(link) => (None, Some(link.uri)),
                ContentBlock::Image(image) => (Some(image.data), image.uri),
                _ => return Err(UNKNOWN_KIND.into()),
            };
            let url = uri.as_deref().and_then(|uri| Url::parse(uri).ok());
            let path = url.filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
            if let (None, Some(path)) = (&content, &path) {
                content = editor.read(path).await;
            }
            let place = match path.and_then(|path| path.into_os_string().into_string().ok()) {
                Some(path) => Some(("_path", path)),
                None => uri.map(|uri| ("_uri", uri)),
            };
            *attached += 1;
            request.add(*attached, content.map(|content| ("", content)).into_iter().chain(place));
            follows_text = false;
        }
        Ok(request)
    }

    /// Adds an attachment's texts, each after the end of its variable's name. The first stands for the attachment.
    fn add(&mut self, number: usize, texts: impl Iterator<Item = (&'static str, String)>) {
        for (index, (end, text)) in texts.enumerate() {
            let variable = format!("{VARIABLE}{number}{end}");
            if index == 0 {
                let space = if self.words.ends_with(|c: char| !c.is_whitespace()) { " " } else { "" };
                self.words += &format!("{space}`{variable}`");
            }
            self.inputs.push((variable, text));
        }
    }
}

const UNKNOWN_KIND: &str = "Bactrian takes text, files and images in a prompt. Take the other attachment out.";
