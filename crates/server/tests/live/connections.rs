//! TLS and passwords, against a server that listens on the loopback address and trusts nobody there.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use pgcliff_server::{PrivateServer, connect};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

#[test]
fn each_sslmode_checks_what_it_promises() {
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    let path = |name: &str| folder.path().join(name);
    let ours = authority("ours");
    std::fs::write(path("our root.crt"), ours.pem()).unwrap();
    std::fs::write(path("other.crt"), authority("other").pem()).unwrap();
    for name in ["localhost", "holder"] {
        let (mut params, key) =
            (CertificateParams::new([name.to_owned()]).unwrap(), KeyPair::generate().unwrap());
        params.distinguished_name.push(DnType::CommonName, name);
        std::fs::write(path(&format!("{name}.crt")), params.signed_by(&key, &ours).unwrap().pem()).unwrap();
        std::fs::write(path(&format!("{name}.key")), key.serialize_pem()).unwrap();
    }
    std::fs::write(path("root.crt"), ours.pem()).unwrap();
    let rules = "local all all trust\nhostssl all holder all cert\nhostssl all plain all md5\n";
    std::fs::write(path("hba"), rules).unwrap();
    std::fs::set_permissions(path("localhost.key"), PermissionsExt::from_mode(0o600)).unwrap();
    if folder.path().metadata().unwrap().uid() == 0 {
        assert!(
            std::process::Command::new("chown")
                .args(["-R", "nobody"])
                .arg(folder.path())
                .status()
                .unwrap()
                .success()
        );
    }

    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let at = folder.path().display();
    let server = PrivateServer::start(&format!(
        "-p {port} -c listen_addresses=127.0.0.1 -c hba_file={at}/hba -c ssl=on -c ssl_ca_file={at}/root.crt \
        -c ssl_cert_file={at}/localhost.crt -c ssl_key_file={at}/localhost.key"
    ))
    .unwrap();
    let mut admin = connect(&format!("{} port={port}", server.dsn("postgres"))).unwrap();
    admin.batch_execute("create role holder login; create role plain login password 'hunter2'").unwrap();

    // The certificate names localhost, and not 127.0.0.1.
    for (settings, refusal) in [
        ("sslmode=prefer", None),
        ("sslmode=require", None),
        ("sslmode=disable", Some("pg_hba.conf")),
        ("sslmode=require password=hunter23", Some("password authentication failed")),
        ("sslmode=require sslrootcert=@/other.crt", Some("UnknownIssuer")),
        ("sslmode=verify-ca sslrootcert='@/our root.crt'", None),
        ("sslmode=verify-ca sslrootcert=@/other.crt", Some("UnknownIssuer")),
        ("sslmode=verify-ca sslrootcert=@/hba", Some("holds no certificate")),
        ("sslmode=verify-ca sslrootcert=@/lost", Some("cannot read the root certificate")),
        ("sslmode=verify-full sslrootcert=@/root.crt", Some("not valid for name")),
        ("sslmode=verify-full sslrootcert=@/root.crt host=localhost", None),
        ("sslmode=verify-full sslrootcert=system host=localhost", Some("UnknownIssuer")),
        ("sslmode=require user=holder", Some("client certificate")),
        ("sslmode=require user=holder sslcert=@/holder.crt sslkey=@/holder.key", None),
        ("sslmode=require user=holder sslcert=@/holder.crt sslkey=@/hba", Some("unencrypted key")),
    ] {
        let settings = settings.replace('@', &at.to_string());
        let dsn = format!(
            "host=127.0.0.1 hostaddr=127.0.0.1 port={port} dbname=postgres user=plain password=hunter2 {settings}"
        );
        match (connect(&dsn).err(), refusal) {
            (None, None) => {}
            (Some(error), Some(cause)) if error.contains(cause) && !error.contains("hunter2") => {}
            (error, _) => panic!("{settings}: {error:?}"),
        }
    }
}
