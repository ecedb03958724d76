//! Sizes, alignments, and the offsets of a struct's members.

use std::rc::Rc;

use super::ast::{Expr, ExprKind};
use super::items::{Item, Kind};
use super::lookup::Found;
use super::object::{Cute, Form, Maker, Object, Type};
use super::resolve::Use;
use super::scope::{Env, ScopeId};
use super::tokens::Tokens;
use super::{Reader, WAYS_ON, not_followed};
use crate::algebra::{Int, Mode};
use crate::atoms::{Pointer, Space};
use crate::library::Value;
use crate::source::{Diagnostic, ErrorKind, Result};

/// What `cute::array_aligned` and `cute::ArrayEngine` are aligned to, unless they say.
const DEFAULT_ALIGNMENT: i64 = 16;

pub(super) const POINTER_BYTES: i64 = 8;

/// No struct in a GPU's memory comes near this, and sums of such sizes cannot overflow.
const MAX_BYTES: i64 = 1 << 40;

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub bytes: i64,
    alignment: i64,
}

/// The members of a struct, as far as they have been laid out.
struct Members {
    size: Size,
    /// Of the one that was looked for.
    offset: Option<i64>,
}

/// Whether a member of a struct takes room in each object.
pub(super) fn is_field(item: &Item) -> bool {
    matches!(&item.kind, Kind::Variable { storage, .. } if !storage.is_static && !storage.is_constexpr)
}

pub(super) fn advanced(pointer: &Pointer, bytes: i64) -> Result<Rc<Pointer>> {
    let bits = (Int::runtime(pointer.offset_bits) + (Int::runtime(bytes) * Int::runtime(8))?)?;
    Ok(Rc::new(Pointer { offset_bits: bits.value(), ..pointer.clone() }))
}

fn round_up(bytes: i64, alignment: i64) -> i64 {
    (bytes + alignment - 1) / alignment * alignment
}

/// The size of a tensor that `made` creates with an array of its own. A value does not tell whether
/// it owns its elements or is a view of them, so only the call does.
pub(super) fn owned_bytes(made: &Expr, object: &Object) -> Option<i64> {
    let (ExprKind::Apply { callee, .. }, Object::Value(Value::Tensor(tensor))) =
        (&made.kind, object)
    else {
        return None;
    };
    let pointer = tensor.engine.as_pointer().filter(|it| it.space == Space::Generic)?;
    let layout = tensor.layout.require_plain("an array").ok()?;
    let owns = matches!(callee.last_name(), "make_tensor_like" | "make_fragment_like");
    let is_static = |mode: &Mode| mode.extent.is_static() && mode.stride.scale.is_static();
    (owns && layout.flat_modes().iter().all(is_static)).then_some(())?;
    let bits = pointer.element.bits();
    let bytes = (layout.cosize().ok()?.value().checked_mul(bits)?.checked_add(7)?) / 8;
    // An engine packs narrow elements, and then has no alignment of its own.
    let alignment = if bits % 8 == 0 { DEFAULT_ALIGNMENT } else { 1 };
    (bytes < MAX_BYTES).then(|| round_up(bytes, alignment))
}

