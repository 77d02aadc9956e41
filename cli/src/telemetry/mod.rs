//! Exports the library's spans and metrics over OTLP, as the `OTEL_*` variables ask. It never changes how a run ends.

mod otlp_client;

use std::time::Duration;

use opentelemetry::trace::TracerProvider;
use opentelemetry::{InstrumentationScope, Key, KeyValue};
use opentelemetry_otlp::{ExporterBuildError, MetricExporter, SpanExporter, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::metrics::{Aggregation, Instrument, SdkMeterProvider, Stream};
use opentelemetry_sdk::resource::{EnvResourceDetector, ResourceDetector};
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Level;
use tracing_opentelemetry::MetricsLayer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::{Layer, Registry};

use self::otlp_client::{LastError, OtlpClient};
use crate::output;

/// The one target whose fields hold no content. Nothing else is exported.
const MONITOR: &str = "bactrian::monitor";
const SCHEMA: &str = "https://opentelemetry.io/schemas/1.41.0";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Telemetry {
    traces: Option<(SdkTracerProvider, LastError)>,
    metrics: Option<(SdkMeterProvider, LastError)>,
}

impl Telemetry {
    pub fn from_env() -> Self {
        let instance = bactrian::new_name();
        let traces = start("TRACES", |client| {
            let exporter = SpanExporter::builder().with_http().with_http_client(client).build()?;
            Ok(SdkTracerProvider::builder().with_resource(resource(&instance)).with_batch_exporter(exporter).build())
        });
        let metrics = start("METRICS", |client| {
            let exporter = MetricExporter::builder().with_http().with_http_client(client).build()?;
            let provider = SdkMeterProvider::builder().with_resource(resource(&instance)).with_view(view);
            Ok(provider.with_periodic_exporter(exporter).build())
        });
        Self { traces, metrics }
    }

    pub fn layers(&self) -> impl Iterator<Item = Box<dyn Layer<Registry> + Send + Sync>> {
        let monitor = |level| Targets::new().with_target(MONITOR, level);
        let traces = self.traces.iter().map(move |(provider, _)| {
            let scope = InstrumentationScope::builder("bactrian").with_schema_url(SCHEMA).build();
            let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer_with_scope(scope));
            let layer = layer.with_location(false).with_threads(false).with_target(false);
            layer.with_tracked_inactivity(false).with_filter(monitor(Level::INFO)).boxed()
        });
        let metrics = self.metrics.iter().map(|(provider, _)| MetricsLayer::new(provider.clone()));
        traces.chain(metrics.map(move |layer| layer.with_filter(monitor(Level::TRACE)).boxed()))
    }

    /// Sends what is left, for at most the SDK's five seconds, and says if something did not arrive.
    pub fn finish(self) {
        std::thread::scope(|scope| {
            if let Some((provider, last_error)) = &self.traces {
                scope.spawn(|| last_error.tell("traces", provider.shutdown().is_ok()));
            }
            if let Some((provider, last_error)) = &self.metrics {
                last_error.tell("metrics", provider.shutdown().is_ok());
            }
        });
    }
}

/// The provider for one signal, if that is to be exported.
fn start<P>(signal: &str, build: impl FnOnce(OtlpClient) -> Result<P, ExporterBuildError>) -> Option<(P, LastError)> {
    let setting = |name: &str| {
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}")).or(variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    let is_wanted = match variable(&format!("OTEL_{signal}_EXPORTER")) {
        Some(exporters) => exporters.split(',').any(|exporter| exporter.trim() == "otlp"),
        None => setting("ENDPOINT").is_some(),
    };
    if !is_wanted || variable("OTEL_SDK_DISABLED").as_deref() == Some("true") {
        return None;
    }
    let started = || {
        if setting("PROTOCOL").is_some_and(|protocol| protocol != "http/protobuf") {
            return Err("set OTEL_EXPORTER_OTLP_PROTOCOL to `http/protobuf`, with the collector's HTTP port".into());
        }
        let timeout = setting("TIMEOUT").and_then(|ms| ms.parse().ok()).map_or(DEFAULT_TIMEOUT, Duration::from_millis);
        let client = OtlpClient::new(timeout).map_err(|error| error.to_string())?;
        let last_error = client.last_error();
        // The exporter's own message quotes the address, which may hold a key.
        let provider = build(client).map_err(|_| String::from(otlp_client::BAD_ENDPOINT))?;
        Ok::<_, String>((provider, last_error))
    };
    started().map_err(|why| output::remark(format!("Note: no {} are exported: {why}", signal.to_lowercase()))).ok()
}

/// In lower case. An empty one counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().to_lowercase()).filter(|value| !value.is_empty())
}

/// Each process counts from zero, so each is an instance of its own unless the operator says otherwise.
fn resource(instance: &str) -> Resource {
    let given = EnvResourceDetector::new().detect();
    let defaults = [
        ("service.name", "bactrian"),
        ("service.version", env!("CARGO_PKG_VERSION")),
        ("service.instance.id", instance),
    ];
    let missing = defaults.into_iter().filter(|(key, _)| given.get(&Key::new(*key)).is_none());
    let builder = Resource::builder().with_attributes(missing.map(|(key, value)| KeyValue::new(key, value.to_owned())));
    match std::env::var("OTEL_SERVICE_NAME") {
        Ok(name) if !name.is_empty() => builder.with_service_name(name).build(),
        _ => builder.build(),
    }
}

/// The units and buckets that the conventions give, and that a `tracing` event cannot carry.
fn view(instrument: &Instrument) -> Option<Stream> {
    let (unit, first, factor) = match instrument.name() {
        "gen_ai.client.operation.duration" => ("s", 0.01, 2.0),
        "gen_ai.client.token.usage" => ("{token}", 1.0, 4.0),
        _ => return None,
    };
    let boundaries = std::iter::successors(Some(first), |bound| Some(bound * factor)).take(14).collect();
    let buckets = Aggregation::ExplicitBucketHistogram { boundaries, record_min_max: true };
    Stream::builder().with_unit(unit).with_aggregation(buckets).build().ok()
}
