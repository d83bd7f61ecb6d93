//! Style sheets: the tokens that they declare as custom properties, their themes, and their classes.
//!
//! [`reading`] finds the rules that set custom properties. [`marks`] decides which classes and
//! attributes in their selectors choose a theme. [`cascade`] gives each property its values.

mod cascade;
mod entry;
mod marks;
mod modifiers;
mod reading;
mod selectors;
mod values;

pub use cascade::{Known, Properties, Value};
pub use marks::Role;
pub use reading::{Setting, Sheets};
pub use values::type_of;
