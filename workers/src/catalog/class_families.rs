//! Groups class names into components: `k-btn` with `k-btn--quiet`, and `card` with `card-body`.

use super::model::{Component, Vocabulary};
use super::text::slug;

impl Vocabulary {
    pub fn has_class(&self, name: &str) -> bool {
        self.classes.binary_search_by(|known| known.as_str().cmp(name)).is_ok()
    }

    /// Those that begin with `start`.
    pub fn classes_from(&self, start: &str) -> impl Iterator<Item = &String> {
        let from = self.classes.partition_point(|class| class.as_str() < start);
        self.classes[from..].iter().take_while(move |class| class.starts_with(start))
    }

    /// The class at the head of the family that `class` is in.
    pub fn head_of<'c>(&self, class: &'c str) -> &'c str {
        let start = if class.starts_with(&self.class_prefix) { self.class_prefix.len() } else { 0 };
        // In the BEM convention, `__` and `--` set off a part and a variant.
        let ends = ["__", "--"].into_iter().filter_map(|mark| class[start..].find(mark));
        let block = &class[..ends.min().map_or(class.len(), |end| start + end)];
        if self.is_bem {
            return block;
        }
        let mut stems = block.match_indices('-').map(|(at, _)| &block[..at]);
        stems.find(|stem| self.has_class(stem)).unwrap_or(block)
    }

    /// The component that the classes around `head` amount to, if there are any.
    pub fn family(&self, head: &str) -> Option<Component> {
        let classes: Vec<_> =
            self.classes_from(head).filter(|class| self.head_of(class) == head).cloned().collect();
        (!classes.is_empty()).then(|| Component {
            slug: self.slug_of(head),
            title: head.into(),
            group: "classes".into(),
            status: "unspecified".into(),
            classes,
            ..Component::default()
        })
    }

    pub fn slug_of(&self, head: &str) -> String {
        slug(head.strip_prefix(&self.class_prefix).unwrap_or(head))
    }
}
