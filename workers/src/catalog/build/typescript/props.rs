//! A component's props, gathered from the types and tables that describe them.

use indexmap::IndexMap;

use super::outline::{Data, Field, Type};
use super::project::{Found, MAX_HOPS, Project};
use crate::catalog::build::sources::File;
use crate::catalog::build::{MAX_NAME_BYTES, MAX_TEXT_BYTES};
use crate::catalog::model::Member;
use crate::catalog::text::clip;

/// Of types visited for one component. Types that name each other could otherwise multiply.
const MAX_STEPS: usize = 2_000;

type Props = IndexMap<String, Member>;

pub fn of<'a>(project: &Project<'a>, component: &Found<'a>, name: &str) -> Vec<Member> {
    let mut walk = Walk { project, steps: 0, depth: 0 };
    let mut props = walk.value(component);
    if props.is_empty() {
        let by_custom = Type::Named { name: format!("{name}Props"), arguments: Vec::new() };
        props = walk.kind(component.file, &by_custom);
    }
    let clipped = |prop: Member| Member {
        name: clip(&prop.name, MAX_NAME_BYTES),
        kind: clip(&prop.kind, MAX_TEXT_BYTES),
        fallback: clip(&prop.fallback, MAX_NAME_BYTES),
        ..prop
    };
    props.into_values().filter(|prop| prop.kind != "never").map(clipped).collect()
}

struct Walk<'p, 'a> {
    project: &'p Project<'a>,
    steps: usize,
    depth: usize,
}