impl Reader<'_> {
    /// The library's arrays, and its base for an alignment.
    pub(super) fn storage_type(
        &mut self,
        name: &str,
        templates: &[Expr],
        env: Env,
    ) -> Result<Option<Form>> {
        let integer = |it: &mut Self, expr| {
            it.eval(expr, env).and_then(|object| it.number(&object)?.to_i64())
        };
        let alignment = match (name, templates) {
            ("aligned_struct", [alignment, ..]) => {
                return Ok(Some(Form::Aligned(checked_alignment(integer(self, alignment)?)?)));
            }
            ("array", [_, _]) => 1,
            ("array_aligned" | "ArrayEngine", [_, _]) => DEFAULT_ALIGNMENT,
            ("array_aligned", [_, _, alignment]) => checked_alignment(integer(self, alignment)?)?,
            _ => return Ok(None),
        };
        let of = self.eval(&templates[0], env)?.to_type()?;
        if let ("ArrayEngine", Form::Cute(cute)) = (name, &*of.form)
            && let Value::SparseType(sparse) = &cute.value
        {
            let (logical, is_bytes) =
                (integer(self, &templates[1])?, sparse.stored.bits() % 8 == 0);
            let count =
                (is_bytes && logical % sparse.sparsity == 0).then(|| logical / sparse.sparsity);
            let of = Form::Cute(Cute { maker: Maker::Engine, ..cute.clone() }).into();
            return Ok(Some(Form::Array { of, count, alignment: Some(alignment) }));
        }
        // An engine packs narrow elements, and then has no alignment of its own.
        let is_packed =
            name == "ArrayEngine" && of.packed_element().is_some_and(|it| it.bits() % 8 != 0);
        let count = Some(integer(self, &templates[1])?).filter(|_| !is_packed);
        Ok(Some(Form::Array { of, count, alignment: Some(alignment) }))
    }

    /// Whether `named` is a parameter that is declared as an array. It keeps its extents here, so that
    /// it can be a tile, but in C++ it is a pointer.
    pub(super) fn has_decayed(&mut self, named: &Expr, object: &Object, env: Env) -> bool {
        let (ExprKind::Name(name), Object::Stored(ty, _)) = (&named.kind, object) else {
            return false;
        };
        let is_by_value = |found: Found| match &found.item.kind {
            Kind::Variable { ty, storage, .. } => storage.is_parameter && !ty.is_reference(),
            _ => false,
        };
        matches!(*ty.form, Form::Array { alignment: None, .. })
            && self.attempt(|it| it.find(name, env)).flatten().is_some_and(is_by_value)
    }

    pub(super) fn size_of(&mut self, ty: &Type) -> Result<Size> {
        let unknown =
            || Diagnostic::new("cute-viz does not know the size of this type").help(WAYS_ON);
        let size = match &*ty.form {
            Form::Int(_) | Form::Element(..) => {
                let bytes = (ty.element().ok_or_else(unknown)?.bits() + 7) / 8;
                let is_complex = ty.element().is_some_and(|it| it.is_complex());
                Size { bytes, alignment: if is_complex { bytes / 2 } else { bytes } }
            }
            Form::Cute(Cute { value: Value::SparseType(sparse), .. }) => {
                self.size_of(&Type::of_element(sparse.stored.clone(), ""))?
            }
            Form::Enumeration(id) => {
                let bytes = self.underlying(*id)?.ok_or_else(unknown)?.bits() / 8;
                Size { bytes: bytes.into(), alignment: bytes.into() }
            }
            Form::Pointer(_) => Size { bytes: POINTER_BYTES, alignment: POINTER_BYTES },
            Form::Array { of, count: Some(count @ 1..), alignment } => {
                let element = self.deeper(|it| it.size_of(of))?;
                let alignment = element.alignment.max(alignment.unwrap_or(1));
                Size {
                    bytes: round_up(element.bytes.saturating_mul(*count).min(MAX_BYTES), alignment),
                    alignment,
                }
            }
            &Form::Struct(id) => {
                let Size { bytes, alignment } = self.deeper(|it| it.members(id, None))?.size;
                Size { bytes: round_up(bytes.max(1), alignment), alignment }
            }
            _ => return Err(unknown()),
        };
        Some(size).filter(|size| size.bytes < MAX_BYTES).ok_or_else(unknown)
    }

    /// A member of the object of struct `id` that lies at `at`.
    pub(super) fn field(&mut self, id: ScopeId, found: &Found, at: &Pointer) -> Result<Object> {
        let Kind::Variable { ty, .. } = &found.item.kind else {
            return self.force(found.scope, &found.item);
        };
        let stored = |ty: &Type| {
            ty.reference.is_empty()
                && matches!(
                    *ty.form,
                    Form::Array { .. } | Form::Struct(_) | Form::Int(_) | Form::Element(..)
                )
        };
        let Some(ty) = self.declared_type(ty, found.scope)?.filter(stored) else {
            return self.force(found.scope, &found.item);
        };
        let offset = self.members(id, Some(&found.item)).and_then(|members| {
            members.offset.ok_or_else(|| not_followed("the members of a base", &found.item.span))
        });
        match offset {
            Ok(offset) => Ok(Object::Stored(ty, advanced(at, offset)?)),
            Err(_) if matches!(*ty.form, Form::Int(_)) => self.force(found.scope, &found.item),
            Err(why) => {
                let error = Diagnostic::new(format!(
                    "the offset of `{}` is not known: {}",
                    found.item.name,
                    why.message()
                ));
                Err(error
                    .of_kind(ErrorKind::Access)
                    .at(why.span().unwrap_or(&found.item.span))
                    .help(WAYS_ON))
            }
        }
    }

    /// Lays out the members, up to `wanted` if that is one.
    fn members(&mut self, id: ScopeId, wanted: Option<&Rc<Item>>) -> Result<Members> {
        let bases = self.cpp.scope(id).bases.clone();
        let (Some(item), block) = (self.cpp.scope(id).item.clone(), self.cpp.block(id)) else {
            return Err(Diagnostic::new("this is no struct"));
        };
        let Kind::Struct(declaration) = &item.kind else {
            return Err(Diagnostic::new("this is no struct"));
        };
        let is_packed = self.cpp.preprocessor.has_pragma_pack || self.cpp.index.has_pack_operator;
        if is_packed || item.tokens.mentions("virtual") {
            return Err(not_followed(
                "the layout of a struct under `#pragma pack` or with `virtual`",
                &item.span,
            ));
        }
        let mut size = Size { bytes: 0, alignment: self.alignment(&declaration.attributes, id)? };
        for inherited in &bases {
            match inherited.base.clone()?.to_type()?.form.as_ref() {
                Form::Aligned(alignment) => size.alignment = size.alignment.max(*alignment),
                _ => {
                    return Err(not_followed(
                        "the layout of a struct with this base",
                        &inherited.tokens.span(),
                    ));
                }
            }
        }
        self.work.spend(block.items.len())?;
        for member in &block.items {
            let (ty, attributes) = match &member.kind {
                Kind::Variable { ty, storage, .. } if is_field(member) => {
                    (self.declared_type(ty, id)?, &storage.attributes[..])
                }
                Kind::Struct(_) if is_anonymous(member, &block.items) => {
                    let inner = self.instantiate(
                        &Found { scope: id, item: member.clone() },
                        Use::bare(&member.span, Env::of(&member.tokens, id)),
                    )?;
                    (Some(Form::Struct(inner).into()), &[][..])
                }
                Kind::Opaque { .. } => {
                    return Err(not_followed(
                        format!("the member `{}`", member.span.excerpt()),
                        &member.span,
                    ));
                }
                _ => continue,
            };
            let ty = ty
                .filter(|ty| ty.reference.is_empty())
                .ok_or_else(|| not_followed("this member's type", &member.span))?;
            let own = self.size_of(&ty).map_err(|error| error.at(&member.span))?;
            let alignment = own.alignment.max(self.alignment(attributes, id)?);
            let start = if declaration.is_union { 0 } else { round_up(size.bytes, alignment) };
            // Two empty objects of one type cannot share an address, so a first member might move.
            if start == 0
                && !bases.is_empty()
                && matches!(*ty.form, Form::Struct(inner) if self.starts_with_base(inner))
            {
                return Err(not_followed(
                    "a first member that shares its struct's base",
                    &member.span,
                ));
            }
            size = Size {
                bytes: size.bytes.max(start + own.bytes),
                alignment: size.alignment.max(alignment),
            };
            let offset = match (wanted, &*ty.form) {
                (Some(wanted), _) if Rc::ptr_eq(wanted, member) => Some(0),
                (Some(_), &Form::Struct(inner)) if member.name.is_empty() => {
                    self.deeper(|it| it.members(inner, wanted))?.offset
                }
                _ => None,
            };
            if let Some(offset) = offset {
                return Ok(Members { size, offset: Some(start + offset) });
            }
        }
        Ok(Members { size, offset: None })
    }

    /// Whether a struct, or one inside it, may derive from the same `aligned_struct` as its holder.
    fn starts_with_base(&self, id: ScopeId) -> bool {
        self.cpp.scope(id).item.as_ref().is_some_and(|item| {
            item.tokens.mentions("aligned_struct") || !self.cpp.scope(id).bases.is_empty()
        })
    }

    /// What `alignas` asks for. Any other attribute may change the layout in its own way.
    fn alignment(&mut self, attributes: &[Tokens], scope: ScopeId) -> Result<i64> {
        attributes.iter().try_fold(1, |largest, attribute| {
            if attribute.text(0) != "alignas" {
                return Err(not_followed("this attribute", &attribute.span()));
            }
            let asked = self.evaluate(&attribute.inside(1), scope)?;
            Ok(largest.max(checked_alignment(self.number(&asked)?.to_i64()?)?))
        })
    }
}

/// Whether a struct or a union has no name and no variable, so that its members are its holder's.
pub(super) fn is_anonymous(item: &Rc<Item>, siblings: &[Rc<Item>]) -> bool {
    let next = siblings.get(siblings.partition_point(|it| it.at <= item.at));
    let is_used = next.is_some_and(|next| next.tokens.order(0) <= item.tokens.order(0));
    item.name.is_empty() && matches!(item.kind, Kind::Struct(_)) && !is_used
}

fn checked_alignment(bytes: i64) -> Result<i64> {
    let is_power = (1..=1 << 20).contains(&bytes) && bytes.count_ones() == 1;
    Some(bytes).filter(|_| is_power).ok_or_else(|| {
        Diagnostic::new(format!("an alignment is a power of two, and {bytes} is not"))
    })
}
