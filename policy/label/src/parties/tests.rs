use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Identity, MAX_NAMED, Parties};

/// Texts that differ only before, at or past the end of a prefix.
fn identities() -> impl Strategy<Value = Vec<Identity>> {
    let identity = (0..6, 0..3_usize, 0..4_usize).prop_map(|(kind, stem, end)| {
        let text = format!("{}{}", "a".repeat([0, 14, 15][stem]), ["", "\0", "a", "é"][end]).into();
        let kinds = [Identity::Domain, Identity::Mail, Identity::Host, Identity::Name, Identity::Tool];
        kinds.into_iter().nth(kind as usize).map_or(Identity::Unknown, |kind| kind(text))
    });
    prop::collection::vec(identity, 1..14)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2000) })]

    #[test]
    fn a_join_is_the_start_of_the_sorted_union(a in identities(), b in identities()) {
        let parties = |all: &[Identity]| Parties::new(all.iter().map(|who| (who.clone(), "".into())), false).unwrap();
        let (ours, theirs, union) = (parties(&a), parties(&b), a.iter().chain(&b).collect::<BTreeSet<_>>());
        let joined = ours.join(&theirs);
        prop_assert!(joined.named().map(|(who, _)| who).eq(union.iter().copied().take(MAX_NAMED)));
        prop_assert_eq!(joined.has_others(), union.len() > MAX_NAMED);
        prop_assert_eq!(ours.covers(&theirs), joined == ours);
    }
}
