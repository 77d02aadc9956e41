//! A web page's tools as Bactrian tools.
