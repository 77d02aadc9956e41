//! From each `Function` to the code that computes it.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::f64::consts;

use bactrian_graph::Function;

use super::buffer::written;
use super::calendar::{Delta, Moment, MomentKind, Zone};
use super::error::{expected, no_attribute};
use super::number::{self, Operator};
use super::operand::{character, int, optional, real, string};
use super::operator::{self, apply};
use super::re::{self, Anchor, Pattern};
use super::string::{self as text, Side};
use super::{Inner, compare, format, inner, json, math, repr, sequence, unicode};
use crate::Data;
use crate::fault::{Fault, Room};

/// Computes a function, from one operand for each parameter of its signature. A method's receiver comes first.
pub fn call(function: Function, args: &[&Data], room: Room) -> Result<Data, Fault> {
    use Function as F;

    let [a, b, c, d] = operands(args, 0);
    let rest = |skipped: usize| args.get(skipped..).unwrap_or_default();

    // The receiver, as each class that has methods.
    let missing = || no_attribute(a, &method_name(function));
    let s = || if let Data::Str(text) = a { Ok(text) } else { Err(missing()) };
    let set = || if let Data::Set(set) = a { Ok(&**set) } else { Err(missing()) };
    let found = || if let Some(Inner::Match(found)) = inner(a) { Ok(found) } else { Err(missing()) };
    let moment = |kinds: &[MomentKind]| Moment::of(a, kinds).ok_or_else(missing);
    let day = || moment(&[MomentKind::Date, MomentKind::Datetime]).map(|moment| moment.civil.date());
    let datetime = || moment(&[MomentKind::Datetime]);
    // A function of `re` has flags as its last operand, and a pattern's method has none.
    let pattern = |flags_at: usize| match (args.get(flags_at), inner(a)) {
        (Some(flags), _) => Pattern::new(a, int(flags)?),
        (None, Some(Inner::Pattern(pattern))) => Ok(pattern.clone()),
        (None, _) => Err(missing()),
    };
    let every = |test: fn(char) -> bool| s().map(|s| Data::Bool(!s.is_empty() && s.chars().all(test)));
    let order = |symbol, wanted: &[_]| {
        compare::order(a, b, symbol).map(|order| Data::Bool(order.is_some_and(|order| wanted.contains(&order))))
    };

    Ok(match function {
        F::Divide => apply(Operator::Divide, a, b, room)?,
        F::FloorDivide => apply(Operator::FloorDivide, a, b, room)?,
        F::Modulo => apply(Operator::Modulo, a, b, room)?,
        F::Power => apply(Operator::Power, a, b, room)?,
        F::Negate => operator::unary(a, "unary -", |n| -n, |x| -x)?,
        F::Positive => operator::unary(a, "unary +", |n| n, |x| x)?,
        F::Equal => Data::Bool(a == b),
        F::NotEqual => Data::Bool(a != b),
        F::Less => order("<", &[Less])?,
        F::LessOrEqual => order("<=", &[Less, Equal])?,
        F::Greater => order(">", &[Greater])?,
        F::GreaterOrEqual => order(">=", &[Greater, Equal])?,
        F::IsBool => Data::Bool(matches!((a, b), (Data::Bool(a), Data::Bool(b)) if a == b)),
        F::Str => written(room, |out| repr::write_text(a, out))?,
        F::Repr => written(room, |out| repr::write_repr(a, out))?,
        F::Format => written(room, |out| format::value(a, string(b)?, out))?,
        F::Concatenate => written(room, |out| args.iter().try_for_each(|part| repr::write_text(part, out)))?,
        F::Line => written(room, |out| repr::write_line(a, b, rest(2), out))?,
        F::FormatTemplate => written(room, |out| format::template(s()?, b, c, out))?,
        F::IsInstance => {
            Data::Bool(rest(1).iter().flat_map(|class| string(class)).any(|class| compare::is_a(a, class)))
        }

        F::ClassName => Data::text(if let Data::Error(class, _) = a { class.to_string() } else { a.class().into() }),
        F::Stop => return Err(Fault::Fatal(string(a)?.into())),

        F::Int if super::operand::large_int(a).is_some() && matches!(b, Data::None) => a.clone(),
        F::Int => number::to_int(a, b)?,
        F::Float => number::to_float(a)?,
        F::Abs => operator::unary(a, "abs()", i128::abs, f64::abs)?,
        F::Round => number::round(a, optional(b, int)?)?,
        F::Divmod => Data::tuple([apply(Operator::FloorDivide, a, b, room)?, apply(Operator::Modulo, a, b, room)?]),
        F::Pow if matches!(c, Data::None) => apply(Operator::Power, a, b, room)?,
        F::Pow => number::modular_power(int(a)?, int(b)?, int(c)?)?,
        F::Sum => operator::sum(a, b, room)?,
        F::Range => sequence::range(int(a)?, optional(b, int)?, int(c)?, room)?,
        F::Ord => Data::Int(u32::from(character(a)?).into()),
        F::Chr => Data::text(unicode::from_code(int(a)?)?),
        F::FromKeys => sequence::from_keys(a, b, room)?,

        F::Upper => Data::text(s()?.to_uppercase()),
        F::Lower => Data::text(s()?.to_lowercase()),
        F::Casefold => Data::text(unicode::casefold(s()?)),
        F::Title => Data::text(unicode::title(s()?)),
        F::Capitalize => Data::text(unicode::capitalize(s()?)),
        F::Swapcase => Data::text(unicode::swapcase(s()?)),
        F::Strip => text::strip(s()?, b, Side::Both)?,
        F::Lstrip => text::strip(s()?, b, Side::Left)?,
        F::Rstrip => text::strip(s()?, b, Side::Right)?,
        F::RemovePrefix => s()?.strip_prefix(string(b)?).map_or_else(|| a.clone(), Data::text),
        F::RemoveSuffix => s()?.strip_suffix(string(b)?).map_or_else(|| a.clone(), Data::text),
        F::StartsWith => text::has_affix(s()?, b, c, d, Side::Left)?,
        F::EndsWith => text::has_affix(s()?, b, c, d, Side::Right)?,
        F::Find => text::find(s()?, b, c, d, Side::Left)?.map_or(Data::Int(-1), Data::count),
        F::Rfind => text::find(s()?, b, c, d, Side::Right)?.map_or(Data::Int(-1), Data::count),
        F::Rindex => text::index(s()?, b, c, d, Side::Right)?,
        F::IndexOf => match a {
            Data::List(list) | Data::Tuple(list) => sequence::index_of(list.data(), b, c, d)?,
            _ => text::index(s()?, b, c, d, Side::Left)?,
        },
        F::Count => match a {
            Data::List(list) | Data::Tuple(list) => sequence::count(list.data(), b, c, d)?,
            _ => text::count(s()?, b, c, d)?,
        },
        F::Split => match inner(a) {
            Some(Inner::Pattern(pattern)) => pattern.split(string(b)?, optional(c, int)?.unwrap_or(0), room)?,
            _ => text::split(s()?, b, c, Side::Left, room)?,
        },
        F::Rsplit => text::split(s()?, b, c, Side::Right, room)?,
        F::SplitLines => text::lines(s()?, int(b)? != 0, room)?,
        F::Partition => text::partition(s()?, b, Side::Left)?,
        F::Rpartition => text::partition(s()?, b, Side::Right)?,
        F::Join => text::join(s()?, b, room)?,
        F::Replace => match inner(a) {
            Some(Inner::Moment(moment)) => moment.replace(b, operands(args, 4))?.into(),
            _ => text::replace(s()?, string(b)?, string(c)?, int(d)?, room)?,
        },
        F::Ljust => text::pad(s()?, b, c, Side::Right, room)?,
        F::Rjust => text::pad(s()?, b, c, Side::Left, room)?,
        F::Center => text::pad(s()?, b, c, Side::Both, room)?,
        F::Zfill => text::zero_fill(s()?, b, room)?,
        F::IsAlnum => every(|c| unicode::is_letter(c) || c.is_numeric())?,
        F::IsAlpha => every(unicode::is_letter)?,
        F::IsAscii => Data::Bool(s()?.is_ascii()),
        F::IsDecimal => every(unicode::is_decimal)?,
        F::IsDigit => every(unicode::is_digit)?,
        F::IsNumeric => every(unicode::is_numeric)?,
        F::IsSpace => every(unicode::is_space)?,
        F::IsLower => Data::Bool(unicode::has_one_case(s()?, char::is_lowercase)),
        F::IsUpper => Data::Bool(unicode::has_one_case(s()?, char::is_uppercase)),
        F::IsTitle => Data::Bool(unicode::is_title(s()?)),
        F::IsInteger => Data::Bool(if let Data::Float(x) = a { x.fract() == 0.0 } else { return Err(missing()) }),
        F::IsSubset => Data::Bool(sequence::overlap(set()?.keys(), b, room)?.only_ours == 0),
        F::IsSuperset => Data::Bool(sequence::overlap(set()?.keys(), b, room)?.only_theirs == 0),
        F::IsDisjoint => Data::Bool(sequence::overlap(set()?.keys(), b, room)?.shared == 0),

        F::Date => Moment::new(MomentKind::Date, args)?.into(),
        F::Time => Moment::new(MomentKind::Time, args)?.into(),
        F::Datetime => Moment::new(MomentKind::Datetime, args)?.into(),
        F::Timedelta => Delta::of_units(operands(args, 0))?.into(),
        F::Timezone => Zone::of_delta(a, b)?.into(),
        F::ZoneInfo => Zone::named(string(a)?)?.into(),
        F::Utc => Zone::UTC.into(),
        F::DateMin => Moment::MIN.part(MomentKind::Date).into(),
        F::DateMax => Moment::MAX.part(MomentKind::Date).into(),
        F::TimeMin => Moment::MIN.part(MomentKind::Time).into(),
        F::TimeMax => Moment::MAX.part(MomentKind::Time).into(),
        F::DatetimeMin => Moment::MIN.into(),
        F::DatetimeMax => Moment::MAX.into(),
        F::DateFromIso => Moment::from_iso(MomentKind::Date, string(a)?)?.into(),
        F::TimeFromIso => Moment::from_iso(MomentKind::Time, string(a)?)?.into(),
        F::DatetimeFromIso => Moment::from_iso(MomentKind::Datetime, string(a)?)?.into(),
        F::FromTimestamp if matches!(b, Data::None) => {
            Moment::from_timestamp(a, &user_zone(c))?.part(MomentKind::Datetime).into()
        }
        F::FromTimestamp => Moment::from_timestamp(a, b)?.into(),
        F::Strptime => Moment::strptime(string(a)?, string(b)?, room)?.into(),
        F::Combine => Moment::combine(a, b, c)?.into(),
        F::NowIn if matches!(b, Data::None) => datetime()?.part(MomentKind::Datetime).into(),
        F::NowIn => datetime()?.in_zone(b)?.into(),
        F::AsTimezone if matches!(b, Data::None) => {
            datetime()?.or_in(&user_zone(c))?.in_zone(&user_zone(c))?.with_fixed_offset().into()
        }
        F::AsTimezone => datetime()?.or_in(&user_zone(c))?.in_zone(b)?.into(),
        F::IsoFormat => Data::text(moment(&MomentKind::ALL)?.isoformat(b, c)?),
        F::Strftime => written(room, |out| moment(&MomentKind::ALL)?.strftime(string(b)?, out))?,
        F::Weekday => Data::Int(day()?.weekday().to_monday_zero_offset().into()),
        F::IsoWeekday => Data::Int(day()?.weekday().to_monday_one_offset().into()),
        F::IsoCalendar => {
            let week = day()?.iso_week_date();
            let parts = [week.year().into(), week.week().into(), week.weekday().to_monday_one_offset().into()];
            Data::tuple(parts.map(Data::Int))
        }
        F::ToOrdinal => Data::Int(day()?.duration_since(Moment::MIN.civil.date()).as_hours() / 24 + 1),
        F::DateOf => datetime()?.part(MomentKind::Date).into(),
        F::TimeOf => datetime()?.part(MomentKind::Time).into(),
        F::Timestamp => Data::Float(datetime()?.or_in(&user_zone(b))?.timestamp()?),
        F::UtcOffset => {
            moment(&MomentKind::CLOCKS)?.offset().map_or(Data::None, |offset| Delta::of_seconds(offset).into())
        }
        F::TzName => moment(&MomentKind::CLOCKS)?.zone_name().map_or(Data::None, Data::text),
        F::TotalSeconds => Data::Float(Delta::of(a).ok_or_else(missing)?.total_seconds()),

        F::Loads => json::loads(string(a).map_err(|_| expected("a str of JSON", a))?, room)?,
        F::Dumps => written(room, |out| json::dumps(a, operands(args, 1), out))?,

        F::Pi => Data::Float(consts::PI),
        F::E => Data::Float(consts::E),
        F::Inf => Data::Float(f64::INFINITY),
        F::Nan => Data::Float(f64::NAN),
        F::Floor => number::whole(a, f64::floor)?,
        F::Ceil => number::whole(a, f64::ceil)?,
        F::Trunc => number::whole(a, f64::trunc)?,
        F::Fabs => Data::Float(real(a)?.abs()),
        F::Sqrt => math::checked(a, f64::sqrt)?,
        F::Exp => math::checked(a, f64::exp)?,
        F::FloatPow => math::pow(real(a)?, real(b)?)?,
        F::Log => math::log(a, b)?,
        F::Log2 => Data::Float(math::positive(a)?.log2()),
        F::Log10 => Data::Float(math::positive(a)?.log10()),
        F::Sin => math::checked(a, f64::sin)?,
        F::Cos => math::checked(a, f64::cos)?,
        F::Tan => math::checked(a, f64::tan)?,
        F::Asin => math::checked(a, f64::asin)?,
        F::Acos => math::checked(a, f64::acos)?,
        F::Atan => math::checked(a, f64::atan)?,
        F::Atan2 => Data::Float(real(a)?.atan2(real(b)?)),
        F::Radians => Data::Float(real(a)? * (consts::PI / 180.0)),
        F::Degrees => Data::Float(real(a)? * (180.0 / consts::PI)),
        F::Gcd => math::gcd(args)?,
        F::Prod => math::product(a, b, room)?,
        F::IsNan => Data::Bool(real(a)?.is_nan()),
        F::IsInf => Data::Bool(real(a)?.is_infinite()),
        F::IsFinite => Data::Bool(real(a)?.is_finite()),
        F::IsClose => Data::Bool(math::is_close(real(a)?, real(b)?, real(c)?, real(d)?)?),

        F::IgnoreCase => Data::Int(re::IGNORECASE),
        F::Multiline => Data::Int(re::MULTILINE),
        F::DotAll => Data::Int(re::DOTALL),
        F::Verbose => Data::Int(re::VERBOSE),
        F::Ascii => Data::Int(re::ASCII),
        F::Compile => Inner::Pattern(pattern(1)?.checked()?).into(),
        F::Escape => Data::text(re::escape(string(a)?)),
        F::Search => pattern(2)?.first(string(b)?, Anchor::Nowhere, room)?.map_or(Data::None, Data::from),
        F::Match => pattern(2)?.first(string(b)?, Anchor::Start, room)?.map_or(Data::None, Data::from),
        F::FullMatch => pattern(2)?.first(string(b)?, Anchor::Both, room)?.map_or(Data::None, Data::from),
        F::FindAll => pattern(2)?.find_all(string(b)?, room)?,
        F::FindIter => pattern(2)?.matches(string(b)?, room)?,
        F::Sub => written(room, |out| pattern(4)?.substitute(string(b)?, string(c)?, int(d)?, out))?,
        F::SubEach => written(room, |out| pattern(3)?.substitute_each(string(b)?, c, out))?,
        F::SplitByPattern => pattern(3)?.split(string(b)?, int(c)?, room)?,
        F::Group => found()?.group(rest(1))?,
        F::Groups => found()?.groups(b),
        F::GroupDict => found()?.group_dict(b)?,
        F::Start => Data::Int(found()?.span(b)?.0),
        F::End => Data::Int(found()?.span(b)?.1),
        F::Span => Data::tuple(<[_; 2]>::from(found()?.span(b)?).map(Data::Int)),
    })
}

/// The operands from `first` on, with `None` for any that are not there.
fn operands<'a, const N: usize>(args: &[&'a Data], first: usize) -> [&'a Data; N] {
    std::array::from_fn(|at| args.get(first + at).copied().unwrap_or(&Data::None))
}

fn user_zone(now: &Data) -> Data {
    Moment::of(now, &[MomentKind::Datetime]).and_then(|now| now.attribute("tzinfo")).unwrap_or(Data::None)
}

fn method_name(function: Function) -> String {
    match function {
        Function::IndexOf => "index".into(),
        Function::DateOf => "date".into(),
        Function::TimeOf => "time".into(),
        Function::FormatTemplate => "format".into(),
        Function::IsInteger => "is_integer".into(),
        Function::TotalSeconds => "total_seconds".into(),
        _ => format!("{function:?}").to_lowercase(),
    }
}
