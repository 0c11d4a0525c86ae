//! Subjects in C++ and in Python.

mod cpp;
mod python;
mod python_imports;
pub mod python_packages;
