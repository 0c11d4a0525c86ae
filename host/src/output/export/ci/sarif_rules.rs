//! What a code scanner shows about each kind of result.

use serde_json::{Value, json};

use crate::model::account::Standing;
use crate::model::finding::FindingKind;

#[derive(Clone, Copy)]
pub struct Rule {
    pub id: &'static str,
    pub level: &'static str,
    title: &'static str,
    description: &'static str,
    advice: &'static str,
}

const REPRODUCE: &str = "`covhound show` prints the input that causes it. If the code is right as it \
                         is, accept the finding in covhound.toml, with a reason.";

pub fn of_branch(status: Standing) -> Rule {
    match status {
        Standing::Open => Rule {
            id: "untaken-branch",
            level: "note",
            title: "No test takes this branch",
            description: "The condition on this line has an outcome that no test of the suite brings \
                          about, and that is not proved to be impossible.",
            advice: "Give `covhound gen --keep` more --time or --prove, or write a test for it. \
                     report.html shows how near the tests came.",
        },
        Standing::Proved => Rule {
            id: "infeasible-branch",
            level: "none",
            title: "No run can take this branch",
            description: "The condition on this line has an outcome that is proved to be impossible.",
            advice: "It needs no test. report.html lists what the proof assumes.",
        },
        Standing::Assertion => Rule {
            id: "assertion-branch",
            level: "none",
            title: "An assertion fails on this branch",
            description: "No test takes the branch on which this assertion fails.",
            advice: "It needs no test, and it is not proved to be impossible.",
        },
        Standing::Excused => Rule {
            id: "excused-branch",
            level: "none",
            title: "A marker excuses this branch",
            description: "No test takes this branch, and an exclusion marker of lcov or gcovr covers it.",
            advice: "The comment beside the marker gives the reason.",
        },
    }
}

pub fn of_finding(kind: FindingKind) -> Rule {
    let (title, description) = match kind {
        FindingKind::Abort => (
            "An input makes the code abort",
            "The code calls `abort`, fails an assertion, or lets an exception escape.",
        ),
        FindingKind::Crash => (
            "An input crashes the code",
            "The code dies of a signal, as after a bad memory access or a division by zero.",
        ),
        FindingKind::Hang => (
            "An input makes the code hang",
            "The code does not end within the limits on its steps and its time.",
        ),
        FindingKind::OutputLimit => (
            "An input makes the code write without end",
            "The code writes more than the limit on its output or on the size of a file.",
        ),
        FindingKind::MemoryLimit => (
            "An input exhausts the code's resources",
            "The code passes the limit on its heap, its open files or its processes.",
        ),
        FindingKind::Sanitizer => (
            "An input causes undefined behaviour",
            "AddressSanitizer or UBSan reports an error, such as an overflow of a buffer or of an integer.",
        ),
    };
    Rule { id: kind.name(), level: "error", title, description, advice: REPRODUCE }
}

impl Rule {
    pub fn to_json(self) -> Value {
        let help = format!("{} {}", self.description, self.advice);
        json!({
            "id": self.id,
            "shortDescription": {"text": self.title},
            "fullDescription": {"text": self.description},
            "help": {"text": help, "markdown": help},
            "defaultConfiguration": {"level": self.level},
            "properties": {"precision": "very-high", "tags": ["testing"]},
        })
    }
}
