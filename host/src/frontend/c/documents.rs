//! The text of a subject: its sources, and the project's own headers that they include.

use anyhow::Result;

use super::compiler::Compiler;

/// The name and the text of each of those files. The sources come first, in their order.
pub fn texts(compiler: &Compiler) -> Result<Vec<(String, Vec<u8>)>> {
    let mut texts: Vec<_> =
        compiler.sources.iter().map(|source| (source.name.clone(), source.text.clone())).collect();
    for source in &compiler.sources {
        let mut command = compiler.command_for(source);
        let rule = compiler.compile(command.args(["-MM", "-MT", "all", "-MF", "-"]))?;
        for header in prerequisites(&String::from_utf8_lossy(&rule)) {
            let name = compiler.name_file(&header);
            let path = compiler.base.join(header);
            let is_ours = path.starts_with(compiler.folder.root());
            let is_known = texts.iter().any(|(known, _)| *known == name);
            if !is_ours
                && !is_known
                && let Ok(text) = std::fs::read(path)
            {
                texts.push((name, text));
            }
        }
    }
    Ok(texts)
}

/// The files in a make rule that `gcc -MM` wrote, without its target.
pub fn prerequisites(rule: &str) -> Vec<String> {
    // A NUL stands in for each escaped space while the rule is split into words.
    let rule =
        rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    rule.split_whitespace().skip(1).map(|name| name.replace('\0', " ")).collect()
}

#[test]
fn a_rule_names_files_with_spaces_over_several_lines() {
    assert_eq!(prerequisites("all: /a\\ b/c.c \\\n inc/d$$.h\n"), ["/a b/c.c", "inc/d$.h"]);
}
