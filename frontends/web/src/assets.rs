//! The files of the page, which are built into the program.

use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "index.html",
    "icon.svg",
    "layout.css",
    "chat.css",
    "question.css",
    "api.js",
    "app.js",
    "batch.js",
    "chat.js",
    "composer.js",
    "dom.js",
    "drafts.js",
    "forms.js",
    "inbox.js",
    "pause.js",
    "question.js",
    "runs.js",
    "servers.js",
    "source.js",
    "turn.js",
];

/// The name and the text of the file at this path.
pub fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    FILES.iter().copied().find(|(name, _)| *name == wanted)
}

pub async fn serve(method: Method, uri: Uri) -> Response {
    let Some((name, text)) = find(uri.path()).filter(|_| [Method::GET, Method::HEAD].contains(&method)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    ([(CONTENT_TYPE, kind)], text).into_response()
}
