//! What can be told of a message that is too large or too broken to parse: its kind and its id.

use rmcp::model::RequestId;

/// The most bytes that are kept of one text, and of all members.
const MAX_TEXT: usize = 64;
const MAX_MEMBERS: usize = 4096;

/// The outermost members of a JSON object, read byte by byte in bounded memory.
#[derive(Default)]
pub(super) struct Envelope {
    /// Such as `jsonrpc:2.0,id:7,result:`. Texts lose their quotes and all punctuation that could pass for structure.
    members: String,
    depth: usize,
    /// Inside a text, the number of its bytes so far.
    text: Option<usize>,
    is_escaped: bool,
    /// Whether something else came before the object, as in a line of a log.
    pub has_prefix: bool,
}

impl Envelope {
    pub fn of(bytes: &[u8]) -> Self {
        let mut envelope = Self::default();
        let mut rest = bytes;
        while let Some(taken) = envelope.take_line(rest) {
            rest = rest.get(taken..).unwrap_or_default();
        }
        envelope
    }

    /// Takes bytes up to a line break or the end of a JSON-RPC message, and tells how many. `None` if it took all and
    /// found neither.
    pub fn take_line(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut rest = bytes.iter();
        loop {
            // Nearly all of a large message lies in its result, where only these bytes matter.
            let byte = match (self.depth > 1 && !self.is_escaped, self.text) {
                (true, Some(_)) => *rest.find(|byte| matches!(byte, b'"' | b'\\' | b'\n'))?,
                (true, None) => *rest.find(|byte| matches!(byte, b'"' | b'{' | b'}' | b'[' | b']' | b'\n'))?,
                (false, _) => *rest.next()?,
            };
            if byte == b'\n' || (self.push(byte) && !self.has_prefix && self.has("jsonrpc")) {
                return Some(bytes.len() - rest.len());
            }
        }
    }

    /// Takes the next byte, and tells whether it closes the object.
    #[inline]
    fn push(&mut self, byte: u8) -> bool {
        let is_plain = || byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        match (self.text, byte) {
            (Some(_), _) if self.is_escaped => self.is_escaped = false,
            (Some(_), b'\\') => self.is_escaped = true,
            (Some(_), b'"') => self.text = None,
            (Some(length), _) => {
                self.text = Some(length + 1);
                if is_plain() && length < MAX_TEXT {
                    self.keep(byte);
                }
            }
            (None, b'{') if self.depth == 0 => {
                self.has_prefix |= !self.members.is_empty();
                self.depth = 1;
                self.keep(b',');
            }
            (None, _) if self.depth == 0 => {
                self.has_prefix |= !byte.is_ascii_whitespace() && !"\u{feff}".as_bytes().contains(&byte);
            }
            (None, b'"') => self.text = Some(0),
            (None, b'{' | b'[') => self.depth += 1,
            (None, b'}' | b']') => {
                self.depth -= 1;
                return self.depth == 0;
            }
            (None, _) if is_plain() || byte == b',' || byte == b':' => self.keep(byte),
            (None, _) => {}
        }
        false
    }

    pub fn has(&self, name: &str) -> bool {
        self.member(name).is_some()
    }

    /// Whether it says that it is a JSON-RPC message, and is neither a request nor a notification.
    pub fn is_reply(&self) -> bool {
        self.has("jsonrpc") && !self.has("method")
    }

    /// The id, if it could be that of one of the host's requests, which are numbered.
    pub fn number(&self) -> Option<i64> {
        let id = self.member("id")?;
        id.strip_suffix(".0").unwrap_or(id).parse().ok()
    }

    pub fn id(&self) -> Option<RequestId> {
        self.number().map(RequestId::Number).or_else(|| Some(RequestId::String(self.member("id")?.into())))
    }

    fn member(&self, name: &str) -> Option<&str> {
        self.members.split(',').find_map(|member| member.strip_prefix(name)?.strip_prefix(':'))
    }

    fn keep(&mut self, byte: u8) {
        if self.depth == 1 && self.members.len() < MAX_MEMBERS {
            self.members.push(byte.into());
        }
    }
}
