use proptest::prelude::*;

use crate::machine::*;

#[test]
fn only_the_scheme_host_and_port_count() {
    let grants = grants("http = ['https://Shop.example/health', 'http://*.lab.example:8080']");
    for url in [
        "https://shop.example:443/other?x",
        "http://a.b.lab.example:8080/",
    ] {
        grants.url(url).unwrap();
    }
    for url in [
        "http://shop.example/",
        "https://shop.example:444/",
        "https://shop.example.other.example/",
        "https://shop.example@other.example/",
        "https://a.shop.example/",
        "http://lab.example:8080/",
        "http://biolab.example:8080/",
        "http://a.lab.example/",
    ] {
        let refusal = grants.url(url).unwrap_err();
        crate::machine::grants(refusal.manifest_line().unwrap())
            .url(url)
            .unwrap();
    }
    assert_has(
        grants.url("file:///notes").unwrap_err(),
        "nothing can grant it",
    );
}

#[test]
fn a_private_address_needs_its_host_named_exactly() {
    let grants =
        grants("http = ['https://*.a.example', 'https://in.a.example', 'https://10.9.9.9']");
    let admits = |url, address: &str| grants.url(url).unwrap().admits(address.parse().unwrap());
    let private = "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 \
        ::1 :: fe80::1 fd00::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001::1";
    for address in private.split(' ') {
        let refusal = admits("https://x.a.example", address).unwrap_err();
        assert_eq!(
            refusal.manifest_line(),
            Some("http = [\"https://x.a.example\"]")
        );
        admits("https://in.a.example", address).unwrap();
    }
    for address in [
        "93.184.216.34",
        "2606:2800::1",
        "::ffff:93.184.216.34",
        "10.9.9.9",
    ] {
        admits("https://x.a.example", address).unwrap();
    }
}

#[test]
fn an_options_value_is_never_a_wildcard_and_cannot_leave_its_place() {
    let with = |template: &str, value: &str| {
        let manifest = format!("[options]\nv = 'string'\n[capabilities]\nhttp = ['{template}']");
        try_spec(&manifest, &format!("\nv = '{value}'"))
    };
    with("https://${options.v}.a.example", "eu")
        .unwrap()
        .grants
        .url("https://eu.a.example")
        .unwrap();
    with("http://localhost:${options.v}", "81")
        .unwrap()
        .grants
        .url("http://localhost:81")
        .unwrap();
    for (template, value) in [
        ("${options.v}", "https://*.a.example"),
        ("https://${options.v}", "*.a.example"),
        ("https://${options.v}.a.example", "b.example/"),
        ("https://a.example:${options.v}", "1@b.example"),
    ] {
        let error = with(template, value).unwrap_err();
        assert_eq!(
            (error.file().to_str(), error.line()),
            (Some("options"), Some(2))
        );
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_granted_url_is_always_beneath_the_granted_domain(
        before in r"[a./@:#?\\%]{0,4}",
        after in r"[a./@:#?\\%]{0,4}",
    ) {
        let granted = grants("http = ['https://*.a.example']").url(&format!("https://{before}.a.example{after}"));
        if let Ok(granted) = granted {
            prop_assert!(granted.url().host_str().unwrap().ends_with(".a.example"));
            prop_assert_eq!(granted.url().port_or_known_default(), Some(443));
        }
    }
}
