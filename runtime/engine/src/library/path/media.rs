//! The module `mimetypes`. CPython reads its table from the machine, and this has the usual types on every machine.

use super::os::split_extension;
use crate::Data;

/// Each type, and its extensions from the most usual.
const TYPES: &[(&str, &str)] = &[
    ("application/epub+zip", ".epub"),
    ("application/json", ".json"),
    ("application/msword", ".doc"),
    ("application/octet-stream", ".bin"),
    ("application/pdf", ".pdf"),
    ("application/rtf", ".rtf"),
    ("application/vnd.ms-excel", ".xls"),
    ("application/vnd.ms-powerpoint", ".ppt"),
    ("application/vnd.oasis.opendocument.presentation", ".odp"),
    ("application/vnd.oasis.opendocument.spreadsheet", ".ods"),
    ("application/vnd.oasis.opendocument.text", ".odt"),
    ("application/vnd.openxmlformats-officedocument.presentationml.presentation", ".pptx"),
    ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", ".xlsx"),
    ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", ".docx"),
    ("application/vnd.rar", ".rar"),
    ("application/x-7z-compressed", ".7z"),
    ("application/x-tar", ".tar"),
    ("application/xml", ".xml"),
    ("application/zip", ".zip"),
    ("audio/aac", ".aac"),
    ("audio/mp4", ".m4a"),
    ("audio/mpeg", ".mp3"),
    ("audio/ogg", ".ogg"),
    ("audio/x-wav", ".wav"),
    ("image/avif", ".avif"),
    ("image/bmp", ".bmp"),
    ("image/gif", ".gif"),
    ("image/heic", ".heic"),
    ("image/jpeg", ".jpg .jpeg"),
    ("image/png", ".png"),
    ("image/svg+xml", ".svg"),
    ("image/tiff", ".tiff .tif"),
    ("image/vnd.microsoft.icon", ".ico"),
    ("image/webp", ".webp"),
    ("message/rfc822", ".eml"),
    ("text/calendar", ".ics"),
    ("text/css", ".css"),
    ("text/csv", ".csv"),
    ("text/html", ".html .htm"),
    ("text/javascript", ".js"),
    ("text/markdown", ".md"),
    ("text/plain", ".txt"),
    ("text/tab-separated-values", ".tsv"),
    ("text/vcard", ".vcf"),
    ("text/x-python", ".py"),
    ("text/x-sh", ".sh"),
    ("video/mp4", ".mp4"),
    ("video/mpeg", ".mpeg"),
    ("video/quicktime", ".mov"),
    ("video/webm", ".webm"),
    ("video/x-msvideo", ".avi"),
];

const PACKINGS: [(&str, &str); 3] = [(".gz", "gzip"), (".bz2", "bzip2"), (".xz", "xz")];

/// `guess_type`: the type, and how the file is compressed.
pub(in crate::library) fn guess_type(path: &str) -> Data {
    let path = path.strip_suffix(".tgz").map_or_else(|| path.to_owned(), |stem| format!("{stem}.tar.gz"));
    let (stem, last) = split_extension(&path);
    let packing = PACKINGS.iter().find(|(extension, _)| *extension == last).map(|(_, packing)| *packing);
    let extension = if packing.is_some() { split_extension(stem).1 } else { last };
    let kind = TYPES.iter().find(|(_, known)| known.split(' ').any(|known| known.eq_ignore_ascii_case(extension)));
    Data::tuple([kind.map(|(kind, _)| *kind), packing].map(|part| part.map_or(Data::None, Data::text)))
}

pub(in crate::library) fn guess_extension(kind: &str) -> Data {
    let extensions = TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(kind));
    extensions.and_then(|(_, known)| known.split(' ').next()).map_or(Data::None, Data::text)
}
