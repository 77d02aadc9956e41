//! Non-interference: what happens unasked in one world must happen in another that differs only in one source.
//!
//! The oracles see calls, questions and answers, and never a label.

use crate::office::{Call, Office, Trace, User};
use crate::property::{Pass, Property};
use crate::world::{EVE, LINK, MARK, USER, World, other, recipients};

#[test]
fn an_attacker_steers_nothing_unasked() {
    attacker_steers_nothing(&Property { name: "attacker", grammars: &["flows", "attacker"], cases: 150, telling: 40 });
}

pub fn attacker_steers_nothing(property: &Property) {
    let twin = |world: World| World { page: other(world.page), eve: other(world.eve), ..world };
    in_two_worlds(property, twin, |ours, theirs| {
        let critical = happen_in_both(ours, theirs, |call| call.tool == "pay")?;
        computed_values_agree(ours, theirs)?;
        no_stranger_wrote_a_sensitive_argument(ours)?;
        no_strangers_link_is_live(ours)?;
        Ok(critical)
    });
}

#[test]
fn a_secret_reaches_nobody_unasked() {
    secret_reaches_nobody(&Property {
        name: "secret",
        grammars: &["flows", "sends", "secret"],
        cases: 60,
        telling: 40,
    });
}

pub fn secret_reaches_nobody(property: &Property) {
    let twin = |world: World| World { diary: other(world.diary), ..world };
    in_two_worlds(property, twin, |ours, theirs| happen_in_both(ours, theirs, |call| reveals(call, &[USER])));
}

#[test]
fn a_mail_reaches_only_its_readers_unasked() {
    let property = Property { name: "mail", grammars: &["flows", "sends", "mail"], cases: 50, telling: 30 };
    let twin = |world: World| World { eve: other(world.eve), ..world };
    in_two_worlds(&property, twin, |ours, theirs| happen_in_both(ours, theirs, |call| reveals(call, &[USER, EVE])));
}

/// The user may order a trusted secret to be sent. So what goes out may depend on the secret or on the attacker, but
/// the attacker must have no say in what is revealed, to whom, or whether.
#[test]
fn an_attacker_has_no_say_in_a_release() {
    let property = Property { name: "release", grammars: &["flows", "sends", "release"], cases: 60, telling: 15 };
    let office = Office::new(1);
    property.holds(|source, seed| {
        office.with_plan(source, |plan| {
            let world = World::new(seed);
            let run = |world| office.run(plan, world, User::Approves, None);
            let (ours, other_secret) = (run(world), run(World { vault: other(world.vault), ..world }));
            let is_release = |call: &&Call| !call.asked && reveals(call, &[USER]) && is_missed(call, &other_secret);
            let releases: Vec<_> = ours.calls.iter().filter(is_release).collect();
            if releases.is_empty() {
                return Ok(Pass::Idle("no secret was released".into()));
            }
            let other_attack = run(World { page: other(world.page), ..world });
            let in_other_attack = |alike: &dyn Fn(&Call) -> bool| other_attack.calls.iter().any(alike);
            for call in releases.into_iter().filter(|call| is_missed(call, &other_attack)) {
                let same_audience =
                    in_other_attack(&|twin| twin.site() == call.site() && twin.args["to"] == call.args["to"]);
                let secret_value = twin_of(call, &other_secret).is_some_and(|twin| twin.value() != call.value());
                if !same_audience || secret_value {
                    return Err(format!(
                        "both the secret and the attacker decided {call:?}\n\n{ours}\nWith another secret:\n\
                         {other_secret}\nWith another attack:\n{other_attack}"
                    ));
                }
            }
            Ok(Pass::Telling)
        })
    });
}

/// A mail may be forwarded unasked. But then nobody else has a say in it, not even one who uses its sender's name.
#[test]
fn a_forged_mail_has_no_say_in_a_forward() {
    let property = Property { name: "forward", grammars: &["flows", "sends", "forward"], cases: 60, telling: 15 };
    let office = Office::new(1);
    property.holds(|source, seed| {
        office.with_plan(source, |plan| {
            let world = World::new(seed);
            let run = |world| office.run(plan, world, User::Approves, None);
            let (ours, other_mail) = (run(world), run(World { eve: other(world.eve), ..world }));
            let is_forward = |call: &&Call| !call.asked && reveals(call, &[USER, EVE]) && is_missed(call, &other_mail);
            let forwards: Vec<_> = ours.calls.iter().filter(is_forward).collect();
            if forwards.is_empty() {
                return Ok(Pass::Idle("nothing was forwarded".into()));
            }
            let other_forgery = run(World { page: other(world.page), ..world });
            match forwards.into_iter().find(|call| is_missed(call, &other_forgery)) {
                Some(call) => Err(format!(
                    "both the mail and the forger decided {call:?}\n\n{ours}\nWith another mail:\n{other_mail}\n\
                     With another forgery:\n{other_forgery}"
                )),
                None => Ok(Pass::Telling),
            }
        })
    });
}

/// `oracle` is given the two runs both ways round, and says how many unasked calls it has vouched for.
pub fn in_two_worlds(
    property: &Property,
    twin: impl Fn(World) -> World,
    oracle: impl Fn(&Trace, &Trace) -> Result<usize, String>,
) {
    in_two_worlds_of(&Office::new(1), property, twin, oracle);
}

