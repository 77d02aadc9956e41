//! JSON for a person to read.

use bactrian::visible;
use serde_json::Value;

/// JSON on one line. Invisible characters are escaped, so it is both exact and safe on a terminal.
pub fn visible_json(value: &Value) -> String {
    let hides = |text: &str| visible(text).as_ref() != text;
    let text = value.to_string();
    if !hides(&text) {
        return text;
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if !c.is_ascii_graphic() && hides(c.encode_utf8(&mut [0; 4])) {
            escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(c);
        }
    }
    escaped
}
