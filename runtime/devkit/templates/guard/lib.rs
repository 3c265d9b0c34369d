use modhost_sdk::prelude::*;

register!(hooks);

fn hooks(_options: &'static ()) {
    on(ToolCall, Filter::shell(), async |_host, call, _next| {
        // These are the programs that the line would run, through `sudo`, `ssh` and the like.
        for command in call.commands() {
            if command.is(["terraform", "destroy"]) {
                let reason = "Run `terraform plan -destroy` and show it to a person.";
                return Ok(deny("no-destroy", reason));
            }
        }
        Ok(pass())
    });
}
