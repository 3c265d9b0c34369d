//! The store capability, as the engine sees it.

use futures::future::join_all;
use serde_json::json;

use crate::support::{Puppet, Stage, assert_has};

#[tokio::test]
async fn values_are_apart_by_mod_and_shelf_and_outlive_a_crash() {
    let stage = Stage::new([Puppet::observer("m"), Puppet::observer("other")]).await;
    stage.allowed(json!({"m": [{"set": ["user", "a", 1]}, {"set": ["user", "b", 2]}, {"remove": ["user", "a"]}, "panic"]})).await;
    assert_eq!(stage.reach(json!({"keys": "user"})).await, "ok: b");
    assert_eq!(
        stage.reach(json!({"get": ["user", "b"]})).await,
        r#"ok: "xx""#
    );
    assert_eq!(
        stage.reach(json!({"get": ["session", "b"]})).await,
        "ok: null"
    );
    stage
        .allowed(json!({"other": [{"get": ["user", "b"]}]}))
        .await;
    assert_eq!(stage.seen.notes().last().unwrap(), "ok: null");
}

#[tokio::test]
async fn parallel_updates_lose_nothing() {
    let stage = Stage::new([Puppet::guard("m")]).await;
    join_all((0..8).map(|_| stage.allowed(json!({"m": [{"increment": ["session", "n", 25]}]}))))
        .await;
    assert_eq!(
        stage.reach(json!({"get": ["session", "n"]})).await,
        "ok: 200"
    );
}

#[tokio::test]
async fn a_full_store_refuses_a_write_and_keeps_what_it_has() {
    let stage = Stage::new([Puppet::observer("m")]).await;
    stage.reach(json!({"set": ["user", "big", 3 << 20]})).await;
    stage.reach(json!({"set": ["user", "small", 1]})).await;
    assert_has(
        &stage
            .reach(json!({"set": ["user", "small", 2 << 20]}))
            .await,
        "TooLarge: the store is full",
    );
    assert_eq!(
        stage.reach(json!({"get": ["user", "small"]})).await,
        r#"ok: "x""#
    );
    stage.reach(json!({"remove": ["user", "big"]})).await;
    assert_eq!(
        stage
            .reach(json!({"set": ["user", "small", 2 << 20]}))
            .await,
        "ok: "
    );
}
