//! The controls of a page that hold something other than what they were loaded with.

use guichet_protocol::browser::NodeId;

use super::page::Page;
use super::roles;

pub struct Edit {
    pub at: usize,
    /// The name under which a form sends it, or else its id.
    pub name: String,
    pub label: String,
    /// `None` for a box that is not ticked.
    pub value: Option<String>,
    /// `None` where a script keeps the markup equal to the value.
    pub was: Option<String>,
}

impl Page<'_> {
    pub fn edits(&self, touched: &[NodeId]) -> Vec<Edit> {
        let dom = &self.dom;
        let edit = |at: usize| {
            let (value, now, was) = self.now_and_at_first(at)?;
            let name = dom.attribute(at, "name").or(dom.attribute(at, "id")).unwrap_or_default();
            let was = Some(was).filter(|was| *was != now);
            (was.is_some() || touched.contains(&dom.nodes[at].id)).then(|| Edit {
                at,
                name: name.into(),
                label: self.name(at, false).text,
                value,
                was,
            })
        };
        self.indices().filter_map(edit).collect()
    }

    /// What a control would send, and how it reads now and read at first.
    fn now_and_at_first(&self, at: usize) -> Option<(Option<String>, String, String)> {
        let (dom, node) = (&self.dom, &self.dom.nodes[at]);
        let stated = dom.attribute(at, "value");
        match (node.tag, roles::input_type(dom, at)) {
            (_, Some(kind @ ("checkbox" | "radio"))) if kind == "checkbox" || node.is_chosen => {
                let worded = |is_ticked| if is_ticked { "ticked" } else { "not ticked" }.to_owned();
                let value = node.is_chosen.then(|| stated.unwrap_or("on").into());
                Some((value, worded(node.is_chosen), worded(dom.has(at, "checked"))))
            }
            ("select", _) => {
                let options = || dom.subtree(at).filter(|inner| dom.tag(*inner) == "option");
                let chosen: Vec<_> = options().filter(|it| dom.nodes[*it].is_chosen).collect();
                let mut first: Vec<_> = options().filter(|it| dom.has(*it, "selected")).collect();
                if first.is_empty() && !dom.has(at, "multiple") {
                    first.extend(options().next());
                }
                let worded = |options: &[usize]| {
                    Vec::from_iter(options.iter().map(|it| self.option_text(*it))).join(", ")
                };
                let value = chosen.first().and_then(|option| dom.attribute(*option, "value"));
                Some((
                    Some(value.map_or(worded(&chosen), Into::into)),
                    worded(&chosen),
                    worded(&first),
                ))
            }
            ("textarea", _) => {
                let first: String = dom.children(at).map(|child| &*dom.nodes[child].text).collect();
                Some((Some(node.value.into()), node.value.into(), first))
            }
            (_, Some(kind))
                if kind != "hidden" && (roles::is_field(dom, at) || kind == "range") =>
            {
                Some((
                    Some(node.value.into()),
                    node.value.into(),
                    stated.unwrap_or_default().into(),
                ))
            }
            _ => None,
        }
    }
}
