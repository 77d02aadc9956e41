//! The fast code against the plain formulas, and the cache against no cache.

use std::sync::Arc;

use bactrian_model::{Message, Request};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};

use super::tiny::{self, Folder, noise};
use crate::attention::KvCache;
use crate::cache::ModelSource;
use crate::caller::Caller;
use crate::decode::Decoder;
use crate::hub::Hub;
use crate::matrix::Matrix;
use crate::prefix::Prefixes;
use crate::vector::{LANES, exp};
use crate::vocabulary::Vocabulary;

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[track_caller]
fn assert_close(got: &[f32], wanted: &[f32], within: f32) {
    assert_eq!(got.len(), wanted.len());
    for (got, wanted) in got.iter().zip(wanted) {
        assert!((got - wanted).abs() < within, "{got} is not {wanted}");
    }
}

#[test]
fn every_kernel_gives_the_product() {
    for (outputs, width) in [(48, 256), (16, 96), (7, 32)] {
        let weights = Tensor::from_vec(noise(1, outputs * width), (outputs, width), &Device::Cpu).unwrap();
        let weights = Arc::new(QTensor::quantize(&weights, GgmlDType::Q8_0).unwrap());
        let rows: Vec<Vec<f32>> = weights.dequantize(&Device::Cpu).unwrap().to_vec2().unwrap();
        for matrix in [Matrix::of(weights.clone()).unwrap(), Matrix::candle(weights).unwrap()] {
            for tokens in [1, 2, 4, 9] {
                let mut batch = noise(2, tokens * width);
                batch[..32].fill(0.0);
                let wanted: Vec<_> = batch.chunks(width).flat_map(|x| rows.iter().map(|row| dot(row, x))).collect();
                assert_close(&matrix.apply(&batch).unwrap(), &wanted, 0.1);
            }
        }
    }
}

#[test]
fn the_exponential_is_close_and_bounded() {
    for x in (-5000..=5000).map(|step| step as f32 / 100.0) {
        assert_close(&[exp(x) / x.exp()], &[1.0], 1e-6);
    }
    assert_eq!([f32::NEG_INFINITY, f32::MAX].map(exp), [-50.0, 50.0].map(exp));
}

#[test]
fn attention_follows_its_formula_across_pages_and_batches() {
    let (config, tokens) = (tiny::config(), 2 * LANES + 5);
    let (size, hidden) = (config.head_size(), config.hidden_size);
    let (queries, keys, values) = (noise(1, tokens * hidden), noise(2, tokens * size), noise(3, tokens * size));
    let mut wanted = Vec::new();
    for (index, query) in queries.chunks(size).enumerate() {
        let seen = keys.chunks(size).take(index / config.num_attention_heads + 1);
        let weights: Vec<_> = seen.map(|key| (dot(query, key) / (size as f32).sqrt()).exp()).collect();
        let column = |at: usize| values.iter().copied().skip(at).step_by(size).collect::<Vec<_>>();
        wanted.extend((0..size).map(|at| dot(&weights, &column(at)) / weights.iter().sum::<f32>()));
    }
    for batch in [1, 7, tokens] {
        let (mut past, mut got) = (KvCache::from_pages(Vec::new()), Vec::new());
        let batches = queries.chunks(batch * hidden).zip(keys.chunks(batch * size)).zip(values.chunks(batch * size));
        for ((queries, keys), values) in batches {
            past.grow(&config, keys.len() / size);
            got.extend(past.attend(&config, 1, [queries, keys, values]));
        }
        assert_close(&got, &wanted, 1e-4);
    }
    let (mut past, last) = (KvCache::from_pages(Vec::new()), (tokens - 1) * hidden);
    past.grow(&config, tokens);
    assert_close(&past.attend(&config, 1, [&queries[last..], &keys, &values]), &wanted[last..], 1e-4);
}

fn load(caller: &Caller) -> Decoder {
    let folder = Folder::new();
    let name = folder.files.path().to_str().unwrap().into();
    ModelSource { name, cache: Some(folder.cache.path().into()), hub: Hub::from_env() }.load(caller).unwrap()
}

#[test]
fn the_next_request_does_not_read_the_same_system_message_again() {
    let presence = Arc::new(());
    // For a caller who has gone, nothing is computed. So only what is recalled can be read.
    let (caller, gone) = (Caller::new(&presence), Caller::new(&Arc::new(())));
    let messages = |task| vec![Message::system("Plan well. ".repeat(12)), Message::user(task)];
    let second = Vocabulary::new(&tiny::tokenizer()).unwrap().prompt(&messages("Two"), tiny::CONTEXT).unwrap();
    let (start, mut decoder) = (&second[..=4 * LANES], load(&caller));
    assert!(decoder.read(start, &gone).is_err());
    decoder.complete(&Request::new(messages("One"), super::lark("start: /[ab]/")), 9, &caller).unwrap();
    assert_eq!(decoder.read(start, &gone).unwrap().0.len(), 4 * LANES);
}

#[test]
fn a_prompt_reuses_only_the_pages_that_it_shares() {
    let presence = Arc::new(());
    let caller = Caller::new(&presence);
    let mut decoder = load(&caller);
    let first: Vec<u32> = (0..=4 * LANES as u32).collect();
    let mut second = first.clone();
    second[2 * LANES] = 0;
    let [first, second] = [first, second].map(|prompt| decoder.read(&prompt, &caller).unwrap().0);
    let shared: Vec<_> = first.pages().iter().zip(second.pages()).map(|(a, b)| Arc::ptr_eq(a, b)).collect();
    assert_eq!(shared, [true, true, false, false]);
}

#[test]
fn a_full_cache_drops_the_end_of_the_oldest_prompt() {
    let mut past = KvCache::from_pages(Vec::new());
    past.grow(&tiny::config(), 2 * LANES);
    let mut prefixes = Prefixes::new(3 * past.pages()[0].bytes());
    let (old, new) = ([1; 2 * LANES], [2; 2 * LANES]);
    prefixes.remember(&old, &past);
    prefixes.remember(&new, &past);
    assert_eq!([prefixes.recall(&old).len(), prefixes.recall(&new).len()], [LANES, 2 * LANES]);
}
