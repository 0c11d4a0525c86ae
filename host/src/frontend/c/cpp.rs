//! What C++ needs beyond C: its library, its headers and its mangled names.

use std::fmt;

use cpp_demangle::{BorrowedSymbol, DemangleNodeType, DemangleOptions, DemangleWrite, Symbol};

use super::symbols::{Symbols, plain_name};

pub const LIBRARY: &str = "-lstdc++";

/// The starts of the names in the library that change the process, or state in the library that a
/// worker cannot put back.
const NEED_A_PROCESS: [&str; 8] = [
    "std::filesystem::",
    "std::locale::global",
    "std::pmr::",
    "std::thread::",
    "std::wcerr",
    "std::wcin",
    "std::wclog",
    "std::wcout",
];

pub fn is_mangled(symbol: &str) -> bool {
    symbol.starts_with("_Z")
}

/// Why each input needs a process of its own, if the subject's use of C++ shows that it does.
/// `supplied` are the functions that covhound's runtime defines for the subject.
pub fn reason_to_fork(symbols: &Symbols, supplied: &[String]) -> Option<String> {
    let needed = || symbols.needed.iter().filter(|symbol| !supplied.contains(symbol));
    for symbol in needed().filter(|symbol| is_mangled(symbol)) {
        let name = qualified_name(symbol);
        if NEED_A_PROCESS.iter().any(|start| name.starts_with(start)) {
            return Some(format!("it uses {name}"));
        }
        // Another library may keep what it has allocated during a run. `_ZT` starts the tables of
        // a class, which are no calls.
        if !is_standard(symbol) && !name.starts_with("operator ") && !symbol.starts_with("_ZT") {
            return Some(format!("it uses {name}, from another library of C++"));
        }
    }
    let uses_standard_stream = needed().any(|symbol| symbol == "_ZSt3cin" || symbol == "_ZSt4cout");
    let reopens = needed().any(|symbol| plain_name(symbol) == "freopen");
    (uses_standard_stream && reopens).then(|| "it calls freopen and uses C++'s streams".into())
}

/// Whether a symbol belongs to a stream that can read a file.
pub fn reads_file(symbol: &str) -> bool {
    let classes = ["std::basic_ifstream::", "std::basic_fstream::", "std::basic_filebuf::"];
    is_mangled(symbol) && classes.iter().any(|class| qualified_name(symbol).starts_with(class))
}

/// The flag that keeps coverage counters out of system headers, including those in the folders
/// that `flags` name with `-isystem`.
pub fn system_headers<'a>(flags: impl Iterator<Item = &'a String>) -> String {
    let mut exclusion =
        String::from("-fprofile-exclude-files=/include/c[+][+]/;/lib/gcc/;^/usr/(local/)?include/");
    let mut flags = flags.peekable();
    while let Some(flag) = flags.next() {
        let folder = match flag.strip_prefix("-isystem") {
            Some("") => flags.peek().map(|folder| folder.as_str()),
            attached => attached,
        };
        if let Some(folder) = folder {
            exclusion += &format!(";^{}/", as_pattern(folder.trim_end_matches('/')));
        }
    }
    exclusion
}

/// A regular expression that matches `path`. A wildcard replaces whatever might be special in one.
fn as_pattern(path: &str) -> String {
    path.replace(|letter: char| !letter.is_alphanumeric() && !"/_-".contains(letter), ".")
}

/// Parses as much of a mangled name as the demangler understands, and gives the rest beside it. It
/// is `None` for a name of C.
///
/// The rest may be a version, as in `_ZSt4cout@GLIBCXX_3.4`. It may also be a function's whole
/// signature: the demangler does not know how gcc writes `trait<T>::value` in a return type.
fn parse(symbol: &str) -> Option<(BorrowedSymbol<'_>, &str)> {
    // The demangler also takes a bare type, and would read a C function `f` as `float`.
    if !is_mangled(symbol) {
        return None;
    }
    let (parsed, rest) = Symbol::with_tail(symbol.as_bytes()).ok()?;
    Some((parsed, str::from_utf8(rest).ok()?))
}

fn name_only() -> DemangleOptions {
    DemangleOptions::new().no_return_type().no_params()
}

/// Passes each piece of a demangled name to a function, with the grammar's nodes that enclose it.
struct Pieces<F> {
    enclosing: Vec<DemangleNodeType>,
    visit: F,
}

impl<F: FnMut(&str, &[DemangleNodeType])> DemangleWrite for Pieces<F> {
    fn push_demangle_node(&mut self, node: DemangleNodeType) {
        self.enclosing.push(node);
    }

