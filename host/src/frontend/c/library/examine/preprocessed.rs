//! Reads the output of `gcc -E -dD -dI`: the project's own code with its macros expanded, where
//! each line of that came from, and the macros and includes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::frontend::c::blanking::line_marker;
use crate::frontend::scaffolding::Include;
use crate::model::document::words;

#[derive(Default)]
pub struct Preprocessed {
    /// The code of the project's own files, without that of the system's headers.
    pub code: Vec<u8>,
    /// For each line of `code`, its file as an index into `files`, and its number there.
    pub origins: Vec<(usize, u32)>,
    /// For each line of `code`, where it lies.
    pub rows: Vec<Row>,
    /// The project's own files, by their canonical paths.
    pub files: Vec<ProjectFile>,
    /// The macros that the project's files define, as they stand at the end.
    pub macros: BTreeMap<String, Macro>,
    /// The bodies of the macros that the command line defines.
    from_command_line: BTreeMap<String, String>,
    /// The names that those files `#undef`.
    pub undefined: BTreeSet<String>,
    /// Each `#include`, after the file that holds it.
    pub includes: Vec<(PathBuf, Include)>,
}

pub struct Row {
    start_in_code: usize,
    start_in_output: usize,
    /// It is a part of the body of a macro from a system header.
    pub is_from_system_macro: bool,
}

pub struct ProjectFile {
    pub path: PathBuf,
    /// The path as gcc gave it, which is how the debug information has it too.
    pub reported: String,
}

pub struct Macro {
    pub file: usize,
    /// `None` unless it is used like a function.
    pub parameters: Option<Vec<String>>,
    pub body: String,
}

/// Where the reading has got to.
#[derive(Default)]
struct Position {
    /// `None` in a file that is not the project's.
    file: Option<usize>,
    is_command_line: bool,
    is_system: bool,
    line: u32,
    /// The `#include` whose file the next marker may enter, as an index into `includes`.
    open_include: Option<usize>,
}

impl Preprocessed {
    /// `base` is where gcc ran. Files under `own_folder` are covhound's, and not the project's.
    pub fn read(output: &[u8], base: &Path, own_folder: &Path) -> Self {
        let mut read = Self::default();
        let mut at = Position::default();
        let mut next_start = 0;
        for line in output.split(|&byte| byte == b'\n') {
            let start_in_output = next_start;
            next_start += line.len() + 1;
            if line.starts_with(b"# ")
                && let Some((number, Some(name))) = line_marker(line)
            {
                let flags = line.rsplit(|&byte| byte == b'"').next().unwrap_or_default();
                at.is_system = flags.contains(&b'3');
                at.file = read.file_named(&name, at.is_system, base, own_folder);
                at.is_command_line = name == "<command-line>";
                at.line = number;
                if flags.contains(&b'1')
                    && let (Some(include), Some(file)) = (at.open_include.take(), at.file)
                {
                    read.includes[include].1 = Include::Project(read.files[file].path.clone());
                }
                continue;
            }
            if let Some(file) = at.file {
                let start_in_code = read.code.len();
                at.open_include = read.add_line(line, file, at.line);
                if read.code.len() > start_in_code {
                    let is_from_system_macro = at.is_system;
                    read.rows.push(Row { start_in_code, start_in_output, is_from_system_macro });
                }
            } else if at.is_command_line
                && let Some(definition) = String::from_utf8_lossy(line).strip_prefix("#define ")
                && let Some((name, body)) = definition.split_once(' ')
            {
                read.from_command_line.insert(name.into(), body.into());
            }
            at.line = at.line.saturating_add(1);
        }
        read
    }

    /// A system header's macro is marked as the system's even in the middle of a project's file, so
    /// a file that is known already stays the project's.
    fn file_named(
        &mut self,
        name: &str,
        is_system: bool,
        base: &Path,
        own: &Path,
    ) -> Option<usize> {
        if let Some(known) = self.files.iter().position(|file| file.reported == name) {
            return Some(known);
        }
        if is_system || name.starts_with('<') {
            return None;
        }
        // A `#line` directive may name a file that is not there.
        let path = base.join(name).canonicalize().unwrap_or_else(|_| base.join(name));
        if path.starts_with(own) && !name.contains("/derived/") {
            return None;
        }
        self.files.push(ProjectFile { path, reported: name.into() });
        Some(self.files.len() - 1)
    }

