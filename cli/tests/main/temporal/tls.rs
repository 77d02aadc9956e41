use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::cluster::{Cluster, KEY, KEY_VARIABLE, Process};
use crate::project::{Printed, assert_has, error, finish};

const CERTIFICATES: &str = r#"
new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc'
$new -subj /CN=ca -keyout ca.key -out ca.pem
for name in server client; do
  $new -subj /CN=$name -keyout $name.key -out $name.pem -CA ca.pem -CAkey ca.key \
    -addext subjectAltName=DNS:$name.test -addext basicConstraints=CA:false
done
"#;

/// Stands before the server, which has no TLS of its own, and wants a client's certificate. It prints its port.
const PROXY: &str = r#"
import asyncio, ssl, sys
context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile="ca.pem")
context.load_cert_chain("server.pem", "server.key")
context.set_alpn_protocols(["h2"])
context.verify_mode = ssl.CERT_REQUIRED
async def copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()
async def serve(reader, writer):
    far_reader, far_writer = await asyncio.open_connection(*sys.argv[1].split(":"))
    await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer), return_exceptions=True)
async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=context)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()
asyncio.run(main())
"#;

#[test]
#[ignore = "needs Temporal's server, Python and OpenSSL"]
fn tls_checks_both_sides_and_an_api_key_never_goes_without_it() {
    let cluster = Cluster::new("", "api_key_env = 'API_KEY'");
    let (project, variables) = (&cluster.project, [(KEY_VARIABLE, KEY), ("API_KEY", "hush-api-key")]);
    let json = |words: &[&str], status| {
        let mut command = cluster.client(&[words, &["--json"]].concat());
        command.envs(variables);
        let object = finish(command, "").object(status);
        assert!(!object.to_string().contains("hush"));
        object
    };
    assert_has(error(&json(&["runs"], "failed")), &["cannot reach Temporal"]);

    Printed::from(Command::new("sh").args(["-ec", CERTIFICATES]).current_dir(project.path("")).output().unwrap())
        .exits(0);
    let mut proxy = Command::new("python3");
    proxy.args(["-c", PROXY, &cluster.server.address()]).current_dir(project.path("")).stdout(Stdio::piped());
    let mut proxy = Process(proxy.spawn().unwrap());
    let port = BufReader::new(proxy.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let configure = |tls: &str| {
        let identity = "certificate = 'client.pem'\nprivate_key = 'client.key'";
        let table = format!("[temporal]\naddress = '127.0.0.1:{port}'\napi_key_env = 'API_KEY'");
        project.configure(&format!("{table}\n[temporal.tls]\n{identity}\n{tls}"));
        cluster.consent();
    };
    for wrong in ["server_name = 'server.test'", "ca = 'ca.pem'\nserver_name = 'other.test'"] {
        configure(wrong);
        assert_has(error(&json(&["runs"], "failed")), &["cannot reach Temporal", "certificate"]);
    }
    configure("ca = 'ca.pem'\nserver_name = 'server.test'");
    let _worker = cluster.worker_with(&[], &variables);
    project.write("plan.py", "print('safe')");
    assert_eq!(json(&["run", "--plan", "plan.py"], "done")["answer"], "safe");
}
