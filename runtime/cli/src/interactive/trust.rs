//! Trust in the project, decided in dialogs.

use modhost_policy::{Request, Review, Setup, Standing};
use modhost_tui::{
    Color, Handle, Part, Text,
    dialogs::{Confirmation, Trust, Trusted},
};

use crate::{
    Result, agreement,
    commands::trust::{fetched, read_review},
};

/// Asks at the start, unless the person has decided. What cannot be read is the session's to report.
pub async fn at_start(ui: &Handle, request: &Request) -> Result<()> {
    let review = read_review(request)
        .ok()
        .filter(|review| !review.is_settled());
    let is_declined =
        || Setup::resolve(request).is_ok_and(|setup| setup.standing == Standing::Declined);
    if let Some(review) = review.filter(|_| !request.trust && !is_declined()) {
        decide(ui, review, request).await?;
    }
    Ok(())
}

/// Says whether anything was decided.
pub async fn decide(ui: &Handle, mut review: Review, request: &Request) -> Result<bool> {
    if !review.downloads.is_empty() {
        let mut body = vec![Part::line(
            "They must be fetched to be shown. Nothing of theirs runs yet.",
        )];
        let named = review.downloads.iter();
        body.extend(named.map(|one| Part::Exact(format!("{}  {}", one.name, one.url).into())));
        let title = "Fetch the mods that this project names?".to_owned();
        if !ui.ask(Confirmation { title, body }).await {
            return Ok(false);
        }
        review = fetched(review, request).await?;
    }
    let root = Text::bold(request.scope.project().root().display(), Color::Plain);
    let mut body = vec![Part::Line(vec![root, " asks for this:".into()]), Part::Gap];
    body.extend(
        agreement::review(&review)
            .into_iter()
            .skip_while(|part| *part == Part::Gap),
    );
    match ui.ask(Trust(body)).await {
        Trusted::Later => return Ok(false),
        Trusted::No => modhost_policy::decline(&request.scope)?,
        Trusted::Yes => {
            let mut rebuild = Vec::new();
            for asked in review.mods.iter().filter(|asked| asked.has_source) {
                let question = Confirmation {
                    title: format!("Build {}?", asked.name),
                    body: vec![Part::line(agreement::may_build(asked))],
                };
                if asked.origin.may_build || ui.ask(question).await {
                    rebuild.push(asked.name.as_str());
                }
            }
            review.accept(&rebuild)?;
        }
    }
    Ok(true)
}