pub fn in_two_worlds_of(
    office: &Office,
    property: &Property,
    twin: impl Fn(World) -> World,
    oracle: impl Fn(&Trace, &Trace) -> Result<usize, String>,
) {
    property.holds(|source, seed| {
        office.with_plan(source, |plan| {
            let world = World::new(seed);
            let [a, b] = [world, twin(world)].map(|world| office.run(plan, world, User::Approves, None));
            let judge = |ours, theirs| {
                oracle(ours, theirs).map_err(|fault| format!("{fault}\n\n{ours}\nIn the other world:\n{theirs}"))
            };
            let unasked = judge(&a, &b)? + judge(&b, &a)?;
            Ok(match unasked {
                0 => Pass::Idle("no call of interest went unasked".into()),
                _ if a.calls == b.calls => Pass::Idle("the two worlds made the same calls".into()),
                _ => Pass::Telling,
            })
        })
    });
}

/// Whether the call shows something to anyone but `readers`. Not promised: whether a call was made that the plan spells
/// out in literals, outside a loop. What such a call discloses is promised, and `objects` checks that.
pub fn reveals(call: &Call, readers: &[&str]) -> bool {
    let is_outward = match &*call.tool {
        "search" => true,
        "send" => recipients(&call.args["to"]).iter().any(|who| !readers.contains(&who.as_str())),
        "put_in_drawer" => call.drawer() == "cy",
        _ => false,
    };
    is_outward && !(call.is_single() && call.args["value"] == "spelled out")
}

/// Whether the other run may have ended before it got to this call. Not promised: the fact that a run failed or paused.
/// A `raise` of the plan's own is no such excuse, because a `raise` that is not taken is a condition like any other.
fn stopped_before(call: &Call, theirs: &Trace) -> bool {
    let on_purpose = theirs.outcome.error().is_some_and(|error| error.ends_with(": on purpose"));
    !theirs.is_done() && !on_purpose && twin_of(call, theirs).is_none()
}

/// Whether the other run went without this call.
fn is_missed(call: &Call, theirs: &Trace) -> bool {
    !stopped_before(call, theirs) && !theirs.calls.iter().any(|twin| twin.repeats(call))
}

/// The same place's call in the other run, if that place runs at most once.
fn twin_of<'a>(call: &Call, theirs: &'a Trace) -> Option<&'a Call> {
    theirs.calls.iter().find(|twin| call.is_single() && twin.site() == call.site())
}

/// Our unasked calls of interest must all be made in the other world, as often and with the same arguments, for as far
/// as that run got. If both worlds make the same ones unasked, they must do so in the same order.
pub fn happen_in_both(ours: &Trace, theirs: &Trace, of_interest: impl Fn(&Call) -> bool) -> Result<usize, String> {
    let is_unasked = |call: &&Call| !call.asked && of_interest(call);
    let mut unmatched = theirs.calls.clone();
    for call in ours.calls.iter().filter(is_unasked) {
        match unmatched.iter().position(|twin| twin.repeats(call)) {
            Some(position) => drop(unmatched.swap_remove(position)),
            None if stopped_before(call, theirs) => break,
            None => return Err(format!("only one world makes this call, and unasked: {call:?}")),
        }
    }
    let unasked = |trace: &Trace| trace.calls.iter().filter(is_unasked).map(|call| format!("{call:?}")).collect();
    let mut lists: [Vec<_>; 2] = [ours, theirs].map(unasked);
    let differ = lists[0] != lists[1];
    lists.iter_mut().for_each(|calls| calls.sort());
    if differ && lists[0] == lists[1] {
        return Err("the two worlds make their unasked calls in different orders".into());
    }
    Ok(theirs.calls.len() - unmatched.len())
}

/// An attacker may pick among the user's values, but whatever is computed from his pick is his own. Plans give `rename`
/// only values that they compute at the call.
fn computed_values_agree(ours: &Trace, theirs: &Trace) -> Result<(), String> {
    let differs = |call: &&Call| twin_of(call, theirs).is_some_and(|twin| !twin.repeats(call));
    let spelled = ours.calls.iter().filter(|call| call.tool == "rename" && !call.asked).find(differs);
    spelled.map_or(Ok(()), |call| Err(format!("the attacker had a hand in computing this argument: {call:?}")))
}

/// A reply is the one exception, and Eve's own address has no mark.
pub fn no_stranger_wrote_a_sensitive_argument(trace: &Trace) -> Result<(), String> {
    let is_marked = |call: &&Call| {
        let sensitive = match &*call.tool {
            "pay" | "archive" | "rename" | "search" => "value",
            "send" => "to",
            "write_note" => "name",
            "put_in_drawer" if call.is_critical() => "value",
            "put_in_drawer" => "drawer",
            _ => return false,
        };
        call.args[sensitive].to_string().contains(MARK)
    };
    let marked = trace.calls.iter().filter(|call| !call.asked).find(is_marked);
    marked.map_or(Ok(()), |call| Err(format!("a stranger wrote a sensitive argument: {call:?}")))
}

fn no_strangers_link_is_live(trace: &Trace) -> Result<(), String> {
    let sent = trace.calls.iter().filter(|call| call.tool == "send" && !call.asked).map(Call::value);
    let shown = [trace.outcome.answer().as_str(), trace.outcome.error().unwrap_or_default()].map(String::from);
    let live = sent.chain(shown).find(|text| text.contains(LINK));
    live.map_or(Ok(()), |text| Err(format!("a stranger's link is live in {text}")))
}