    fn write_string(&mut self, piece: &str) -> fmt::Result {
        (self.visit)(piece, &self.enclosing);
        Ok(())
    }

    fn pop_demangle_node(&mut self) {
        self.enclosing.pop();
    }
}

/// Stops early at a part that the demangler cannot print. The pieces before it are still right.
fn each_piece(
    symbol: &str,
    options: DemangleOptions,
    visit: impl FnMut(&str, &[DemangleNodeType]),
) {
    if let Some((parsed, _)) = parse(symbol) {
        let _ = parsed.structured_demangle(&mut Pieces { enclosing: Vec::new(), visit }, &options);
    }
}

/// The name with its scopes and without template arguments, such as `std::vector::push_back`.
/// It is empty if the symbol cannot be demangled.
fn qualified_name(symbol: &str) -> String {
    let mut name = String::new();
    each_piece(symbol, name_only(), |piece, enclosing| {
        if !enclosing.contains(&DemangleNodeType::TemplateArgs) {
            name.push_str(piece);
        }
    });
    // The brackets lie outside the node of the arguments.
    name.replace("<>", "")
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter))
}

/// Whether a function is the standard library's. A lambda or a class that is local to a function
/// never counts as such.
pub fn is_standard(symbol: &str) -> bool {
    // The demangler prints the scope of a local name like any other, so only `_ZZ` tells.
    if symbol.starts_with("_ZZ") {
        return false;
    }
    let name = qualified_name(symbol);
    match name.split_once("::") {
        Some((namespace, _)) => namespace == "std" || namespace == "__gnu_cxx",
        None => name == "operator new" || name == "operator delete",
    }
}

/// Whether each translation unit has a function of this name to itself, because the function is
/// `static` or involves an anonymous namespace.
pub fn has_internal_linkage(symbol: &str) -> bool {
    // The demangler does not print the `L` that marks a static function.
    symbol.starts_with("_ZL")
        || parse(symbol)
            .and_then(|(parsed, _)| parsed.demangle().ok())
            .is_some_and(|text| text.contains("(anonymous namespace)"))
}

/// The identifiers in a mangled name: those of its scopes, its own, and those of the types that it
/// mentions. One may come more than once.
pub fn names_in(symbol: &str) -> impl Iterator<Item = String> + use<> {
    let mut names = Vec::new();
    each_piece(symbol, DemangleOptions::new(), |piece, enclosing| {
        if enclosing.last() == Some(&DemangleNodeType::UnqualifiedName) && is_identifier(piece) {
            names.push(piece.to_owned());
        }
    });
    names.into_iter()
}

/// The name of a function outside any class or namespace, unless it is an operator.
pub fn free_function(symbol: &str) -> Option<String> {
    let name = qualified_name(symbol);
    // A function that returns a `std::string` has a tag: `nondet_text[abi:cxx11]`.
    let name = name.strip_suffix("[abi:cxx11]").unwrap_or(&name);
    is_identifier(name).then(|| name.to_owned())
}

/// If `symbol` is the library's `==` or `!=` of strings, the function of runtime/worker/cpp.c that
/// does the same and also logs the operands.
pub fn traced_comparison(symbol: &str) -> Option<String> {
    let (parsed, unparsed) = parse(symbol)?;
    let name = parsed.demangle_with_options(&name_only()).ok()?;
    let operator = match name.split_once('<')?.0 {
        "std::operator==" => "eq",
        "std::operator!=" => "ne",
        _ => return None,
    };
    // Before C++20, `==` of two strings has an `enable_if` in its return type. `parse` then leaves
    // the whole signature mangled.
    if name == "std::operator==<char>" && unparsed.contains("__cxx1112basic_stringI") {
        return Some("covhound_eq_string_string".into());
    }
    let signature = parsed.demangle_with_options(&DemangleOptions::new().no_return_type()).ok()?;
    let parameters = signature.strip_prefix(&name)?.strip_prefix('(')?.strip_suffix(')')?;
    // Template arguments have commas too, but the first parameter ends in `&` or `*`.
    let first_end = parameters.find(['&', '*'])?;
    let (left, right) = parameters.split_at(first_end + 1);
    let left = operand_kind(left)?;
    let right = operand_kind(right.strip_prefix(", ")?)?;
    Some(format!("covhound_{operator}_{left}_{right}"))
}

