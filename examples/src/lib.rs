//! The examples are beside this folder. This library has the manual's Rust compiled as tests.

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/layers.md")]
    struct Layers;

    #[doc = include_str!("../../docs/models.md")]
    struct Models;

    #[doc = include_str!("../../docs/rust.md")]
    struct Rust;
}

#[test]
fn the_readme_shows_the_example_as_it_is() {
    let (_, example) = include_str!("../agent.rs").split_once("\n\n").unwrap();
    assert!(include_str!("../../README.md").contains(example));
}
