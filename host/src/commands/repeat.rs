//! The options that repeat a run.

use std::path::Path;

use super::generate::{DEFAULT_BATCH, GenOptions, default_policy};
use crate::model::method::Objective;
use crate::research::sampler::Range;
use crate::search::policy::{RewardWeights, Start};

pub fn repeat_with(settings: &GenOptions, out: &Path, executions: u64) -> String {
    let GenOptions { search, policy, from, method, model, batch, goal, max_tests, ranges, .. } =
        settings;
    let mut options = vec![format!("--seed {} --execs {executions}", search.seed)];
    options.extend(method.keeps_every_input().then(|| format!("--method {}", method.name())));
    options.extend(
        (*goal == Objective::Mutants && !method.keeps_every_input())
            .then(|| "--goal mutants".into()),
    );
    for selection in settings.spec.library.iter().map(|library| &library.selection) {
        options.extend(
            selection
                .named
                .iter()
                .filter_map(|name| Some(format!("--function {}", shlex::try_quote(name).ok()?))),
        );
        options.extend(selection.shard.map(|(own, all)| format!("--shard {own}/{all}")));
    }
    options.extend(max_tests.map(|most| format!("--max-tests {most}")));
    let ranges: Vec<_> = ranges.iter().filter(|_| method.samples()).map(Range::to_string).collect();
    options.extend((!ranges.is_empty()).then(|| format!("--range={}", ranges.join(","))));
    options.extend((*batch != DEFAULT_BATCH).then(|| format!("--batch {batch}")));
    options.extend(
        (policy.kind != default_policy(*method))
            .then(|| format!("--policy {}", policy.kind.name())),
    );
    options.extend(
        search
            .episodes
            .filter(|&episodes| episodes > 0)
            .map(|episodes| format!("--episodes {episodes}")),
    );
    if policy.reward_weights != RewardWeights::default() {
        let weights = policy.reward_weights.0.map(|weight| weight.to_string());
        options.push(format!("--reward-weights={}", weights.join(",")));
    }
    let with_path = |option: &str, path: &Path| {
        Some(format!("{option}={}", shlex::try_quote(&path.to_string_lossy()).ok()?))
    };
    options.extend(match &policy.start {
        Start::Shipped => None,
        Start::Untrained => Some("--untrained".into()),
        Start::File(path, _) => with_path("--weights", path),
    });
    options.extend(from.iter().filter_map(|path| with_path("--from", path)));
    options.extend(
        model.as_ref().filter(|_| method.needs_model()).and_then(|_| with_path("--replay", out)),
    );
    options.join(" ")
}
