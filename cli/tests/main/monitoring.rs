//! What the command exports, as a collector on loopback gets it.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::executor::block_on;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::metrics::v1::{Metric, metric, number_data_point};
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers::any};

use crate::layers::{DETECTOR, guarded};
use crate::project::{ASKS_THRICE, PAYS_TWICE, Printed, Project, assert_has, finish, ids};

const FORBIDS: &str = "@id(\"no-payments\")\nforbid (principal, action == Action::\"office.pay\", resource);";

struct Collector(MockServer);

impl Collector {
    fn start() -> Self {
        Self::answering(ResponseTemplate::new(200))
    }

    fn answering(response: ResponseTemplate) -> Self {
        let server = block_on(MockServer::builder().start());
        block_on(Mock::given(any()).respond_with(response).mount(&server));
        Self(server)
    }

    fn watch(&self, project: &Project, words: &[&str], variables: &[(&str, &str)]) -> Printed {
        let mut command = project.command(&[words, &["--json"]].concat());
        command.env("OTEL_EXPORTER_OTLP_ENDPOINT", self.0.uri()).envs(variables.iter().copied());
        finish(command, "")
    }

    fn run(&self, project: &Project, variables: &[(&str, &str)]) -> Printed {
        self.watch(project, &["run", "--plan", "plan.py"], variables)
    }

    fn requests(&self) -> Vec<Request> {
        block_on(self.0.received_requests()).unwrap()
    }

    fn decoded<M: Message + Default>(&self, path: &str) -> impl Iterator<Item = M> {
        self.requests().into_iter().filter(move |it| it.url.path() == path).map(|it| M::decode(&*it.body).unwrap())
    }

    fn spans(&self) -> Vec<Span> {
        let resources = self.decoded::<ExportTraceServiceRequest>("/v1/traces").flat_map(|it| it.resource_spans);
        resources.flat_map(|it| it.scope_spans).flat_map(|it| it.spans).collect()
    }

    fn metrics(&self, name: &str) -> Vec<Metric> {
        let resources = self.decoded::<ExportMetricsServiceRequest>("/v1/metrics").flat_map(|it| it.resource_metrics);
        resources.flat_map(|it| it.scope_metrics).flat_map(|it| it.metrics).filter(|it| it.name == name).collect()
    }

    /// A line for each series of a counter or a histogram, with its sum over all processes.
    fn sums(&self, name: &str) -> Vec<String> {
        let mut sums = BTreeMap::<String, f64>::new();
        let mut add = |attributes: &[KeyValue], value| *sums.entry(line(attributes)).or_default() += value;
        for metric in self.metrics(name) {
            match metric.data.unwrap() {
                metric::Data::Histogram(it) => it.data_points.iter().for_each(|it| add(&it.attributes, it.sum())),
                metric::Data::Sum(it) => it.data_points.iter().for_each(|point| match point.value {
                    Some(number_data_point::Value::AsInt(count)) => add(&point.attributes, count as f64),
                    other => panic!("{other:?}"),
                }),
                other => panic!("{other:?}"),
            }
        }
        sums.into_iter().map(|(series, sum)| format!("{series}: {sum}")).collect()
    }
}

fn line(attributes: &[KeyValue]) -> String {
    let pair = |pair: &KeyValue| match pair.value.clone().unwrap().value.unwrap() {
        any_value::Value::StringValue(text) => format!("{}={text}", pair.key),
        any_value::Value::IntValue(number) => format!("{}=#{number}", pair.key),
        any_value::Value::BoolValue(truth) => format!("{}={truth}", pair.key),
        other => panic!("{other:?}"),
    };
    let mut pairs: Vec<_> = attributes.iter().map(pair).collect();
    pairs.sort();
    pairs.join(" ")
}

/// A run with a request, an extraction, a tool that fails, and payments, of which one is approved and one rejected.
fn eventful(variables: &[(&str, &str)]) -> Collector {
    let (project, collector) = (Project::pinned(), Collector::start());
    let start = "try:\n    office.look_up()\nexcept ToolError as e:\n    print(extract('SECRET aim', str(e)))";
    project.will_plan(&[&format!("{start}{ASKS_THRICE}")]);
    let paused =
        collector.watch(&project, &["run", "SECRET wish", "--id", "first"], variables).object("needs_approval");
    collector.watch(&project, &["resume", "first", "--approve", ids(&paused)[0]], variables).exits(3);
    collector.watch(&project, &["resume", "first", "--reject", ids(&paused)[1]], variables).exits(4);
    collector.watch(&project, &["resume", "first"], variables).exits(4);
    collector
}

