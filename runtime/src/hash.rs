//! Maps with a quick hash, for those that every call looks into. Their keys are tools' names, or end in a digest, so data
//! cannot choose keys that collide.

use foldhash::fast::RandomState;

pub(crate) type QuickMap<K, V> = std::collections::HashMap<K, V, RandomState>;
pub(crate) type QuickSet<K> = std::collections::HashSet<K, RandomState>;
