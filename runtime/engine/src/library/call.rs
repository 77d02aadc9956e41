//! From each `Function` to the code that computes it.

use std::cmp::Ordering;
use std::f64::consts;

use bactrian_graph::Function;
use num_integer::Integer;

use super::binary::{base64, bytes as binary, codec, digest};
use super::buffer::{Buffer, gather, written};
use super::calendar::{Delta, Moment, MomentKind, Zone, month};
use super::error::no_attribute;
use super::named::{Class, NamedTuple, plain};
use super::number::{self, Towards};
use super::operand::{Operator, bytes, character, int, items, length, operands, optional, real, string};
use super::operator::{self, apply};
use super::re::{self, Anchor, Pattern, Subject};
use super::string::{self as text, Side};
use super::xml::Element;
use super::{
    Inner, address, compare, csv, decimal, difflib, email, format, fraction, inner, instance, integer, json, math,
    path, pretty, repr, sequence, statistics, toml, unicode, url, xml,
};
use crate::Data;
use crate::fault::{Fault, Room};

/// Computes a function, from one operand for each parameter of its signature. A method's receiver comes first.
#[inline]
pub fn call(function: Function, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b] = operands(args, 0);
    let order =
        |symbol, wanted: fn(Ordering) -> bool| compare::order(a, b, symbol).map(|order| order.is_some_and(wanted));
    // Comparisons are the commonest calls by far, so they stay clear of the large stack frame of the rest.
    Ok(Data::Bool(match function {
        Function::Equal => a == b,
        Function::NotEqual => a != b,
        Function::Less => order("<", Ordering::is_lt)?,
        Function::LessOrEqual => order("<=", Ordering::is_le)?,
        Function::Greater => order(">", Ordering::is_gt)?,
        Function::GreaterOrEqual => order(">=", Ordering::is_ge)?,
        _ => return compute(function, args, room),
    }))
}

/// Whether `bytes` has this method of `str`.
fn is_shared_with_bytes(function: Function) -> bool {
    use Function as F;
    matches!(
        function,
        F::Upper
            | F::Lower
            | F::Strip
            | F::Lstrip
            | F::Rstrip
            | F::RemovePrefix
            | F::RemoveSuffix
            | F::StartsWith
            | F::EndsWith
            | F::Find
            | F::Rfind
            | F::Rindex
            | F::IndexOf
            | F::Count
            | F::Split
            | F::Rsplit
            | F::Partition
            | F::Rpartition
            | F::Join
            | F::Replace
            | F::IsAscii
    )
}

