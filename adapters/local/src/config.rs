//! What a model's files say about it, and whether it is one that can run here.

use std::path::Path;

use bactrian_model::Error;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::vector::LANES;
use crate::vocabulary::{END_OF_TURN, Vocabulary};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TEMPLATE: &str = "chat_template.jinja";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";

/// Memory grows with the context: at this length the default model needs 3.2 GB beside its weights.
const MAX_CONTEXT: usize = 8192;

/// The sizes of a Llama network, under their names in `config.json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct LlamaConfig {
    pub(crate) hidden_size: usize,
    pub(crate) intermediate_size: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) num_key_value_heads: usize,
    pub(crate) vocab_size: usize,
    pub(crate) rms_norm_eps: f32,
    pub(crate) rope_theta: f64,
    #[serde(default)]
    pub(crate) tie_word_embeddings: bool,
    max_position_embeddings: usize,
}

impl LlamaConfig {
    pub(crate) fn head_size(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }

    /// The most tokens of a prompt and its reply together.
    pub(crate) fn context(&self) -> usize {
        self.max_position_embeddings.min(MAX_CONTEXT)
    }

    /// The name and shape of every tensor.
    pub(crate) fn tensors(&self) -> Vec<(String, Vec<usize>)> {
        let (hidden, inner) = (self.hidden_size, self.intermediate_size);
        let keys = self.num_key_value_heads * self.head_size();
        let mut tensors = vec![
            ("model.embed_tokens.weight".to_owned(), vec![self.vocab_size, hidden]),
            ("model.norm.weight".to_owned(), vec![hidden]),
        ];
        if !self.tie_word_embeddings {
            tensors.push(("lm_head.weight".to_owned(), vec![self.vocab_size, hidden]));
        }
        for layer in 0..self.num_hidden_layers {
            let parts = [
                ("input_layernorm", vec![hidden]),
                ("self_attn.q_proj", vec![hidden, hidden]),
                ("self_attn.k_proj", vec![keys, hidden]),
                ("self_attn.v_proj", vec![keys, hidden]),
                ("self_attn.o_proj", vec![hidden, hidden]),
                ("post_attention_layernorm", vec![hidden]),
                ("mlp.gate_proj", vec![inner, hidden]),
                ("mlp.up_proj", vec![inner, hidden]),
                ("mlp.down_proj", vec![hidden, inner]),
            ];
            tensors.extend(parts.map(|(part, shape)| (format!("model.layers.{layer}.{part}.weight"), shape)));
        }
        tensors
    }

    fn parse(json: Value) -> Result<Self, String> {
        if json.get("model_type") != Some(&json!("llama")) {
            return Err(format!("its architecture is {}", json.get("model_type").unwrap_or(&json!("unnamed"))));
        }
        let plain = [
            ("hidden_act", json!("silu")),
            ("attention_bias", json!(false)),
            ("mlp_bias", json!(false)),
            ("rope_interleaved", json!(false)),
            ("rope_scaling", Value::Null),
        ];
        if let Some((key, _)) = plain.iter().find(|(key, plain)| json.get(key).is_some_and(|value| value != plain)) {
            return Err(format!("its `{key}` is not supported"));
        }
        let config: Self = serde_json::from_value(json).map_err(|error| format!("its {CONFIG} is wrong ({error})"))?;
        let divides = |part: usize, whole: usize| (1..1 << 24).contains(&whole) && whole.is_multiple_of(part);
        let fits = divides(config.num_attention_heads, config.hidden_size)
            && divides(config.num_key_value_heads, config.num_attention_heads)
            && divides(LANES, config.head_size())
            && divides(LANES, config.intermediate_size)
            && (1..1000).contains(&config.num_hidden_layers);
        if fits { Ok(config) } else { Err(format!("the sizes in its {CONFIG} are not supported")) }
    }
}

/// All of a supported model but its weights.
pub(crate) struct ModelDescription {
    pub(crate) config: LlamaConfig,
    pub(crate) tokenizer: String,
}

impl ModelDescription {
    pub(crate) fn read(folder: &Path, name: &str) -> Result<Self, Error> {
        Self::check(folder).map_err(|cause| {
            Error::Setup(format!(
                "cannot run {name}: {cause}; name a Llama model with the ChatML template, such as one of SmolLM2"
            ))
        })
    }

    fn check(folder: &Path) -> Result<Self, String> {
        let text = |file: &str| match std::fs::read_to_string(folder.join(file)) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
            Err(error) => Err(format!("its {file} cannot be read ({error})")),
        };
        let json = |file| {
            serde_json::from_str::<Value>(&text(file)?).map_err(|error| format!("its {file} is not JSON ({error})"))
        };
        let config = LlamaConfig::parse(json(CONFIG)?)?;
        let template = match json(TOKENIZER_CONFIG)?.get("chat_template") {
            Some(template) => template.to_string(),
            None => text(TEMPLATE).map_err(|_| "it has no chat template")?,
        };
        if !template.contains(END_OF_TURN) {
            return Err("its chat template is not ChatML".into());
        }
        let tokenizer = text(TOKENIZER)?;
        if Vocabulary::new(&tokenizer)?.trie().vocab_size() > config.vocab_size {
            return Err("its tokenizer has more tokens than its network".into());
        }
        Ok(Self { config, tokenizer })
    }
}
