//! The objects that a mod may make, and reading from them.

use std::collections::{BTreeSet, HashMap};

use super::{
    tree::{Item, Site},
    value::{Object, Value, Values, add, unknown},
};

/// How many forms of one list are told apart.
const MOST_FORMS: usize = 32;
const MOST_NESTED_SPREADS: usize = 8;

#[derive(Default)]
pub struct Heap {
    pub objects: Vec<Object>,
    /// One object stands for all that a site makes in one frame.
    made: HashMap<(Site, usize), usize>,
    /// Whether any place has grown since this was last cleared.
    pub has_grown: bool,
    /// See [`add`].
    pub is_late: bool,
}

/// One way in which a list may be filled in.
#[derive(Clone, Default)]
pub struct Form {
    pub items: Vec<Values>,
    /// Whether it may have further items, which cannot be placed.
    pub is_open: bool,
}

impl Heap {
    pub fn make(&mut self, site: Site, frame: usize) -> usize {
        *self.made.entry((site, frame)).or_insert_with(|| {
            self.objects.push(Object::default());
            self.objects.len() - 1
        })
    }

    pub fn array(&mut self, site: Site, frame: usize, items: &[Item<Values>]) -> Values {
        let id = self.make(site, frame);
        let known = self.objects[id].items.get_or_insert_default();
        for (index, item) in items.iter().enumerate() {
            if index == known.len() {
                known.push(Item {
                    is_spread: item.is_spread,
                    value: Values::new(),
                });
                self.has_grown = true;
            }
            self.has_grown |= add(&mut known[index].value, &item.value, self.is_late);
        }
        Values::from([Value::Object(id)])
    }

    /// An array of these in any order and number.
    pub fn bag(&mut self, site: Site, frame: usize, values: &Values) -> Values {
        let array = self.array(site, frame, &[]);
        self.set(&array, &unknown(), values);
        array
    }

    pub fn set(&mut self, targets: &Values, keys: &Values, values: &Values) {
        for id in ids(targets) {
            let object = &mut self.objects[id];
            for key in keys {
                let place = match key.fixed().filter(|_| object.items.is_none()) {
                    Some(key) => object.fields.entry(key.into()).or_default(),
                    None => &mut object.others,
                };
                self.has_grown |= add(place, values, self.is_late);
            }
        }
    }

    pub fn spread(&mut self, targets: &Values, values: &Values) {
        for id in ids(targets) {
            self.has_grown |= add(&mut self.objects[id].spreads, values, self.is_late);
        }
    }

    /// The values, with all that they spread, and all that those do.
    pub fn with_spreads(&self, values: &Values) -> Values {
        let (mut all, mut waiting) = (values.clone(), Vec::from_iter(ids(values)));
        while let Some(id) = waiting.pop() {
            for value in &self.objects[id].spreads {
                if all.insert(value.clone())
                    && let Value::Object(id) = value
                {
                    waiting.push(*id);
                }
            }
        }
        all
    }

    /// What an object's own text puts under a key or, with none, under any.
    pub fn own(&self, id: usize, key: Option<&str>) -> Values {
        let object = &self.objects[id];
        let mut found = object.others.clone();
        match (&object.items, key.map(|key| (key, key.parse::<usize>()))) {
            (Some(items), Some((_, Ok(index))))
                if items
                    .iter()
                    .take(index.saturating_add(1))
                    .all(|item| !item.is_spread) =>
            {
                found.extend(items.get(index).iter().flat_map(|item| item.value.clone()));
            }
            (Some(_), Some((_, Err(_)))) => return unknown(),
            (Some(_), _) => self.gather(id, &mut found),
            (None, Some((key, _))) => {
                found.extend(object.fields.get(key).into_iter().flatten().cloned())
            }
            (None, None) => found.extend(object.fields.values().flatten().cloned()),
        }
        found
    }

    fn gather(&self, id: usize, found: &mut Values) {
        let (mut waiting, mut seen) = (vec![id], BTreeSet::new());
        while let Some(id) = waiting.pop() {
            let object = &self.objects[id];
            found.extend(object.others.iter().cloned());
            for item in object.items.iter().flatten() {
                for value in &item.value {
                    match value {
                        _ if !item.is_spread => _ = found.insert(value.clone()),
                        Value::Object(id) => waiting.extend(seen.insert(*id).then_some(*id)),
                        _ => _ = found.insert(Value::Unknown),
                    }
                }
            }
        }
    }

    /// What the objects among `values` may have under a key.
    pub fn field(&self, values: &Values, key: &str) -> Values {
        let all = self.with_spreads(values);
        ids(&all).flat_map(|id| self.own(id, Some(key))).collect()
    }

    /// The values, with each array among them replaced by its items.
    pub fn flattened(&self, values: &Values) -> Values {
        let items = |value: &Value| match value {
            Value::Object(id) if self.objects[*id].items.is_some() => self.own(*id, None),
            other => Values::from([other.clone()]),
        };
        values.iter().flat_map(items).collect()
    }

    /// Each way in which a list with these items may be filled in.
    pub fn forms(&self, items: &[Item<Values>]) -> Vec<Form> {
        self.forms_within(items, &mut (MOST_FORMS * MOST_NESTED_SPREADS))
    }

    fn forms_within(&self, items: &[Item<Values>], budget: &mut usize) -> Vec<Form> {
        let mut forms = vec![Form::default()];
        for item in items {
            let mut tails = Vec::new();
            for value in item.value.iter().filter(|_| item.is_spread) {
                match value {
                    Value::Object(id)
                        if *budget > 0
                            && let Some(items) = &self.objects[*id].items =>
                    {
                        *budget -= 1;
                        let mut inner = self.forms_within(items, budget);
                        let is_pushed_to = !self.objects[*id].others.is_empty();
                        inner
                            .iter_mut()
                            .for_each(|form| form.is_open |= is_pushed_to);
                        tails.extend(inner);
                    }
                    _ => tails.push(Form {
                        items: Vec::new(),
                        is_open: true,
                    }),
                }
            }
            if tails.is_empty() {
                let items = Vec::from_iter((!item.is_spread).then(|| item.value.clone()));
                tails.push(Form {
                    items,
                    is_open: false,
                });
            }
            let extend = |form: &Form, tail: &Form| match form.is_open {
                true => form.clone(),
                false => Form {
                    items: [&form.items[..], &tail.items].concat(),
                    is_open: tail.is_open,
                },
            };
            let all = forms
                .iter()
                .flat_map(|form| tails.iter().map(move |tail| extend(form, tail)));
            forms = all.take(MOST_FORMS + 1).collect();
            forms
                .iter_mut()
                .skip(MOST_FORMS)
                .for_each(|form| form.is_open = true);
        }
        forms
    }
}

pub fn ids(values: &Values) -> impl Iterator<Item = usize> {
    values.iter().filter_map(|value| match value {
        Value::Object(id) => Some(*id),
        _ => None,
    })
}
