//! Connecting as libpq would.

use postgres::config::{Host, SslMode};
use postgres::{Client, Config};

use crate::settings::Settings;
use crate::{describe, tls};

/// No message repeats the DSN, since that may hold a password.
pub fn connect(dsn: &str) -> Result<Client, String> {
    let settings = Settings::new(dsn, &|name| std::env::var(name).ok().filter(|value| !value.is_empty()))?;
    let mut config: Config = settings.for_driver().parse().map_err(|error| describe(&error))?;
    let mode = settings.get("sslmode").unwrap_or_default();
    config.ssl_mode(match mode {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => return Err("sslmode must be disable, allow, prefer, require, verify-ca or verify-full".to_owned()),
    });
    // Like libpq, this never encrypts a Unix socket.
    let connection =
        if mode != "disable" && config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_))) {
            config.connect(tokio_postgres_rustls::MakeRustlsConnect::new(tls::config(&settings, mode)?))
        } else {
            config.ssl_mode(SslMode::Disable).connect(postgres::NoTls)
        };
    let [host, port] = settings.first_server();
    // A password with a bare @ in a URL leaves its tail where the host should be.
    let host = host.rsplit('@').next().unwrap_or(host);
    let place = if host.starts_with('/') { "the socket in " } else { "" };
    connection.map_err(|error| format!("cannot connect to {place}{host}, port {port}: {}", describe(&error)))
}
