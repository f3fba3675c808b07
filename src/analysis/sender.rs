//! The name by which a request's sender is best known.

use crate::base::names::Name;
use crate::index::log::Log;

/// The client of the server's calls to itself, which are nobody's fault.
pub const OWN_CLIENT: &str = "kube-apiserver";
const SERVICE_ACCOUNT: &str = "system:serviceaccount:";
/// The user agent of every Go program that sets none.
const UNNAMED_CLIENT: &str = "Go-http-client";

/// A service account stands for one workload. Any other user may run many tools, so there the client says more,
/// if it has a name.
pub fn of(log: &Log, user: Name, client: Name) -> Name {
    if user == Name::NONE {
        return client;
    }
    let is_unnamed = client == Name::NONE || *log.name(client) == *UNNAMED_CLIENT;
    if is_unnamed || log.name(user).starts_with(SERVICE_ACCOUNT) { user } else { client }
}

/// A service account as `NAMESPACE:NAME`. Any other name stays as it is.
pub fn short_user(user: &str) -> &str {
    user.strip_prefix(SERVICE_ACCOUNT).unwrap_or(user)
}