    /// Returns the index of the include that the line is, if it is one.
    fn add_line(&mut self, line: &[u8], file: usize, number: u32) -> Option<usize> {
        if !line.starts_with(b"#") {
            if !line.trim_ascii().is_empty() {
                self.code.extend_from_slice(line);
                self.code.push(b'\n');
                self.origins.push((file, number));
            }
            return None;
        }
        let directive = String::from_utf8_lossy(line);
        if let Some(definition) = directive.strip_prefix("#define ") {
            self.define(definition, file);
        } else if let Some(name) = directive.strip_prefix("#undef ") {
            self.macros.remove(name.trim());
            self.undefined.insert(name.trim().into());
        } else if let Some(target) = directive.strip_prefix("#include ") {
            // A header that was read before is not entered again, so no marker gives its path.
            let name = target.trim().trim_matches(['"', '<', '>']);
            let tail = name.trim_start_matches(['.', '/']);
            let include = match self.files.iter().find(|known| known.path.ends_with(tail)) {
                Some(known) => Include::Project(known.path.clone()),
                None => Include::System(name.into()),
            };
            self.includes.push((self.files[file].path.clone(), include));
            return Some(self.includes.len() - 1);
        }
        None
    }

    fn define(&mut self, definition: &str, file: usize) {
        let Some(name) = words(definition.as_bytes()).next() else { return };
        let rest = &definition[name.len()..];
        let (parameters, body) = match rest.strip_prefix('(').and_then(|rest| rest.split_once(')'))
        {
            Some((list, body)) => {
                let names = list.split(',').filter(|name| !name.is_empty());
                (Some(names.map(String::from).collect()), body)
            }
            None => (None, rest),
        };
        self.macros.insert(name.into(), Macro { file, parameters, body: body.trim().into() });
    }

    /// What a macro of the project or of the command line stands for.
    pub fn body_of_macro(&self, name: &str) -> Option<&str> {
        let of_project = self.macros.get(name).map(|each| &each.body);
        of_project.or(self.from_command_line.get(name)).map(String::as_str)
    }

    /// Where a byte of [`Self::code`] lies in gcc's output.
    pub fn offset_in_output(&self, offset: usize) -> usize {
        let row = &self.rows[self.rows.partition_point(|row| row.start_in_code <= offset) - 1];
        row.start_in_output + (offset - row.start_in_code)
    }

    /// The file that a line of [`Self::code`] came from.
    pub fn file_of_row(&self, row: usize) -> Option<&Path> {
        Some(&self.files[self.origins.get(row)?.0].path)
    }
}

#[test]
fn the_code_of_system_headers_is_left_out_and_each_line_keeps_its_origin() {
    let output =
        b"# 1 \"/p/a.c\"\n#include <stdio.h>\n# 1 \"/usr/include/stdio.h\" 1 3 4\nint puts();\n\
        # 2 \"/p/a.c\" 2\n#include \"a.h\"\n# 1 \"/p/a.h\" 1\n#define TWICE(x,y) (2 * x)\n\
        # 3 \"/p/a.c\" 2\n\nint a =\n# 4 \"/p/a.c\" 3 4\n0\n";
    let read = Preprocessed::read(output, Path::new("/p"), Path::new("/build"));
    assert_eq!(read.code, b"int a =\n0\n");
    assert_eq!(read.origins, [(0, 4), (0, 4)]);
    assert_eq!(read.macros["TWICE"].parameters, Some(vec!["x".into(), "y".into()]));
    let includes: Vec<_> = read.includes.into_iter().map(|(_, include)| include).collect();
    assert_eq!(includes, [Include::System("stdio.h".into()), Include::Project("/p/a.h".into())]);
}
