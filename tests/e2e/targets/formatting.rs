//! Bare-metal tests have a printf of their own, which must give the text that the host's gave.

use covhound_tests::{Project, repository};

#[test]
fn each_conversion_gives_the_text_of_the_c_library() {
    let project = Project::with(&["tests/fixtures/targets/compare_formats.c"]);
    // Without its lines of the template language, the file has every optional part.
    let template =
        std::fs::read_to_string(repository().join("host/templates/bare_metal/format.c")).unwrap();
    let code: Vec<_> = template.lines().filter(|line| !line.starts_with("{%")).collect();
    project.write("format.c", code.join("\n"));
    let ran = project
        .shell("gcc -w -fsanitize=undefined -fno-sanitize-recover compare_formats.c && ./a.out")
        .success();
    assert_eq!(ran.stdout, "0 of 140402 differ\n");
}
