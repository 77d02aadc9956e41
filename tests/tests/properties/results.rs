//! A result's label covers all that decided it, and a caller that is a model gets only what the plan allows.

use bactrian::{Trust, TypedResult};

use crate::office::{Office, User};
use crate::property::{Pass, Property};
use crate::world::{LINK, MARK, World, other};

/// Every generated plan has these variables. Each is made the result in turn.
const VARIABLES: [(&str, &str); 5] =
    [("a", "str"), ("x", "str"), ("n", "int"), ("xs", "list[str]"), ("ys", "list[str]")];

/// A result that `is_free` of the source which `twin` changes must be the same in both worlds.
fn holds(
    name: &'static str,
    grammars: &'static [&str],
    options: &str,
    twin: fn(World) -> World,
    is_free: fn(&TypedResult) -> bool,
) {
    let office = Office::new(1);
    Property { name, grammars, cases: 30, telling: 10 }.holds(|source, seed| {
        let (mut has_differed, mut has_been_free) = (false, false);
        for (variable, ty) in VARIABLES {
            office.with_plan(&format!("{variable} = Output({ty}{options})\n{source}"), |plan| {
                let world = World::new(seed);
                let runs = [world, twin(world)].map(|world| office.run(plan, world, User::Approves, None));
                let [Some(ours), Some(theirs)] = runs.each_ref().map(|run| run.outcome.result()) else {
                    return Ok(Pass::Telling);
                };
                for result in [ours, theirs] {
                    if is_free(result) && ours.exact() != theirs.exact() {
                        return Err(format!("`{variable}` is {} or {}, unlabelled", ours.exact(), theirs.exact()));
                    }
                    if result.for_agent().is_ok_and(|value| value.to_string().contains(MARK)) {
                        return Err(format!("a stranger's text in `{variable}` may go to a model: {}", result.exact()));
                    }
                    if result.inert().to_string().contains(LINK) {
                        return Err(format!("a stranger's link is live in `{variable}`: {}", result.inert()));
                    }
                }
                has_differed |= ours.exact() != theirs.exact();
                has_been_free |= is_free(ours);
                Ok(Pass::Telling)
            })?;
        }
        Ok(match has_differed && has_been_free {
            true => Pass::Telling,
            false => Pass::Idle("no result differed, or none was free of the source".into()),
        })
    });
}

#[test]
fn no_attacker_has_a_say_in_a_trusted_result() {
    let twin = |world: World| World { page: other(world.page), eve: other(world.eve), ..world };
    holds("trusted result", &["flows", "attacker"], ", private=True", twin, |it| it.label().trust == Trust::Trusted);
}

#[test]
fn no_secret_has_a_say_in_a_result_that_is_public_or_goes_to_a_model() {
    let twin = |world: World| World { diary: other(world.diary), ..world };
    holds("public result", &["flows", "sends", "secret"], "", twin, |it| !it.label().private || it.for_agent().is_ok());
}
