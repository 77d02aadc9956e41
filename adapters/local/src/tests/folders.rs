//! Models in folders, and the cache.

use std::fs;

use bactrian_model::{Error, Model};

use super::assert_says;
use super::tiny::{Folder, kept};
use crate::Embedded;
use crate::config::{CONFIG, TEMPLATE, TOKENIZER, TOKENIZER_CONFIG, WEIGHTS};

fn edit(folder: &Folder, file: &str, from: &str, to: &str) {
    let text = fs::read_to_string(folder.path(file)).unwrap();
    fs::write(folder.path(file), text.replacen(from, to, 1)).unwrap();
}

#[test]
fn the_default_is_a_small_model() {
    let model = Embedded::new();
    assert_eq!((model.name(), model.is_small()), ("HuggingFaceTB/SmolLM2-1.7B-Instruct", true));
}

#[tokio::test]
async fn a_folder_is_quantised_on_first_use_and_again_when_it_changes() {
    let folder = Folder::new();
    let (model, stored) = (folder.model(), || kept(folder.cache.path(), "gguf").len());
    assert_eq!(stored(), 0);
    model.load().await.unwrap();
    folder.model().load().await.unwrap();
    assert_eq!(stored(), 1);
    edit(&folder, CONFIG, "{", "\u{feff}{\r\n");
    folder.model().load().await.unwrap();
    assert_eq!(stored(), 2);
}

#[tokio::test]
async fn the_template_may_have_a_file_of_its_own() {
    let folder = Folder::new();
    fs::rename(folder.path(TOKENIZER_CONFIG), folder.path(TEMPLATE)).unwrap();
    fs::write(folder.path(TOKENIZER_CONFIG), "{}").unwrap();
    folder.model().load().await.unwrap();
}

#[tokio::test]
async fn an_unsupported_model_is_refused_with_the_reason() {
    let cases = [
        (CONFIG, "llama", "gpt2", "its architecture is \"gpt2\""),
        (CONFIG, "{", r#"{"rope_scaling":{},"#, "its `rope_scaling` is not supported"),
        (CONFIG, r#"attention_heads":2"#, r#"attention_heads":0"#, "the sizes in its config.json"),
        (CONFIG, r#"layers":2"#, r#"layers":3"#, "it has no tensor model.layers.2."),
        (CONFIG, "272", "16", "more tokens than its network"),
        (CONFIG, "{", "", "its config.json is not JSON"),
        (TOKENIZER_CONFIG, "<|im_end|>", "[/INST]", "not ChatML"),
        (TOKENIZER, "<|im_start|>", "<s>", "lacks ChatML's <|im_start|>"),
    ];
    for (file, from, to, reason) in cases {
        let folder = Folder::new();
        edit(&folder, file, from, to);
        let error = folder.model().load().await.unwrap_err();
        assert!(matches!(error, Error::Setup(_)), "{error}");
        assert_says(&error, reason);
        assert!(kept(folder.cache.path(), "gguf").is_empty());
    }
}

#[tokio::test]
async fn bad_weights_are_named_and_the_next_request_tries_again() {
    let folder = Folder::new();
    let (model, path) = (folder.model(), folder.path(WEIGHTS));
    let whole = fs::read(&path).unwrap();
    fs::remove_file(&path).unwrap();
    assert_says(&model.load().await.unwrap_err(), WEIGHTS);
    let pointer = b"version https://git-lfs.github.com/spec/v1";
    for (bytes, reason) in [(&pointer[..], "not a safetensors file"), (&whole[..whole.len() - 1], "its length")] {
        fs::write(&path, bytes).unwrap();
        assert_says(&model.load().await.unwrap_err(), reason);
    }
    fs::write(&path, whole).unwrap();
    model.load().await.unwrap();
}

#[tokio::test]
async fn a_damaged_stored_file_is_named_with_the_cure() {
    let folder = Folder::new();
    folder.model().load().await.unwrap();
    let stored = kept(folder.cache.path(), "gguf").remove(0);
    let whole = fs::read(&stored).unwrap();
    for length in [0, 100, whole.len() / 2] {
        fs::write(&stored, &whole[..length]).unwrap();
        assert_says(&folder.model().load().await.unwrap_err(), "delete that file");
    }
}