impl<'a> Walk<'_, 'a> {
    fn step<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.steps > MAX_STEPS || self.depth > MAX_HOPS * 2 {
            return T::default();
        }
        (self.steps, self.depth) = (self.steps + 1, self.depth + 1);
        let found = walk(self);
        self.depth -= 1;
        found
    }

    /// Of a component, of a `cva()` call, or of a table of props.
    fn value(&mut self, found: &Found<'a>) -> Props {
        let mut props = Props::new();
        for layer in self.project.layers(found) {
            let Some(binding) = layer.binding() else { continue };
            if !binding.is_component {
                add(&mut props, self.step(|this| this.table(layer.file, &binding.value)));
                continue;
            }
            binding.props.iter().for_each(|kind| add(&mut props, self.kind(layer.file, kind)));
            for (name, default) in &binding.defaults {
                let untyped = || Member { name: name.clone(), ..Member::default() };
                props.entry(name.clone()).or_insert_with(untyped).fallback.clone_from(default);
            }
        }
        props
    }

    fn kind(&mut self, file: &'a File, kind: &Type) -> Props {
        self.step(|this| match kind {
            Type::Fields(fields) => {
                fields.iter().map(|it| (it.name.clone(), this.field(file, it))).collect()
            }
            Type::OfValue(name) => {
                this.project.find(file, name).map(|it| this.value(&it)).unwrap_or_default()
            }
            Type::Joined(parts) => this.joined(file, parts),
            Type::Union(parts) => {
                let mut props = Props::new();
                for prop in parts.iter().flat_map(|(_, part)| this.kind(file, part).into_values()) {
                    match props.get_mut(&prop.name) {
                        Some(known) if known.kind == "never" => *known = prop,
                        Some(known) if known.kind == prop.kind || prop.kind == "never" => {}
                        Some(known) => known.kind += &format!(" | {}", prop.kind),
                        None => drop(props.insert(prop.name.clone(), prop)),
                    }
                }
                props
            }
            Type::Named { name, arguments } => this.named(file, name, arguments),
            Type::ItemOf(_) | Type::Literal(_) | Type::Other => Props::new(),
        })
    }

    fn joined(&mut self, file: &'a File, parts: &[Type]) -> Props {
        let mut props = Props::new();
        parts.iter().for_each(|part| add(&mut props, self.kind(file, part)));
        props
    }

    /// A generic type is taken to pass on the props of its arguments, as `Partial` does.
    fn named(&mut self, file: &'a File, name: &str, arguments: &[Type]) -> Props {
        // In `Factory<{ props: Own; ref: … }>`, the argument describes the component, not its props.
        let described = |argument: &Type| match argument {
            Type::Fields(fields) => {
                fields.iter().find(|it| it.name == "props").map_or(argument, |it| &it.kind).clone()
            }
            other => other.clone(),
        };
        let mut props = self.joined(file, &Vec::from_iter(arguments.iter().map(described)));
        if let ("Omit" | "Pick", [_, keys]) = (name, arguments) {
            let keys = self.literals(file, keys).unwrap_or_default();
            props.retain(|prop, _| keys.contains(prop) == (name == "Pick"));
        } else if let Some(found) = self.project.find(file, name) {
            found.kind().into_iter().for_each(|kind| add(&mut props, self.kind(found.file, kind)));
        }
        props
    }

    fn field(&mut self, file: &'a File, Field { name, written, kind, comment }: &Field) -> Member {
        // `Tone` says less than `"calm" | "loud"`, and a snippet cannot be checked against it.
        let is_named = |kind: &Type| matches!(kind, Type::Named { .. } | Type::ItemOf(_));
        let spelled = |this: &mut Self, written: &String, kind: &Type| {
            let values = is_named(kind).then(|| this.literals(file, kind)).flatten();
            values.map_or(written.clone(), |values| one_of(&values))
        };
        let kind = match kind {
            Type::Union(parts) => {
                let parts: Vec<_> =
                    parts.iter().map(|(written, kind)| spelled(self, written, kind)).collect();
                parts.join(" | ")
            }
            kind => spelled(self, written, kind),
        };
        Member {
            name: name.clone(),
            kind,
            fallback: comment.default.clone().unwrap_or_default(),
            description: comment.text.clone(),
            deprecated: comment.deprecated.clone(),
            owner: None,
        }
    }

    /// The values of a type that is a list of them and nothing else.
    fn literals(&mut self, file: &'a File, kind: &Type) -> Option<Vec<String>> {
        self.step(|this| match kind {
            Type::Literal(value) => Some(vec![value.clone()]),
            Type::Union(parts) => {
                let lists: Option<Vec<_>> =
                    parts.iter().map(|(_, it)| this.literals(file, it)).collect();
                Some(lists?.concat())
            }
            Type::Named { name, arguments } if arguments.is_empty() => {
                let found = this.project.find(file, name)?;
                this.literals(found.file, found.kind()?)
            }
            Type::Named { name, arguments } if name == "Exclude" || name == "Extract" => {
                let [all, some] = &arguments[..] else { return None };
                let (mut all, some) = (this.literals(file, all)?, this.literals(file, some)?);
                all.retain(|value| some.contains(value) == (name == "Extract"));
                Some(all)
            }
            Type::ItemOf(name) => this.texts(file, &Data::Name(name.clone())),
            _ => None,
        })
    }

    fn texts(&mut self, file: &'a File, list: &Data) -> Option<Vec<String>> {
        let text =
            |item: &Data| if let Data::Text(text) = item { Some(text.clone()) } else { None };
        self.step(|this| match list {
            Data::List(items) => items.iter().map(text).collect(),
            Data::Name(name) => {
                let found = this.project.find(file, name)?;
                this.texts(found.file, &found.binding()?.value)
            }
            _ => None,
        })
    }

    /// Props that are declared as data: `{ variants: { size: { small: … } } }` in a call, or
    /// `{ size: { type: "enum", values: […], default: … } }`.
    fn table(&mut self, file: &'a File, table: &Data) -> Props {
        let mut props = Props::new();
        match table {
            Data::Call(arguments) => props.extend(arguments.iter().flat_map(variants)),
            Data::Object(members) => {
                for (name, value) in members {
                    match (name, value) {
                        (None, Data::Name(other)) => {
                            props.extend(self.kind(file, &Type::OfValue(other.clone())))
                        }
                        (Some(name), _) => props
                            .extend(self.described(file, name, value).map(|it| (name.clone(), it))),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        props
    }

    fn described(&mut self, file: &'a File, name: &str, description: &Data) -> Option<Member> {
        let (Data::Text(stated) | Data::Name(stated)) = description.get("type")? else {
            return None;
        };
        let values = description.get("values").and_then(|list| self.texts(file, list));
        Some(Member {
            name: name.into(),
            kind: values.map_or(stated.clone(), |values| stated.replace("enum", &one_of(&values))),
            fallback: description.get("default").and_then(Data::written).unwrap_or_default(),
            ..Member::default()
        })
    }
}

fn variants(options: &Data) -> Props {
    let prop = |(name, cases): (&str, &Data)| {
        let values: Vec<_> = cases.members().map(|(value, _)| value.to_owned()).collect();
        let is_flag = values.iter().all(|value| value == "true" || value == "false");
        let default =
            options.get("defaultVariants").and_then(|defaults| defaults.get(name)?.written());
        let kind = if is_flag { "boolean".into() } else { one_of(&values) };
        (
            name.into(),
            Member {
                name: name.into(),
                kind,
                fallback: default.unwrap_or_default(),
                ..Member::default()
            },
        )
    };
    options.get("variants").into_iter().flat_map(Data::members).map(prop).collect()
}

/// The first description of a prop is the nearest, and stands.
fn add(props: &mut Props, more: Props) {
    for (name, prop) in more {
        props.entry(name).or_insert(prop);
    }
}

fn one_of(values: &[String]) -> String {
    let written = |value: &String| match value.as_str() {
        "true" | "false" => value.clone(),
        text => format!("{text:?}"),
    };
    values.iter().map(written).collect::<Vec<_>>().join(" | ")
}
