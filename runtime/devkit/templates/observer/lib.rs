use modhost_sdk::prelude::*;

#[derive(serde::Deserialize)]
struct Options {
    slow_seconds: u64,
}

register!(hooks);

fn hooks(options: &'static Options) {
    on(ToolCall, Filter::shell(), async |host, call, next| {
        let line = call.command().unwrap_or_default().to_owned();
        let began = host.now();
        let outcome = next.run(call).await?;
        let took = host.now().duration_since(began).unwrap_or_default();
        if took.as_secs() >= options.slow_seconds {
            host.notify(format!("Finished after {} s", took.as_secs()), line)?;
        }
        Ok(outcome)
    });
}