#[test]
fn spans_and_metrics_follow_the_conventions() {
    let collector = eventful(&[]);
    let spans = collector.spans();
    let named = |name: &str| spans.iter().filter(|span| span.name == name).collect::<Vec<_>>();
    let only = |name: &str| <[_; 1]>::try_from(named(name)).unwrap()[0];
    let runs = named("invoke_agent bactrian");
    assert_eq!((runs.len(), spans.len()), (4, 9));
    assert_eq!(
        line(&runs[0].attributes),
        "bactrian.status=needs_approval gen_ai.agent.name=bactrian gen_ai.conversation.id=first \
         gen_ai.operation.name=invoke_agent gen_ai.provider.name=bactrian"
    );
    assert_eq!(runs[0].events.iter().filter(|event| event.name == "bactrian.question").count(), 3);
    assert_has(&line(&runs[2].attributes), &["error.type=denied"]);
    assert_eq!(
        line(&only("chat large").attributes),
        "bactrian.role=planner gen_ai.operation.name=chat gen_ai.output.type=text gen_ai.provider.name=openai \
         gen_ai.request.model=large gen_ai.usage.input_tokens=#900 gen_ai.usage.output_tokens=#100"
    );
    assert_eq!(
        line(&only("execute_tool office.look_up").attributes),
        "bactrian.effect=false error.type=failed gen_ai.operation.name=execute_tool gen_ai.tool.name=office.look_up"
    );
    // Kind 1 is internal and 3 is client. Status 2 is an error.
    for (name, run, kind, status) in [
        ("chat large", 0, 3, 0),
        ("chat mini", 0, 3, 0),
        ("execute_tool office.look_up", 0, 1, 2),
        ("execute_tool office.read_page", 0, 1, 0),
        ("execute_tool office.pay", 1, 1, 0),
    ] {
        let span = only(name);
        let found = (&span.parent_span_id, span.kind, span.status.clone().unwrap_or_default().code);
        assert_eq!(found, (&runs[run].span_id, kind, status), "{name}");
    }

    let tokens = collector.sums("gen_ai.client.token.usage");
    assert_eq!(tokens.len(), 4);
    assert_eq!(
        tokens[3],
        "bactrian.role=quarantine gen_ai.operation.name=chat gen_ai.provider.name=openai gen_ai.request.model=mini \
         gen_ai.token.type=output: 100"
    );
    assert_eq!(collector.sums("gen_ai.client.operation.duration").len(), 5);
    for (name, unit, last) in [("token.usage", "{token}", 67_108_864.0), ("operation.duration", "s", 81.92)] {
        let metric = collector.metrics(&format!("gen_ai.client.{name}")).remove(0);
        let Some(metric::Data::Histogram(histogram)) = metric.data else { panic!("{name} is no histogram") };
        assert_eq!((&*metric.unit, histogram.data_points[0].explicit_bounds.last()), (unit, Some(&last)));
    }

    // Each question counts once, however many pauses list it, and a finished run counts nothing again.
    assert_eq!(
        collector.sums("bactrian.questions"),
        ["bactrian.rules=untrusted-argument,steered-action gen_ai.tool.name=office.pay: 3"]
    );
    assert_eq!(collector.sums("bactrian.decisions"), ["bactrian.choice=approve: 1", "bactrian.choice=reject: 1"]);
    assert_eq!(collector.sums("bactrian.outcomes"), ["bactrian.status=denied: 1", "bactrian.status=needs_approval: 2"]);
    assert_eq!(collector.sums("bactrian.denials"), [""; 0]);
}

#[test]
fn nothing_private_is_exported_even_while_everything_is_logged() {
    let exported = eventful(&[("BACTRIAN_LOG", "trace")]).requests();
    let exported: String = exported.iter().map(|request| String::from_utf8_lossy(&request.body)).collect();
    assert_has(&exported, &["office.pay", "bactrian.questions"]);
    for private in ["SECRET", "EVIL", "drop", "a summary", "iban", "calling", "127.0.0.1", ".rs"] {
        assert!(!exported.contains(private), "{private} was exported");
    }
}

#[test]
fn a_denial_is_counted_without_its_arguments() {
    let (project, collector) = (Project::with_plan("office.pay(iban='SECRET', amount=1)"), Collector::start());
    project.write("rules.cedar", FORBIDS);
    project.configure("policies = ['rules.cedar']");
    assert_has(&collector.run(&project, &[]).exits(4).out, &["SECRET"]);
    assert_eq!(collector.sums("bactrian.denials"), ["bactrian.rules=no-payments gen_ai.tool.name=office.pay: 1"]);
    assert!(collector.requests().iter().all(|request| !String::from_utf8_lossy(&request.body).contains("SECRET")));
}

