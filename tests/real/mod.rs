//! Tests that need other people's programs. `make test-real` installs those, and runs these tests
//! with no network but loopback.

mod agents;
mod https;
mod postgres;
mod prod_query;
mod prod_radar;
mod sandbox;
mod sshd;
mod tmux;
mod typescript;
