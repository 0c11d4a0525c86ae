//! What a model is shown.

use covhound_tests::Project;
use covhound_tests::mock::{Mock, Request};
use serde_json::{Value, json};

use super::{assert_noted, inventive};
use crate::triangle;

fn last_request(project: &Project, options: &str, reply: Value) -> Request {
    let mock = Mock::scripted([], reply);
    project.generate(&format!("{} {options}", mock.options("ollama")));
    mock.requests().pop().unwrap()
}

#[test]
fn the_schema_follows_the_subjects_ways_in() {
    let project = Project::with(&["examples/tariff.c", "examples/frame.c", "examples/ring.c"]);
    project.write("sum.c", "#include <stdio.h>\nint main(int n, char **v) { double x; while (scanf(\"%lf\", &x) == 1); return n > 1 && fopen(v[1], \"r\"); }");
    let members = |source: &str| {
        let request =
            last_request(&project, &format!("{source} --method ks-llm --episodes 1"), json!(""));
        request.body["format"]["properties"]["tests"]["items"]["properties"].clone()
    };
    let record =
        members("tariff.c")["stdin"]["anyOf"][0]["properties"].to_string().replace("\"type\":", "");
    assert_eq!(
        record,
        r#"{"plan":{"string"},"minutes":{"integer"},"texts":{"integer"},"gigabytes":{"number"},"age":{"integer"}}"#
    );
    assert_eq!(members("frame.c")["stdin"]["anyOf"][1]["required"], json!(["hex"]));
    assert_eq!(
        members("ring.c"),
        json!({"values": {"type": "array", "items": {"type": "integer"}}, "expected_stdout": {"type": "string"}})
    );
    let sum = members("sum.c");
    assert_eq!(
        sum.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["args", "files", "stdin", "expected_stdout"]
    );
    assert_eq!(sum["stdin"]["anyOf"][0]["items"]["type"], "number");

    let content = &sum["files"]["items"]["properties"]["content"];
    for text in [&sum["stdin"], &sum["args"]["items"], content, &members("tariff.c")["stdin"]] {
        let last = text["anyOf"].as_array().unwrap().last().unwrap();
        assert_eq!(last["required"], json!(["hex"]), "any bytes can be written: {text}");
    }
}

#[test]
fn gaps_are_quoted_from_the_original_through_line_markers_and_headers_are_shown() {
    let project = Project::with(&[]);
    project.write("inc/limits and more.h", "#define TOP 9 /* a comment */\n");
    project.write(
        "a.c",
        "#include <stdio.h>\n#include \"limits and more.h\"\n#line 500 \"old.c\"\nint main(void) {\n  int c = getchar();\n  if (c == 'a' ||\n      \
         getchar() == TOP)\n    puts(\"{{ 7 * 7 }}\");\n  if (c == 'z')\n    return 1;\n}\n",
    );
    let request = last_request(
        &project,
        "a.c --method ppo-llm --show-gaps --episodes 2 -- -Iinc",
        json!([{"stdin": "a"}, {"stdin": "b"}]),
    );
    assert!(
        request.system().contains("File limits and more.h:\n```c\n#define TOP 9\n```")
            && request.system().contains("{{ 7 * 7 }}")
    );
    let gaps = "- line 6 in main has an outcome that never happened: `c == 'a' || getchar() == TOP`\n  `getchar() == TOP` has always had the same value.\n\
                - line 9 in main has an outcome that never happened: `c == 'z'`\n- line 10 in main never ran: `return 1;`\n\n";
    assert!(request.prompt().contains(gaps), "{}", request.prompt());
}

#[test]
fn a_long_source_is_cut_down_around_its_gaps_and_says_so() {
    let project = Project::with(&[]);
    let filler: String = (0..1500).map(|n| format!("  sum += {n};\n")).collect();
    project.write("a.c", format!("#include <stdio.h>\nint sum;\nint main(void) {{\n  int c = getchar();\n{filler}  if (c == 'q')\n    return 7;\n{filler}}}\n"));
    let request = last_request(
        &project,
        "a.c --method ppo-llm --show-gaps --episodes 2 --context 2048",
        json!({"stdin": "a"}),
    );
    let source = request.system();
    for kept in [
        "too long to show whole",
        "int c = getchar();",
        "lines left out */",
        "  if (c == 'q')\n    return 7;",
    ] {
        assert!(source.contains(kept) && source.len() < 3000, "{source}");
    }
    assert_noted(&project.results("out"), "only the parts of the source that matter most: 2");
}

#[test]
fn a_users_prompt_replaces_ours_and_a_mistake_in_it_is_named_before_any_call() {
    let (project, mock) = (triangle(), inventive());
    let command = format!(
        "gen triangle.c --method ks-llm --episodes 1 --prompts mine {}",
        mock.options("openai")
    );
    project.run(&command).refused(2, &["cannot read mine"]);
    for (name, text, phrase) in [
        ("genral.txt", "", "is no prompt that covhound uses"),
        ("lbt.txt", "fine\n{% if %}", "lbt.txt:2"),
        ("rewrite.txt", "\n\n{{ nonsense }}", "rewrite.txt:3"),
    ] {
        project.write(format!("mine/{name}"), text);
        project.run(&command).refused(2, &[phrase]);
        std::fs::remove_file(project.path(format!("mine/{name}"))).unwrap();
    }
    project.write("mine/general.txt", "\u{feff}Give {{ count }}\r\ntests.\r\n");
    project.run(&command).success();
    assert_eq!(
        mock.requests().iter().map(Request::prompt).collect::<Vec<_>>(),
        ["Give 10\ntests."]
    );
}
