use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{domain_name, parse_domain};

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(5000) })]

    #[test]
    fn a_plain_domain_reads_as_the_parser_reads_it(text in "(a|f|x|Z|0|1|0x|-|--|xn--|_|é|[.]|[.]){0,7}") {
        prop_assert_eq!(domain_name(&text), parse_domain(&text));
    }
}
