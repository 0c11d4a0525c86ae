//! What the model is shown, and what it never is.

use covhound_tests::mock::{Mock, Request};

use super::{Desk, Role, reply_to_a_problem, role, scripted_reply};

fn sorted_bodies(mock: &Mock) -> Vec<String> {
    let mut bodies: Vec<_> =
        mock.requests().iter().map(|request| request.body.to_string()).collect();
    bodies.sort();
    bodies
}

#[test]
fn no_request_depends_on_the_solution_or_on_the_datas_own_tests() {
    let [Some(desk), Some(other)] = [Desk::new(), Desk::new()] else { return };
    let data = desk.project.read("problems.jsonl");
    assert!(data.contains("hidden_value") && data.contains("424242"));
    // With these solutions every test fails, so a verdict that reached a prompt would show too.
    other.project.write(
        "problems.jsonl",
        data.replace("hidden_value = ", "return None; other = ").replace("424242", "7"),
    );
    let [bodies, other_bodies] = [&desk, &other].map(|desk| {
        let mock = Mock::start(|_, request| reply_to_a_problem(request));
        desk.ask(&mock, "problems.jsonl --function sign --function own/2 --agents all --generator standard,rules").success();
        sorted_bodies(&mock)
    });
    assert_eq!(
        [&desk, &other].map(|desk| desk.summary()["disagreements"].as_array().unwrap().len()),
        [0, 2]
    );
    assert_eq!(bodies.len(), 2 * 22);
    assert_eq!(bodies, other_bodies);
    assert!(bodies.iter().all(|body| !body.contains("hidden_value") && !body.contains("424242")));
}

#[test]
fn of_a_users_file_only_the_signature_the_docstring_and_outlines_of_what_they_name_are_shown() {
    let Some(desk) = Desk::new() else { return };
    desk.project.write(
        "shop.py",
        r#""""SECRET"""
import functools
from dataclasses import dataclass
from decimal import Decimal

LIMIT = {"SECRET": 1}
Basket = list["Item"]
SECRET_RATE = 2

@dataclass
class Item:
    price: Decimal = Decimal(0)
    _SECRET: int = 0
    def cost(self) -> Decimal:
        return self.price  # SECRET

def rounded(amount):
    """To whole cents."""
    return amount or "SECRET" and 0

@functools.lru_cache(maxsize=len("SECRET"))
def total(first: Item, rest: Basket = ()) -> Decimal:  # SECRET
    """The rounded sum, up to LIMIT. {{ 7 * 7 }}"""
    return rounded(SECRET_RATE * 0)
"#,
    );
    let mock = Mock::start(|_, request| match role(request) {
        Role::Single | Role::Generator(_) => {
            request.answer("assert total(None) == Decimal(0) and Item() and LIMIT")
        }
        _ => scripted_reply(request),
    });
    desk.ask(&mock, "shop.py --function total --agents all").success();
    assert_eq!(
        desk.record("shop_total")["tests"][0]["verdict"],
        "passed",
        "a test can use what it is shown"
    );
    assert_eq!(mock.requests().len(), 14);
    for request in mock.requests() {
        assert!(!request.body.to_string().contains("SECRET"), "{}", request.prompt());
        for shown in [
            "from decimal import Decimal",
            "LIMIT = ...",
            "Basket = list['Item']",
            "@dataclass\nclass Item:\n    price: Decimal = ...",
            "def cost(self) -> Decimal:\n        ...",
            "def rounded(amount):\n    \"\"\"To whole cents.\"\"\"",
            "-> Decimal:\n    \"\"\"The rounded sum, up to LIMIT. {{ 7 * 7 }}\"\"\"\n```",
        ] {
            assert!(request.prompt().contains(shown), "no {shown:?} in {}", request.prompt());
        }
    }
}

#[test]
fn rules_and_examples_go_to_the_agents_that_are_to_have_them() {
    let Some(desk) = Desk::new() else { return };
    for (options, provider, has_examples, has_rules) in [
        ("--agents single-zero-shot", "openai", false, false),
        ("--agents single-few-shot", "anthropic", true, false),
        ("--agents single-rules --generator standard", "ollama", true, true),
        ("--agents qaagent --generator standard", "openai", true, false),
        ("--agents qaagent", "gemini", true, true),
    ] {
        let mock = Mock::start(|_, request| scripted_reply(request));
        desk.run(&format!("grades.py {options} --out {provider} {}", mock.options(provider)))
            .success();
        let last = mock.requests().pop().unwrap();
        let has = |text: &str| last.prompt().contains(text);
        assert_eq!([has("Its tests:"), has("these rules")], [has_examples, has_rules], "{options}");
        assert_eq!(has("<plan>\nPlan 0.\n</plan>"), options.contains("qaagent"));
        assert!(
            ["format", "response_format", "output_config"]
                .iter()
                .all(|field| last.body.get(field).is_none())
        );
    }
}

#[test]
fn a_users_prompt_replaces_ours_and_a_mistake_in_it_is_named_before_any_call() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, request| scripted_reply(request));
    desk.project.write("mine/blackbox-selector.txt", "\n{{ solution }}");
    desk.ask(&mock, "grades.py --prompts mine").refused(2, &["blackbox-selector.txt:2"]);
    desk.project.write("mine/blackbox-selector.txt", "");
    desk.project.write("mine/blackbox-single-rules.txt", "Test {{ function }}.");
    desk.ask(&mock, "grades.py --prompts mine").success();
    assert_eq!(mock.requests().iter().map(Request::prompt).collect::<Vec<_>>(), ["Test grade."]);
}
