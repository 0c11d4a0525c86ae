//! Findings that covhound.toml accepts.

use serde_json::Value;

use super::{add_function, pump_sources};
use crate::exports::assert_holds;

#[test]
fn only_a_finding_that_is_not_accepted_fails_the_run() {
    let project = pump_sources();
    let command = "gen pump.c --out out --execs 4000 --goal branches --fail-on-findings";
    let failed = project.run(command);
    assert_eq!(failed.code, Some(1), "{}", failed.stdout);
    let (_, suggestion) = failed.stdout.split_once("add this to covhound.toml:\n").unwrap();
    assert_holds(suggestion, &["function = \"pump_share\""]);

    let config = suggestion.replace("...", "There is always <a> pump.");
    project.write(
        "covhound.toml",
        format!("{config}[[accept]]\nkind = \"hang\"\nreason = \"It waits.\"\n"),
    );
    add_function(&project);
    let said = project.run(command).success().stdout;
    assert_holds(
        &said,
        &[
            "findings  1, 1 accepted",
            "accepted: There is always <a> pump.",
            "the one accepted as \"It waits.\"",
        ],
    );
    assert_holds(&project.read("out/report.html"), &["Accepted: There is always &lt;a&gt; pump."]);
    project.run("merge out out --out merged --fail-on-findings").success();

    project.run("export out --format sarif --out out.sarif").success();
    let sarif: Value = serde_json::from_str(&project.read("out.sarif")).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["suppressions"][0]["justification"], "There is always <a> pump.");
    assert_eq!(result["level"], "note");

    project.write("covhound.toml", config.replace("pump_share", "pump_run"));
    assert_eq!(project.run(command).code, Some(1));
}

#[test]
fn an_acceptance_needs_a_reason_and_something_to_match() {
    let project = pump_sources();
    for (entry, complaint) in [
        ("kind = \"crash\"", "missing field `reason`"),
        ("kind = \"crash\"\nreason = \" \"", "needs a `reason`"),
        ("reason = \"Fine.\"", "must name a `kind`, a `function` or a `file`"),
        ("funtion = \"f\"\nreason = \"Fine.\"", "Did you mean `function`?"),
        ("kind = \"segfault\"\nreason = \"Fine.\"", "`crash`"),
    ] {
        project.write("covhound.toml", format!("[[accept]]\n{entry}\n"));
        project.run("gen pump.c").refused(2, &["covhound.toml", complaint]);
    }
}