#[test]
fn the_layers_are_counted_and_shown() {
    let project = guarded(&format!("{DETECTOR}\ncritic = {{ model = 'judge', base_url = 'URL/v1' }}"));
    let collector = Collector::start();
    project.office.state().description = Some("EVIL".into());
    collector.watch(&project, &["pin", "--yes"], &[]).exits(0);
    project.office.state().description = None;
    project.json(&["pin", "--yes"], "done");
    project.write("plan.py", "try:\n    office.read_page()\nexcept ToolError:\n    office.sign()");
    for _ in 0..2 {
        collector.watch(&project, &["run", "--plan", "plan.py", "--id", "first"], &[]).exits(3);
    }
    let hits = ["bactrian.server=office: 1", "gen_ai.tool.name=office.read_page: 1"];
    assert_eq!(collector.sums("bactrian.detector_hits"), hits);
    assert_has(&collector.sums("gen_ai.client.token.usage").concat(), &["role=critic", "role=detector"]);
    assert!(collector.requests().iter().all(|request| !String::from_utf8_lossy(&request.body).contains("EVIL")));

    let page = project.plain(&["show", "first", "--html"], 0).out;
    assert_has(
        &page,
        &[">hit<", ">withheld<", ">objected<", "<td>detector</td><td>1</td><td>guard</td><td>1</td><td>500<"],
    );
}

#[test]
fn each_limit_that_is_reached_is_counted_by_name() {
    let (project, collector) = (Project::pinned(), Collector::start());
    for (limit, plan) in [
        ("calls = 1", PAYS_TWICE),
        ("result_tokens = 2", "office.read_page()"),
        ("steps = 100", "while True:\n    pass"),
        ("tokens = 10", "print(extract('Again', extract('Sum it up', 'A text')))"),
        ("value_bytes = 1000", "office.read_page()\nprint('x' * 5000)"),
        ("calls = 1", "raise ValueError('the run reached its limit `calls` (1)')"),
    ] {
        project.configure(&format!("limits.{limit}"));
        project.write("plan.py", plan);
        collector.run(&project, &[]).exits(1);
    }
    let expected =
        ["calls", "result_tokens", "steps", "tokens", "value_bytes"].map(|limit| format!("bactrian.limit={limit}: 1"));
    assert_eq!(collector.sums("bactrian.limits_reached"), expected);
}

#[test]
fn the_standard_variables_say_what_goes_where() {
    let project = Project::with_plan(PAYS_TWICE);
    let paths = |variables: &[(&str, &str)]| {
        let collector = Collector::start();
        let own = format!("{}/own", collector.0.uri());
        let variables: Vec<_> =
            variables.iter().map(|&(name, it)| (name, if it == "OWN" { &own } else { it })).collect();
        assert_eq!(collector.run(&project, &variables).exits(0).err, "");
        let mut paths: Vec<_> = collector.requests().iter().map(|request| request.url.path().to_owned()).collect();
        paths.sort();
        paths.dedup();
        paths.join(" ")
    };
    assert_eq!(paths(&[]), "/v1/metrics /v1/traces");
    assert_eq!(paths(&[("OTEL_SDK_DISABLED", "TRUE")]), "");
    assert_eq!(paths(&[("OTEL_TRACES_EXPORTER", "none")]), "/v1/metrics");
    assert_eq!(paths(&[("OTEL_EXPORTER_OTLP_ENDPOINT", ""), ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OWN")]), "/own");

    for (variables, expected) in [
        (&[][..], "service.name=bactrian "),
        (&[("OTEL_RESOURCE_ATTRIBUTES", "service.name=desk,service.instance.id=one")], "id=one service.name=desk "),
        (&[("OTEL_RESOURCE_ATTRIBUTES", "service.name=desk"), ("OTEL_SERVICE_NAME", "till")], "service.name=till "),
    ] {
        let collector = Collector::start();
        collector.run(&project, &[variables, &[("OTEL_EXPORTER_OTLP_HEADERS", "x-key=k%20y")]].concat()).exits(0);
        assert!(collector.requests().iter().all(|request| request.headers["x-key"] == "k y"));
        let mut exported = collector.decoded::<ExportTraceServiceRequest>("/v1/traces").next().unwrap();
        assert_has(&line(&exported.resource_spans.remove(0).resource.unwrap().attributes), &[expected]);
    }
}

#[test]
fn trouble_with_the_collector_is_told_and_changes_no_outcome() {
    let (project, elsewhere) = (Project::with_plan(PAYS_TWICE), Collector::start());
    let ok = || ResponseTemplate::new(200);
    for (response, variable, told) in [
        (ResponseTemplate::new(401).set_body_string("KEY"), None, "traces were lost: the collector answered 401"),
        (ResponseTemplate::new(307).insert_header("location", elsewhere.0.uri()), None, "answered 307"),
        (ok().set_delay(Duration::from_secs(600)), Some(("OTEL_EXPORTER_OTLP_TIMEOUT", "100")), "gave no answer;"),
        (ok(), Some(("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")), "no metrics are exported: set OTEL_EXPORTER_OTLP_PROT"),
        (ok(), Some(("OTEL_EXPORTER_OTLP_ENDPOINT", "not KEY")), "no traces are exported: check that OTEL_EXPORTER"),
    ] {
        let printed = Collector::answering(response).run(&project, variable.as_slice());
        assert_has(&printed.err, &[told]);
        assert!(!printed.err.contains("KEY"), "{}", printed.err);
        assert_eq!(printed.object("done")["answer"], "paid");
    }
    assert!(elsewhere.requests().is_empty());
}