#[inline(never)]
fn compute(function: Function, args: &[&Data], room: Room) -> Result<Data, Fault> {
    use Function as F;

    // A member of an `IntEnum` or the like is its value to all but the functions that show it or ask for its class.
    let sees_members = matches!(
        function,
        F::Str | F::Repr | F::Format | F::IsInstance | F::ClassName | F::Dump | F::Modulo | F::FromKeys
    );
    let [a, b, c, d] = operands(args, 0).map(|arg| if sees_members { arg } else { instance::unmixed(arg) });
    let rest = |skipped: usize| args.get(skipped..).unwrap_or_default();

    // The receiver, as each class that has methods.
    let missing = || no_attribute(a, &method_name(function));
    let s = || if let Data::Str(text) = a { Ok(text) } else { Err(missing()) };
    let set = || if let Data::Set(set) = a { Ok(&**set) } else { Err(missing()) };
    let found = || if let Some(Inner::Match(found)) = inner(a) { Ok(found) } else { Err(missing()) };
    let moment = |kinds: &[MomentKind]| Moment::of(a, kinds).ok_or_else(missing);
    let day = || moment(&[MomentKind::Date, MomentKind::Datetime]).map(|moment| moment.civil.date());
    let datetime = || moment(&[MomentKind::Datetime]);
    // A function of `re` has flags as its last operand. A pattern's method has none, or `pos` and `endpos` there.
    let pattern = |flags_at: usize| match (args.get(flags_at..), inner(a)) {
        (Some([flags]), _) => Pattern::new(a, int(flags)?),
        (_, Some(Inner::Pattern(pattern))) => Ok(pattern.clone()),
        _ => Err(missing()),
    };
    let subject = || if args.len() == 4 { Subject::new(b, c, d) } else { Subject::new(b, &Data::None, &Data::None) };
    let first = |anchor| {
        Ok::<_, Fault>(
            pattern(2)?.matches(subject()?, anchor, room)?.next().transpose()?.map_or(Data::None, Data::from),
        )
    };
    let whole = || integer::of(a).ok_or_else(missing);
    let every = |test: fn(char) -> bool| s().map(|s| Data::Bool(!s.is_empty() && s.chars().all(test)));

    Ok(match function {
        _ if matches!(inner(a), Some(Inner::Bytes(_))) && is_shared_with_bytes(function) => {
            let texts = args.iter().map(|arg| binary::as_text(arg, room)).collect::<Result<Vec<_>, _>>()?;
            binary::from_text(&call(function, &Vec::from_iter(&texts), room)?)
        }
        F::Equal | F::NotEqual | F::Less | F::LessOrEqual | F::Greater | F::GreaterOrEqual => {
            call(function, args, room)?
        }
        F::Divide => apply(Operator::Divide, a, b, room)?,
        F::FloorDivide => apply(Operator::FloorDivide, a, b, room)?,
        F::Modulo => apply(Operator::Modulo, a, b, room)?,
        F::Power => apply(Operator::Power, a, b, room)?,
        F::ShiftLeft => apply(Operator::ShiftLeft, a, b, room)?,
        F::ShiftRight => apply(Operator::ShiftRight, a, b, room)?,
        F::Invert => integer::new(!integer::operand(a)?)?,
        F::Negate => operator::signed(a, "unary -", |_| true)?,
        F::Positive => operator::signed(a, "unary +", |_| false)?,
        F::IsBool => Data::Bool(matches!((a, b), (Data::Bool(a), Data::Bool(b)) if a == b)),
        F::Str => written(room, |out| repr::write_text(a, out))?,
        F::Repr => written(room, |out| repr::write_repr(a, out))?,
        F::Format => written(room, |out| format::value(a, string(b)?, out))?,
        F::Concatenate => written(room, |out| args.iter().try_for_each(|part| repr::write_text(part, out)))?,
        F::Line => written(room, |out| repr::write_line(a, b, rest(2), out))?,
        F::FormatTemplate => written(room, |out| format::template(s()?, b, c, out))?,
        F::IsInstance => {
            Data::Bool(rest(1).iter().flat_map(|class| string(class)).any(|class| compare::is_instance(a, class)))
        }

        F::ClassName => Data::text(instance::class_name(a)),
        F::Raise => raised(a, b, room)?,
        F::Member => instance::Member::from_operands(args)?,
        F::Dump => super::dump::dump(a, [b.is_true(), string(c).is_ok_and(|mode| mode == "json")], true, room)?,
        F::Remake => Data::tuple(super::operand::items(b)?).marked(a.mark().cloned()),
        F::Stop => return Err(Fault::Fatal(string(a)?.into())),

        F::Int => number::to_int(a, b)?,
        F::Float => number::to_float(a)?,
        F::Abs => operator::signed(a, "abs()", |is_negative| is_negative)?,
        F::Round => number::round(a, optional(b, int)?)?,
        F::Divmod => Data::tuple([apply(Operator::FloorDivide, a, b, room)?, apply(Operator::Modulo, a, b, room)?]),
        F::Pow if matches!(c, Data::None) => apply(Operator::Power, a, b, room)?,
        F::Pow => integer::modular_power(a, b, c)?,
        F::Sum => operator::sum(a, b, room)?,
        F::Range => sequence::range(int(a)?, optional(b, int)?, int(c)?, room)?,
        F::Ord => Data::Int(u32::from(character(a)?).into()),
        F::Chr => Data::text(unicode::from_code(int(a)?)?),
        F::FromKeys => sequence::from_keys(a, b, room)?,
        F::Hex => integer::with_prefix(a, "0x", 16)?,
        F::Oct => integer::with_prefix(a, "0o", 8)?,
        F::Bin => integer::with_prefix(a, "0b", 2)?,
        F::AsciiRepr => written(room, |out| format::convert(a, 'a', out).and_then(|text| out.push(&text)))?,
        F::Bytes => binary::construct(a, b, room)?,
        F::FromHex => binary::from_hex(string(a)?)?,
        F::FromBytes => binary::to_int(a, b, c.is_true())?,
        F::MakeTrans => text::translation(a, b, c)?,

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
        F::Find if Element::of(a).is_some() => {
            xml::find_all(a, b, c)?.first().map_or(Data::None, |&first| first.clone())
        }
        F::Find => text::find(s()?, b, c, d, Side::Left)?.map_or(Data::Int(-1), Data::count),
        F::Rfind => text::find(s()?, b, c, d, Side::Right)?.map_or(Data::Int(-1), Data::count),
        F::Rindex => text::index(s()?, b, c, d, Side::Right)?,
        F::IndexOf => match plain(a) {
            Data::List(list) | Data::Tuple(list) => match sequence::index_of(list.data(), b, c, d)? {
                Some(position) => position,
                None if a.class() == "list" => {
                    return Err(Fault::value_error(repr::repr(b, room)? + " is not in list"));
                }
                None => return Err(Fault::value_error("tuple.index(x): x not in tuple")),
            },
            _ => text::index(s()?, b, c, d, Side::Left)?,
        },
        F::Count => match plain(a) {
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
        F::IsIdentifier => Data::Bool(unicode::is_identifier(s()?)),
        F::IsPrintable => Data::Bool(s()?.chars().all(unicode::is_printable)),
        F::ExpandTabs => written(room, |out| text::expand_tabs(s()?, b, out))?,
        F::Translate => written(room, |out| text::translate(s()?, b, out))?,
        F::Encode => Data::bytes(codec::encode(s()?, string(b)?, string(c)?)?),
        F::Decode => Data::text(codec::decode(bytes(a).map_err(|_| missing())?, string(b)?, string(c)?)?),
        F::HexOf => binary::hex(bytes(a).map_err(|_| missing())?, b)?,
        F::ToBytes => {
            room.for_bytes(length(b)?).and_then(|()| binary::of_int(&whole()?, length(b)?, c, d.is_true()))?
        }
        F::BitLength => Data::Int(whole()?.bits() as i64),
        F::BitCount => Data::Int(whole()?.magnitude().count_ones() as i64),
        F::AsIntegerRatio => {
            let (top, bottom) = fraction::finite(a)?.reduced().into_raw();
            Data::tuple([integer::new(top)?, integer::new(bottom)?])
        }
        F::ReplaceFields => NamedTuple::of(a).ok_or_else(missing)?.replace(b)?,
        F::AsDict => Data::record(NamedTuple::of(a).ok_or_else(missing)?.fields().map(|(name, it)| (name, it.clone()))),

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
            NamedTuple::new(Class::IsoCalendarDate, parts.map(Data::Int)).into()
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
        F::Dst => {
            moment(&MomentKind::CLOCKS)?.summer_shift().map_or(Data::None, |shift| Delta::of_seconds(shift).into())
        }
        F::TimeTuple => moment(&[MomentKind::Date, MomentKind::Datetime])?.time_tuple().into(),
        F::Ctime => written(room, |out| moment(&[MomentKind::Date, MomentKind::Datetime])?.strftime("%c", out))?,
        F::DateFromOrdinal => Moment::from_ordinal(MomentKind::Date, int(a)?)?.into(),
        F::DatetimeFromOrdinal => Moment::from_ordinal(MomentKind::Datetime, int(a)?)?.into(),
        F::DateFromIsoCalendar => Moment::from_week(MomentKind::Date, int(a)?, int(b)?, int(c)?)?.into(),
        F::DatetimeFromIsoCalendar => Moment::from_week(MomentKind::Datetime, int(a)?, int(b)?, int(c)?)?.into(),
        F::UtcFromTimestamp => Moment::from_timestamp(a, &Zone::UTC.into())?.part(MomentKind::Datetime).into(),
        F::TimedeltaMin => Delta::MIN.into(),
        F::TimedeltaMax => Delta::MAX.into(),

        F::Loads => match bytes(a) {
            Ok(bytes) => json::loads(&codec::decode(bytes, "utf-8-sig", "strict")?, string(b)?, c.is_true(), room)?,
            Err(_) => {
                let not_text = |_| {
                    Fault::type_error(format!("the JSON object must be str, bytes or bytearray, not {}", a.class()))
                };
                json::loads(string(a).map_err(not_text)?, string(b)?, c.is_true(), room)?
            }
        },
        F::Unserializable => json::unserializable(a, operands(args, 1), room)?,
        F::Dumps => written(room, |out| json::dumps(a, operands(args, 1), out))?,

        F::Pi => Data::Float(consts::PI),
        F::E => Data::Float(consts::E),
        F::Inf => Data::Float(f64::INFINITY),
        F::Nan => Data::Float(f64::NAN),
        F::Floor => number::whole(a, Towards::Down)?,
        F::Ceil => number::whole(a, Towards::Up)?,
        F::Trunc => number::whole(a, Towards::Zero)?,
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
        F::Gcd => math::common(args, 0, Integer::gcd)?,
        F::Prod => math::product(a, b, room)?,
        F::IsNan => Data::Bool(real(a)?.is_nan()),
        F::IsInf => Data::Bool(real(a)?.is_infinite()),
        F::IsFinite => Data::Bool(real(a)?.is_finite()),
        F::IsClose => Data::Bool(math::is_close(real(a)?, real(b)?, real(c)?, real(d)?)?),
        F::Tau => Data::Float(consts::TAU),
        F::Lcm => math::common(args, 1, Integer::lcm)?,
        F::Isqrt => math::whole_root(a)?,
        F::Factorial | F::Perm => math::ways(a, b, true)?,
        F::Comb => math::ways(a, b, false)?,
        F::Fsum => Data::Float(math::float_sum(a)?),
        F::Hypot => math::norm(args.iter().map(|part| real(part)))?,
        F::Dist => math::distance(a, b)?,
        F::Copysign => Data::Float(real(a)?.copysign(real(b)?)),
        F::Fmod => math::remainder(real(a)?, real(b)?)?,
        F::Modf => math::fraction_and_whole(real(a)?),
        F::Cbrt => math::checked(a, f64::cbrt)?,
        F::Log1p => math::positive(&Data::Float(real(a)? + 1.0)).and_then(|_| math::checked(a, f64::ln_1p))?,
        F::Expm1 => math::checked(a, f64::exp_m1)?,
        F::Tanh => math::checked(a, f64::tanh)?,

        F::IgnoreCase => Data::Int(re::IGNORECASE),
        F::Multiline => Data::Int(re::MULTILINE),
        F::DotAll => Data::Int(re::DOTALL),
        F::Verbose => Data::Int(re::VERBOSE),
        F::Ascii => Data::Int(re::ASCII),
        F::Compile => Inner::Pattern(pattern(1)?.checked()?).into(),
        F::Escape => Data::text(re::escape(string(a)?)),
        F::Search => first(Anchor::Nowhere)?,
        F::Match if let Some(Inner::Path(path)) = inner(a) => Data::Bool(path.matches(b, room)?),
        F::Match => first(Anchor::Start)?,
        F::FullMatch => first(Anchor::Both)?,
        F::FindAll if Element::of(a).is_some() => {
            let found = xml::find_all(a, b, c)?.into_iter().cloned().map(Ok);
            Data::list(gather(found, room)?)
        }
        F::FindAll => pattern(2)?.find_all(subject()?, room)?,
        F::FindIter => {
            let matches = pattern(2)?.matches(subject()?, Anchor::Nowhere, room)?;
            Data::list(gather(matches.map(|found| found.map(Data::from)), room)?)
        }
        F::Sub | F::Subn => {
            let mut out = Buffer::new(room);
            let count = pattern(4)?.substitute(string(b)?, string(c)?, int(d)?, &mut out)?;
            let text = Data::text(out.finish());
            if function == F::Sub { text } else { Data::tuple([text, Data::count(count)]) }
        }
        F::FirstMatches => Data::list(items(a)?.take(re::limit(int(b)?))),
        F::SubEach => written(room, |out| pattern(3)?.substitute_each(string(b)?, c, out).map(drop))?,
        F::SplitByPattern => pattern(3)?.split(string(b)?, int(c)?, room)?,
        F::Group => found()?.group(rest(1))?,
        F::Groups => found()?.groups(b),
        F::GroupDict => found()?.group_dict(b)?,
        F::Start => Data::Int(found()?.span(b)?.0),
        F::End => Data::Int(found()?.span(b)?.1),
        F::Span => Data::tuple(<[_; 2]>::from(found()?.span(b)?).map(Data::Int)),
        F::Expand => written(room, |out| found()?.expand(string(b)?, out))?,

        F::Fraction => fraction::construct(a, b)?,
        F::LimitDenominator => {
            fraction::limit_denominator(fraction::of(a).ok_or_else(missing)?, &integer::operand(b)?)?
        }
        F::TomlLoads => toml::loads(string(a)?, room)?,
        F::GuessType => path::guess_type(path::PurePath::text_of(a)?),
        F::GuessExtension => path::guess_extension(string(a)?),
        F::Pformat => written(room, |out| pretty::format(a, operands(args, 1), out))?,

        F::Base64(function) => base64::call(function, args)?,
        F::Calendar(function) => month::call(function, args)?,
        F::Csv(function) => csv::call(function, args, room)?,
        F::Decimal(function) => decimal::call(function, args)?,
        F::Difflib(function) => difflib::call(function, args, room)?,
        F::Email(function) => email::call(function, args, room)?,
        F::Hash(function) => digest::call(function, args)?,
        F::Ip(function) => address::call(function, args, room)?,
        F::OsPath(function) => path::os::call(function, args, room)?,
        F::Path(function) => path::call(function, args, room)?,
        F::Statistics(function) => statistics::call(function, args, room)?,
        F::Text(function) => super::text::call(function, args, room)?,
        F::Xml(function) => xml::call(function, args, room)?,
        F::Url(function) => url::call(function, args, room)?,
    })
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
        Function::HexOf => "hex".into(),
        _ => format!("{function:?}").to_lowercase(),
    }
}

/// The failure that `Function::Raise` asks for.
fn raised(class: &Data, message: &Data, room: Room) -> Result<Data, Fault> {
    let class = string(class)?;
    let class = bactrian_graph::Exception::ALL
        .into_iter()
        .find(|known| known.name() == class)
        .unwrap_or(bactrian_graph::Exception::Exception);
    Err(Fault::Raise(class, super::repr::text(message, room)?))
}
