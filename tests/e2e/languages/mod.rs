//! Subjects in C++ and in Python.

mod cpp;
mod python;
pub mod python_packages;
