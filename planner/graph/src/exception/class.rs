//! The exception classes of the plan language.

use serde::{Deserialize, Serialize};

/// An exception class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "Python's own names")]
pub enum Exception {
    Exception,
    ArithmeticError,
    AssertionError,
    AttributeError,
    BinasciiError,
    ConnectionError,
    CsvError,
    DecimalException,
    DivisionByZero,
    FileExistsError,
    FileNotFoundError,
    /// What `give_up` raises. No plan can name it or catch it.
    GiveUp,
    IndexError,
    InvalidOperation,
    JSONDecodeError,
    KeyError,
    LookupError,
    /// The quarantine found no value.
    NotFound,
    NotImplementedError,
    OSError,
    OverflowError,
    /// That of `xml.etree.ElementTree`.
    ParseError,
    /// `re.error`
    PatternError,
    PermissionError,
    RecursionError,
    RuntimeError,
    StatisticsError,
    StopIteration,
    TimeoutError,
    TOMLDecodeError,
    /// A tool failed.
    ToolError,
    TypeError,
    UnicodeDecodeError,
    UnicodeEncodeError,
    UnicodeError,
    /// The constructor of a `BaseModel` refused a value.
    ValidationError,
    ValueError,
    ZeroDivisionError,
    ZoneInfoNotFoundError,
}

impl Exception {
    /// Every class that a plan can name.
    pub const ALL: [Self; 38] = [
        Self::Exception,
        Self::ArithmeticError,
        Self::AssertionError,
        Self::AttributeError,
        Self::BinasciiError,
        Self::ConnectionError,
        Self::CsvError,
        Self::DecimalException,
        Self::DivisionByZero,
        Self::FileExistsError,
        Self::FileNotFoundError,
        Self::IndexError,
        Self::InvalidOperation,
        Self::JSONDecodeError,
        Self::KeyError,
        Self::LookupError,
        Self::NotFound,
        Self::NotImplementedError,
        Self::OSError,
        Self::OverflowError,
        Self::ParseError,
        Self::PatternError,
        Self::PermissionError,
        Self::RecursionError,
        Self::RuntimeError,
        Self::StatisticsError,
        Self::StopIteration,
        Self::TimeoutError,
        Self::TOMLDecodeError,
        Self::ToolError,
        Self::TypeError,
        Self::UnicodeDecodeError,
        Self::UnicodeEncodeError,
        Self::UnicodeError,
        Self::ValidationError,
        Self::ValueError,
        Self::ZeroDivisionError,
        Self::ZoneInfoNotFoundError,
    ];

    /// The classes that it derives from, other than `Exception`.
    pub(super) fn parents(self) -> &'static [Self] {
        match self {
            Self::IndexError | Self::KeyError => &[Self::LookupError],
            Self::ZoneInfoNotFoundError => &[Self::KeyError],
            Self::DecimalException | Self::OverflowError | Self::ZeroDivisionError => &[Self::ArithmeticError],
            Self::InvalidOperation => &[Self::DecimalException],
            Self::DivisionByZero => &[Self::DecimalException, Self::ZeroDivisionError],
            Self::BinasciiError
            | Self::JSONDecodeError
            | Self::StatisticsError
            | Self::TOMLDecodeError
            | Self::UnicodeError
            | Self::ValidationError => &[Self::ValueError],
            Self::UnicodeDecodeError | Self::UnicodeEncodeError => &[Self::UnicodeError],
            Self::NotImplementedError | Self::RecursionError => &[Self::RuntimeError],
            Self::ConnectionError
            | Self::FileExistsError
            | Self::FileNotFoundError
            | Self::PermissionError
            | Self::TimeoutError => &[Self::OSError],
            _ => &[],
        }
    }

    /// How a plan writes it: with its module, unless it needs no import.
    pub fn path(self) -> String {
        match self {
            Self::JSONDecodeError => format!("json.{self}"),
            Self::DecimalException | Self::DivisionByZero | Self::InvalidOperation => format!("decimal.{self}"),
            Self::ParseError => format!("xml.etree.ElementTree.{self}"),
            Self::TOMLDecodeError => format!("tomllib.{self}"),
            Self::StatisticsError => format!("statistics.{self}"),
            Self::ZoneInfoNotFoundError => format!("zoneinfo.{self}"),
            _ => self.to_string(),
        }
    }

    /// Its `__name__`.
    pub fn name(self) -> String {
        self.to_string().rsplit('.').next().unwrap_or_default().to_owned()
    }
}

/// Its name, with its module where the name alone says nothing.
impl std::fmt::Display for Exception {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::BinasciiError => f.write_str("binascii.Error"),
            Self::CsvError => f.write_str("csv.Error"),
            Self::PatternError => f.write_str("re.error"),
            _ => std::fmt::Debug::fmt(self, f),
        }
    }
}
