//! Transfer through the public interface, on small systems with known dynamics.

mod learning;
mod metrics;
mod runs;
mod slider;
mod sources;
mod strategies;

#[track_caller]
fn assert_fails<T>(result: metarl_transfer::Result<T>, cause: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(cause), "`{message}` does not mention `{cause}`");
}
