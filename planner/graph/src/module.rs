//! The functions of the modules that each have one variant of [`Function`](crate::Function).

#![expect(missing_docs, reason = "Python's own names")]

use serde::{Deserialize, Serialize};

/// `base64`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Base64 {
    Encode,
    Decode,
    UrlSafeEncode,
    UrlSafeDecode,
    Encode32,
}

/// `calendar`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Calendar {
    MonthName,
    MonthAbbr,
    DayName,
    DayAbbr,
    Isleap,
    Leapdays,
    Weekday,
    Monthrange,
    Monthcalendar,
    Month,
    Timegm,
}

/// `csv`, and `io.StringIO`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Csv {
    /// The lines of `io.StringIO(text, newline)`
    Lines,
    /// A dialect, from another or its name, and the options that change it
    Dialect,
    Sniff,
    /// The rows, from `lines, dialect`
    Reader,
    /// The rows, from `lines, dialect, fieldnames, restkey, restval`
    DictReader,
    /// From `lines, dialect, fieldnames`
    FieldNames,
    /// A reader's `line_num` before any row and after each, from `lines, dialect` and any `fieldnames`
    LineNumbers,
    /// What a writer knows, from `dialect, fieldnames, restval, extrasaction`
    Writer,
    /// The text of a row, from `writer, row`
    WriteRow,
    WriteHeader,
}

/// `decimal`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decimal {
    New,
    Quantize,
    ToIntegralValue,
    Normalize,
    Scaleb,
    CopyAbs,
    CopyNegate,
    CopySign,
    Sqrt,
    Ln,
    Exp,
    IsZero,
    IsSigned,
    IsNan,
    IsFinite,
    IsInfinite,
    Adjusted,
    AsTuple,
}

/// `difflib`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Difflib {
    SequenceMatcher,
    Ratio,
    QuickRatio,
    GetMatchingBlocks,
    GetOpcodes,
    GetCloseMatches,
    UnifiedDiff,
}

/// `email`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Email {
    Parseaddr,
    Getaddresses,
    Formataddr,
    ParsedateToDatetime,
    FormatDatetime,
    DecodeHeader,
    MakeHeader,
    MessageFromString,
    GetAll,
    GetContentType,
    GetContentMaintype,
    GetContentSubtype,
    GetContentCharset,
    GetContentDisposition,
    GetFilename,
    GetPayload,
    IsMultipart,
    Walk,
}

/// `hashlib`, `hmac` and `zlib.crc32`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hash {
    New,
    Hmac,
    Update,
    Digest,
    Hexdigest,
    CompareDigest,
    Crc32,
}

/// `ipaddress`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ip {
    Address,
    Network,
    Overlaps,
    SubnetOf,
    SupernetOf,
    Hosts,
    Subnets,
}

/// `os.path`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OsPath {
    Fspath,
    Basename,
    Dirname,
    Split,
    Splitext,
    Isabs,
    Normpath,
    Join,
    Relpath,
    Commonpath,
    Commonprefix,
}

/// `pathlib`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Path {
    New,
    NewPure,
    Joinpath,
    AsPosix,
    IsAbsolute,
    IsRelativeTo,
    RelativeTo,
    WithName,
    WithStem,
    WithSuffix,
}

/// `statistics`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Statistics {
    Mean,
    Fmean,
    GeometricMean,
    HarmonicMean,
    Median,
    MedianLow,
    MedianHigh,
    Mode,
    Multimode,
    Variance,
    Stdev,
    Pvariance,
    Pstdev,
    Quantiles,
    Covariance,
    Correlation,
    LinearRegression,
}

/// `textwrap`, `html`, `string`, `unicodedata`, `fnmatch` and `shlex`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Text {
    Wrap,
    Fill,
    Shorten,
    Dedent,
    Indent,
    HtmlEscape,
    HtmlUnescape,
    Template,
    Substitute,
    SafeSubstitute,
    Capwords,
    Normalize,
    IsNormalized,
    Combining,
    Category,
    Name,
    Lookup,
    Fnmatch,
    FnmatchFilter,
    ShellQuote,
    ShellJoin,
    ShellSplit,
}

/// `urllib.parse`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Url {
    Urlsplit,
    Urlparse,
    Urlunsplit,
    Urlunparse,
    Geturl,
    Urljoin,
    Urldefrag,
    Quote,
    QuotePlus,
    Unquote,
    UnquotePlus,
    Urlencode,
    ParseQs,
    ParseQsl,
}

/// `xml.etree.ElementTree`. Its `find` and `findall` share their names with those of a string and a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Xml {
    Fromstring,
    Findtext,
    Iterfind,
    Iter,
    Itertext,
}