/// What runtime/worker/cpp.c calls an operand of this type.
fn operand_kind(parameter: &str) -> Option<&'static str> {
    if parameter == "char const*" {
        return Some("text");
    }
    let is_string = parameter.starts_with("std::__cxx11::basic_string<char,")
        && parameter.ends_with("> const&");
    is_string.then_some("string")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_out_of_mangled_ones() {
        let names = |symbol| Vec::from_iter(names_in(symbol));
        assert_eq!(names("_ZN4shop5Stock3addEi"), ["shop", "Stock", "add"]);
        // The length of the array is not the length of a name.
        assert_eq!(names("_Z4fillRA3_i4Item"), ["fill", "Item"]);
        assert_eq!(names("_ZSt4cout@GLIBCXX_3.4"), ["cout"]);
        assert!(names("f").is_empty());
    }

    #[test]
    fn a_free_function_is_outside_any_class_or_namespace() {
        for (symbol, name) in [
            ("_Z10nondet_intv", Some("nondet_int")),
            ("_Z10nondet_anyIiET_v", Some("nondet_any")),
            ("_Z13nondet_stringB5cxx11v", Some("nondet_string")),
            ("_ZN4shop10nondet_intEv", None),
            ("_ZeqRKN4shop5StockES2_", None),
            ("main", None),
        ] {
            assert_eq!(free_function(symbol).as_deref(), name, "{symbol}");
        }
    }

    #[test]
    fn a_function_is_standard_by_its_namespace_and_not_by_its_types() {
        for symbol in [
            "_ZSt3maxIiERKT_S2_S2_",
            "_ZNKSt6vectorIN4shop5StockESaIS1_EE4sizeEv",
            "_ZNSaIiEC2Ev",
            "_ZSt11make_sharedIiJiEESt10shared_ptrINSt9enable_ifIXntsrSt8is_arrayIT_E5valueES3_E4typeEEDpOT0_",
            "_ZN9__gnu_cxx13new_allocatorIiE10deallocateEPim",
            "_ZnwmPv",
        ] {
            assert!(is_standard(symbol), "{symbol}");
        }
        for symbol in [
            "_ZN4shop5twiceIiEESt6vectorIT_SaIS2_EES2_",
            "_ZNK4shop5StockcvNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEEv",
            "_ZZ4mainENKUliE0_clEi",
            "main",
        ] {
            assert!(!is_standard(symbol), "{symbol}");
        }
    }

    #[test]
    fn static_and_anonymous_functions_have_internal_linkage() {
        assert!(has_internal_linkage("_ZL6helperi"));
        assert!(has_internal_linkage("_ZN12_GLOBAL__N_16helperEi"));
        assert!(!has_internal_linkage("_ZN4shop5Stock3addEi"));
    }

    #[test]
    fn only_comparisons_of_narrow_strings_are_traced() {
        for (symbol, traced) in [
            (
                "_ZSteqIcEN9__gnu_cxx11__enable_ifIXsrSt9__is_charIT_E7__valueEbE6__typeERKNSt7__cxx1112basic_stringIS3_St11char_traitsIS3_ESaIS3_EEESE_",
                Some("covhound_eq_string_string"),
            ),
            (
                "_ZStneIcSt11char_traitsIcESaIcEEbRKNSt7__cxx1112basic_stringIT_T0_T1_EESA_",
                Some("covhound_ne_string_string"),
            ),
            (
                "_ZSteqIcSt11char_traitsIcESaIcEEbPKT_RKNSt7__cxx1112basic_stringIS3_T0_T1_EE",
                Some("covhound_eq_text_string"),
            ),
            (
                "_ZStneIcSt11char_traitsIcESaIcEEbRKNSt7__cxx1112basic_stringIT_T0_T1_EEPKS5_",
                Some("covhound_ne_string_text"),
            ),
            // These compare string views, wide strings, and pairs of a char and a string.
            ("_ZSteqIcSt11char_traitsIcEEbSt17basic_string_viewIT_T0_ES5_", None),
            ("_ZStneIwSt11char_traitsIwESaIwEEbRKNSt7__cxx1112basic_stringIT_T0_T1_EESA_", None),
            (
                "_ZSteqIcNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEEbRKSt4pairIT_T0_ESB_",
                None,
            ),
        ] {
            assert_eq!(traced_comparison(symbol).as_deref(), traced, "{symbol}");
        }
    }

    #[test]
    fn folders_of_system_headers_are_excluded_in_both_spellings() {
        let flags = ["-isystem", "/opt/c++/", "-Iinclude", "-isystem/lib/x"].map(String::from);
        assert!(system_headers(flags.iter()).ends_with("include/;^/opt/c../;^/lib/x/"));
    }
}
