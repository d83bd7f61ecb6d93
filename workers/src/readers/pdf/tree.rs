//! Walks a PDF's tree of pages. A viewer would skip a page that it cannot find; this fails.

use std::collections::HashSet;

use guichet_protocol::evidence::{FormatError, MAX_PAGES};
use hayro::hayro_syntax::object::dict::keys::{
    COUNT, CROP_BOX, KIDS, MEDIA_BOX, PAGES, RESOURCES, TYPE,
};
use hayro::hayro_syntax::object::{Array, Dict, Name, ObjRef, ObjectIdentifier, Rect};
use hayro::hayro_syntax::page::{A4, Resources};

use super::objects::{self, Definition};
use super::require;

const MAX_DEPTH: usize = 32;

/// A page, with what it inherits from the nodes above it.
#[derive(Clone, Default)]
pub struct Leaf<'a> {
    pub dict: Dict<'a>,
    /// The nodes from the tree's root down to this one.
    line: Vec<Dict<'a>>,
    media_box: Option<Rect>,
    crop_box: Option<Rect>,
    /// The nearest node that names resources.
    resources_holder: Dict<'a>,
}

impl<'a> Leaf<'a> {
    /// The part of the page that is shown.
    pub fn area(&self) -> Rect {
        let media = self.media_box.unwrap_or(A4);
        let shown = self.crop_box.unwrap_or(media).intersect(media);
        if shown.width() > 0.0 && shown.height() > 0.0 { shown } else { A4 }
    }

    fn below(&self, dict: Dict<'a>) -> Self {
        let holder = if dict.contains_key(RESOURCES) { &dict } else { &self.resources_holder };
        Self {
            media_box: dict.get(MEDIA_BOX).or(self.media_box),
            crop_box: dict.get(CROP_BOX).or(self.crop_box),
            resources_holder: holder.clone(),
            line: [&self.line[..], std::slice::from_ref(&dict)].concat(),
            dict,
        }
    }
}

type Visit<'v, 'a> = &'v mut dyn FnMut(&Leaf<'a>) -> Result<(), FormatError>;

/// Returns the number of pages, which must be the one that the tree states.
pub fn walk<'a>(catalog: &Dict<'a>, visit: Visit<'_, 'a>) -> Result<usize, FormatError> {
    let root = catalog.get::<Dict>(PAGES).filter(|root| root.contains_key(KIDS));
    let root = Leaf::default().below(root.ok_or(FormatError::Damaged)?);
    let mut walk = Walk { visit, seen: HashSet::new(), pages: 0 };
    walk.descend(&root, 0)?;
    require(root.dict.get::<usize>(COUNT) == Some(walk.pages))?;
    if walk.pages == 0 { Err(FormatError::PageLimit) } else { Ok(walk.pages) }
}

/// New versions of the nodes above the `wanted` pages, which lead to those pages alone. A page still
/// inherits from the same nodes. `None` if the tree's root is no object of its own.
pub fn pruned(catalog: &Dict, wanted: &[usize]) -> Option<Vec<Definition>> {
    catalog.get_ref(PAGES)?;
    let (mut lines, mut page) = (Vec::new(), 0);
    walk(catalog, &mut |leaf| {
        lines.extend(wanted.contains(&page).then(|| leaf.line.clone()));
        page += 1;
        Ok(())
    })
    .ok()?;
    let mut nodes = Vec::<(&Dict, Vec<ObjectIdentifier>)>::new();
    for pair in lines.iter().flat_map(|line| line.windows(2)) {
        let (node, kid) = (&pair[0], pair[1].obj_id()?);
        match nodes.iter_mut().find(|(known, _)| known.obj_id() == node.obj_id()) {
            Some((_, kids)) if kids.contains(&kid) => {}
            Some((_, kids)) => kids.push(kid),
            None => nodes.push((node, vec![kid])),
        }
    }
    nodes.iter().map(|(node, kids)| objects::with_kids(node, kids)).collect()
}

struct Walk<'v, 'a> {
    visit: Visit<'v, 'a>,
    seen: HashSet<ObjectIdentifier>,
    pages: usize,
}

impl<'a> Walk<'_, 'a> {
    fn descend(&mut self, node: &Leaf<'a>, depth: usize) -> Result<(), FormatError> {
        require(depth <= MAX_DEPTH && node.dict.obj_id().is_none_or(|id| self.seen.insert(id)))?;
        let Some(kids) = node.dict.get::<Array>(KIDS) else {
            require(node.dict.get::<Name>(TYPE).as_deref() != Some(PAGES))?;
            self.pages += 1;
            let is_within_limit = self.pages <= MAX_PAGES as usize;
            return if is_within_limit { (self.visit)(node) } else { Err(FormatError::PageLimit) };
        };
        let mut found = 0;
        for kid in kids.iter::<Dict>() {
            self.descend(&node.below(kid), depth + 1)?;
            found += 1;
        }
        require(found == kids.raw_iter().count())
    }
}

/// Spares pages that share their resources from parsing them again.
#[derive(Default)]
pub struct LastResources<'a>(Option<(Identity, Resources<'a>)>);

#[derive(PartialEq)]
enum Identity {
    Object(ObjRef),
    /// They are written inside the node at this address in memory.
    Inside(*const u8),
}

impl<'a> LastResources<'a> {
    pub fn of(&mut self, leaf: &Leaf<'a>) -> &Resources<'a> {
        let holder = &leaf.resources_holder;
        let inside = Identity::Inside(holder.data().as_ptr());
        let identity = holder.get_ref(RESOURCES).map_or(inside, Identity::Object);
        self.0.take_if(|(last, _)| *last != identity);
        let parse = || (identity, Resources::new(holder.get(RESOURCES).unwrap_or_default()));
        &self.0.get_or_insert_with(parse).1
    }
}
