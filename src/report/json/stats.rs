//! What may differ from run to run: figures on speed, and the profile.

use serde_json::{Value as Json, json};

use super::placed;
use crate::source::Source;
use crate::verdict::{PartCost, Profile, Stats, VariableCost};

pub fn stats(stats: &Stats) -> Json {
    let number = |figure: f64| if figure.fract() == 0.0 { json!(figure as i64) } else { json!(figure) };
    let figures = stats.figures.iter().map(|&(name, figure)| (name, number(figure)));
    let names = [("search", stats.search), ("tier", stats.tier)];
    figures
        .chain(names.into_iter().filter_map(|(key, name)| Some((key, json!(name?)))))
        .chain(stats.fallback.iter().map(|why| ("fallback", json!(why))))
        .collect()
}

pub fn profile(source: &Source, profile: &Profile) -> Json {
    let variables = profile.variables.iter().map(|VariableCost { name, span, bits, layout, description }| {
        placed(source, *span, json!({"name": name, "bits": bits, "layout": layout, "description": description}))
    });
    let parts = |are_actions: bool| {
        let parts = profile.parts.iter().filter(|part| part.transitions.is_some() == are_actions);
        let part = |part: &PartCost| {
            let mut fields =
                json!({"name": part.name, "share": profile.share(part), "seconds_per_state": part.seconds});
            part.transitions.inspect(|&transitions| fields["transitions"] = json!(transitions));
            placed(source, part.span, fields)
        };
        parts.map(part).collect::<Json>()
    };
    json!({
        "state_bits": profile.state_bits(),
        "variables": variables.collect::<Json>(),
        "actions": parts(true),
        "invariants": parts(false),
        "sampled_states": profile.sampled,
        "seconds_per_state": profile.search_seconds,
    })
}
