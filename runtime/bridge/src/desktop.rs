//! Notifications on the person's desktop.

/// Whether there is one. With neither variable the library would guess at a bus, which may be
/// another login's.
pub fn is_there() -> bool {
    let names = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];
    cfg!(target_os = "macos") || names.iter().any(|name| std::env::var_os(name).is_some())
}

/// Sends one.
pub async fn notify(title: &str, body: &str) -> notify_rust::error::Result<()> {
    // A desktop reads the body as markup.
    let body = body
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let mut notification = notify_rust::Notification::new();
    notification.appname("modhost").summary(title).body(&body);
    notification.show_async().await.map(drop)
}
