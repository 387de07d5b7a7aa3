//! Connecting with libpq's conventions: a DSN, the `PG*` variables, the password file and `sslmode`.

use std::sync::Arc;

use postgres::config::{Host, SslMode};
use postgres::{Client, Config};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Takes a key that the driver does not know out of a DSN of either form.
fn take(dsn: &mut String, key: &str) -> Option<String> {
    let start = dsn
        .match_indices(&format!("{key}="))
        .map(|found| found.0)
        .find(|at| *at == 0 || dsn[..*at].ends_with([' ', '?', '&']))?;
    let end = dsn[start..].find([' ', '&']).map_or(dsn.len(), |length| start + length + 1);
    let pair: String = dsn.drain(start..end).collect();
    dsn.truncate(dsn.trim_end_matches(['?', '&']).len());
    Some(pair[key.len() + 1..].trim_matches([' ', '&', '\'']).to_owned())
}

fn password_from_file(wanted: [&str; 4]) -> Option<String> {
    let path = variable("PGPASSFILE").or_else(|| Some(variable("HOME")? + "/.pgpass"))?;
    std::fs::read_to_string(path).ok()?.lines().find_map(|line| {
        let fields: Vec<&str> = line.splitn(5, ':').collect();
        let matches = fields.len() == 5
            && fields.iter().zip(wanted).all(|(field, wanted)| *field == "*" || *field == wanted);
        matches.then(|| fields[4].replace("\\:", ":").replace("\\\\", "\\"))
    })
}

/// `prefer` and `require` encrypt without checking who answers, as libpq's do.
#[derive(Debug)]
struct AnyCertificate(Arc<CryptoProvider>);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, cert, signed, &self.0.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, cert, signed, &self.0.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds wherever a C compiler does")]
fn tls(verify: bool, root_file: Option<String>) -> Result<ClientConfig, String> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    if !verify {
        return Ok(builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(AnyCertificate(provider)))
            .with_no_client_auth());
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match root_file.filter(|file| file != "system") {
        Some(file) => CertificateDer::pem_file_iter(&file)
            .and_then(Iterator::collect)
            .map_err(|error| format!("cannot read the root certificate {file}: {error}"))?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

/// No message repeats the DSN, since that may hold a password.
pub fn connect(dsn: &str) -> Result<Client, String> {
    let mut dsn =
        if dsn.is_empty() || dsn.contains(['=', ':']) { dsn.to_owned() } else { format!("dbname={dsn}") };
    let mode = take(&mut dsn, "sslmode").or_else(|| variable("PGSSLMODE")).unwrap_or("prefer".to_owned());
    let root_file = take(&mut dsn, "sslrootcert").or_else(|| variable("PGSSLROOTCERT"));
    let mut config: Config = dsn.parse().map_err(|_| "the DSN is neither a URL such as postgresql://user@host/db nor a list such as \"host=… dbname=…\"")?;
    config.ssl_mode(match &*mode {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => return Err("sslmode must be disable, allow, prefer, require, verify-ca or verify-full".to_owned()),
    });
    if config.get_hosts().is_empty() {
        let socket = ["/var/run/postgresql", "/tmp"]
            .into_iter()
            .find(|folder| cfg!(unix) && std::path::Path::new(folder).is_dir());
        config.host(&variable("PGHOST").unwrap_or(socket.unwrap_or("localhost").to_owned()));
    }
    if let Some(port) = variable("PGPORT").filter(|_| config.get_ports().is_empty()) {
        config.port(port.parse().map_err(|_| "PGPORT must be a number from 1 to 65535")?);
    }
    let user = config
        .get_user()
        .map(str::to_owned)
        .or_else(|| variable("PGUSER"))
        .or_else(|| variable("USER"))
        .unwrap_or("postgres".to_owned());
    let database =
        config.get_dbname().map(str::to_owned).or_else(|| variable("PGDATABASE")).unwrap_or(user.clone());
    let (host, port) = (&config.get_hosts()[0], config.get_ports().first().unwrap_or(&5432).to_string());
    let (name, place) = match host {
        Host::Tcp(name) => (name.clone(), format!("{name}, port {port}")),
        #[cfg(unix)]
        Host::Unix(folder) => {
            ("localhost".to_owned(), format!("the socket in {}, port {port}", folder.display()))
        }
    };
    if let Some(password) = variable("PGPASSWORD")
        .or_else(|| password_from_file([&name, &port, &database, &user]))
        .filter(|_| config.get_password().is_none())
    {
        config.password(password);
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(std::time::Duration::from_secs(
            variable("PGCONNECT_TIMEOUT").and_then(|seconds| seconds.parse().ok()).unwrap_or(10),
        ));
    }
    let verify = mode.starts_with("verify") || (mode == "require" && root_file.is_some());
    config.user(&user).dbname(&database).application_name("pgcliff");
    // Like libpq, this never encrypts a Unix socket.
    let connection = if config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_))) {
        config.connect(tokio_postgres_rustls::MakeRustlsConnect::new(tls(verify, root_file)?))
    } else {
        config.ssl_mode(SslMode::Disable).connect(postgres::NoTls)
    };
    connection.map_err(|error| format!("cannot connect to {place}: {}", crate::describe(&error)))
}
