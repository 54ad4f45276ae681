//! The OpenCL C that the copies call.

use crate::contract::DeviceChecks;
use crate::passes::generic::to_generic;
use crate::passes::support::Support;
use crate::rounding::{ID, IS_CPU, IS_NVIDIA, SIZES, is_any_cpu};
use crate::tree::Space;

/// The pointer to an item's state, which every copy has.
pub(super) const STATE: &str = "ocl_ext";

/// The guard's sizes, as a copy finds them.
pub(in crate::passes) const SIZES_IN_STATE: &str = "ocl_ext->size";

/// In a function whose barriers are converged: 0 while an item works, and else where it starts again.
pub(super) const SKIP: &str = "ocl_ext_skip";

/// A zero that no optimiser ever learns, nor a range or a factor of it. The low half of the word numbers the launch's record.
pub(super) const ZERO: &str = "((uint)ocl_ext_launch.of[0] >> 24) * 0x9e3779b97f4a7c15UL";

/// What an item carries through the copies. `code` is false until a check has failed, and from then on
/// `site`, `offset` and `index` say which. `zero` is [`ZERO`].
pub(super) fn state(support: &mut Support) -> String {
    support.need("ocl_ext_state", |_| {
        format!(
            "typedef struct {{ {SIZES} size; __global uchar *global_sink; __local uchar *local_sink; \
             __local volatile uint *ballot; ulong zero, offset; uint index, site, votes; bool code; }} $;"
        )
    })
}

pub(super) fn state_parameter(support: &mut Support) -> String {
    format!("__private {} *{STATE}", state(support))
}

/// A pointer: `offset` bytes into the `size` bytes at `base`. Zeros make the null pointer.
///
/// A power of two divides `base` if it divides `skew`. `home` is the address space, for a pointer that
/// has been generic. A region of a matrix has `rows` of `width` bytes in each of its `slices`.
///
/// With padding in place of `unused`, Mesa would keep each in memory, and copy it by bytes.
pub(super) fn pointer(support: &mut Support, space: Space) -> String {
    support.need(format!("ocl_ext_{space}"), |support| {
        let region = match support.has(REGION) {
            true => format!(" {REGION} region;"),
            false => String::new(),
        };
        let s = space.qualifier();
        format!("typedef struct {{ {s}uchar *base; ulong offset, size; uint skew, name, home, is_writable, is_set, unused;{region} }} $;")
    })
}

const REGION: &str = "ocl_ext_region";

/// Has pointers carry the region of their matrix. It must come before any is used.
pub(super) fn watch_regions(support: &mut Support) {
    support.need(REGION, |_| {
        "typedef struct { ulong start, slice_step, step, slices, rows, width; } $;".into()
    });
}

const SHORTCUT: &str = "OCL_EXT_SHORTCUT";

/// Has a CPU branch round the note of an access that passes, which halves the time of a sparse product.
/// It must come before any note. PoCL 3 miscompiles some loops with that branch in a kernel that has a barrier.
pub(super) fn take_shortcuts(support: &mut Support) {
    support.need(SHORTCUT, |_| {
        format!(
            "#if {}\n#define $ if (__builtin_expect(ok, 1)) return;\n\
             #else\n#define $\n#endif",
            is_any_cpu()
        )
    });
}

/// A function of pointers to one address space. In its definition `P` is their type and `S` that space.
fn on_pointers(support: &mut Support, name: &str, space: Space, definition: &str) -> String {
    support.function(format!("ocl_ext_{name}_{space}"), |support| {
        let (p, state) = (pointer(support, space), state_parameter(support));
        definition
            .replace("P ", &format!("{p} "))
            .replace("S ", space.qualifier())
            .replace("STATE", &state)
    })
}

pub(super) fn null(support: &mut Support, space: Space) -> String {
    on_pointers(support, "null", space, "P $(void) { P p = {}; return p; }")
}

pub(super) fn point(support: &mut Support, space: Space) -> String {
    let definition = format!(
        "P $(S uchar *base, ulong size, uint skew, uint name, uint is_writable, uint is_set) {{ \
         P p = {{base, 0, size, skew, name, {}, is_writable, is_set}}; return p; }}",
        space as u8
    );
    on_pointers(support, "point", space, &definition)
}

pub(super) fn moved(support: &mut Support, space: Space) -> String {
    on_pointers(
        support,
        "moved",
        space,
        "P $(P p, ulong count, ulong size) { p.offset += count * size; return p; }",
    )
}

/// `+=` and its kin.
pub(super) fn advance(support: &mut Support, space: Space) -> String {
    let definition = "P $(P *p, ulong count, ulong size, bool gives_old) { P old = *p; p->offset += count * size; return gives_old ? old : *p; }";
    on_pointers(support, "advance", space, definition)
}

/// The same pointer, or one to no memory unless it is at a whole element, whose pointers could else be forged.
pub(super) fn at_element(support: &mut Support, space: Space) -> String {
    on_pointers(
        support,
        "at_element",
        space,
        "P $(P p, ulong size) { p.size = p.offset % size == 0 ? p.size : 0; return p; }",
    )
}

/// The pointer to a member of a struct that has pointers, from which no other member can be reached.
pub(super) fn member(support: &mut Support, space: Space) -> String {
    let definition = format!(
        "P $(P p, ulong whole, ulong start, ulong size, uint skew, uint name) {{ \
        bool ok = (p.size >= whole) & (p.offset <= p.size - whole) & (p.offset % whole == 0); \
        p.base += ok ? p.offset + start : 0; p.offset = ok | !p.is_set ? 0 : {}L; p.size = ok ? size : 0; \
        p.skew = skew; p.name = p.is_set ? name : 0; return p; }}",
        DeviceChecks::STRAY
    );
    on_pointers(support, "member", space, &definition)
}

/// The address, with no test.
pub(super) fn address(support: &mut Support, space: Space) -> String {
    on_pointers(
        support,
        "address",
        space,
        "S uchar *$(P p) { return p.base + p.offset; }",
    )
}

pub(super) fn number(support: &mut Support, space: Space) -> String {
    on_pointers(
        support,
        "number",
        space,
        "ulong $(P p) { return (ulong)p.base + p.offset; }",
    )
}

/// How many bytes the first lies after the second.
pub(super) fn distance(support: &mut Support, space: Space) -> String {
    let definition = "long $(P a, P b) { return (long)((a.base == b.base ? 0 : (ulong)a.base - (ulong)b.base) + a.offset - b.offset); }";
    on_pointers(support, "distance", space, definition)
}

/// The conversion to or from a generic pointer. One that came from another space has no memory.
pub(super) fn conversion(support: &mut Support, from: Space, to: Space) -> String {
    let size = match to {
        Space::Generic => "q.size".into(),
        _ => format!(
            "q.home == {} || q.home == {} ? q.size : 0",
            to as u8,
            Space::Generic as u8
        ),
    };
    let convert = (to == Space::Generic).then(|| to_generic(support, from));
    let base = (convert.flatten()).map_or("q.base".into(), |own| format!("{own}(uchar *, q.base)"));
    // NVIDIA gives a null pointer an address between these two.
    let unless_null = match from == Space::Local || to == Space::Local {
        true => "!q.is_set ? 0 : ",
        false => "",
    };
    let definition = format!(
        "P $({} q) {{ P p = {{{unless_null}(S uchar *){base}, q.offset, {size}, q.skew, q.name, q.home, q.is_writable, q.is_set, 0{}}}; return p; }}",
        pointer(support, from),
        if support.has(REGION) {
            ", q.region"
        } else {
            ""
        },
    );
    on_pointers(support, &format!("{from}_as"), to, &definition)
}

/// Keeps the first fault, by recording every access up to it. No selection then waits for its own test.
fn note_element(support: &mut Support) -> String {
    support.function("ocl_ext_note_element", |support| {
        let shortcut = if support.has(SHORTCUT) { SHORTCUT } else { "" };
        format!(
            "void $({}, bool ok, uint site, uint name, ulong offset, uint index) {{ {shortcut} \
             bool is_late = {STATE}->code; {STATE}->offset = is_late ? {STATE}->offset : offset; \
             {STATE}->index = is_late ? {STATE}->index : index; \
             {STATE}->site = is_late ? {STATE}->site : site << 16 | name; {STATE}->code = is_late | !ok; }}",
            state_parameter(support)
        )
    })
}

/// The same for a test that has no index.
pub(super) fn note(support: &mut Support) -> String {
    support.function("ocl_ext_note", |support| {
        format!(
            "void $({}, bool ok, uint site, uint name, ulong offset) {{ {}({STATE}, ok, site, name, offset, {STATE}->index); }}",
            state_parameter(support),
            note_element(support)
        )
    })
}

/// NVIDIA's compiler drops a store through a selection between a private variable that nothing reads, as a sink is,
/// and an address that is global or that it has loaded. This goes away with the selection, where the pointer is known to fit.
fn hidden_from_nvidia(space: Space) -> String {
    let hidden = match space {
        Space::Generic => "\"+l\"(p.base), \"+l\"(sink)",
        Space::Private => "\"+l\"(sink)",
        _ => return String::new(),
    };
    format!("\n#if {IS_NVIDIA}\n__asm__(\"\" : {hidden});\n#endif\n")
}

/// The address for an access. What does not depend on the offset is kept apart, for a loop to work out once.
pub(super) fn tested(support: &mut Support, space: Space) -> String {
    let note = note(support);
    let region = match support.has(REGION) && matches!(space, Space::Global | Space::Generic) {
        true => format!(
            "if (writes & ok & (p.region.step != 0)) {{ ulong at = p.offset - p.region.start, rest = at % p.region.slice_step; \
             {note}({STATE}, at / p.region.slice_step < p.region.slices && rest / p.region.step < p.region.rows \
             && rest % p.region.step + size <= p.region.width, site, p.name, p.offset); }} "
        ),
        false => String::new(),
    };
    let hide = hidden_from_nvidia(space);
    // An optimiser that saw where a failed access goes could find padding there, and take the failure for unreachable.
    // A GPU's has no branch to show it that, and needs to see that an address in a buffer is aligned.
    let start = match space {
        Space::Global => format!("\n#if {}\n{STATE}->zero\n#else\n0\n#endif\n", is_any_cpu()),
        _ => format!("{STATE}->zero"),
    };
    let definition = format!(
        "S uchar *$(STATE, P p, ulong size, uint align, bool writes, uint site, S uchar *sink) {{ {hide}\
         bool fits = (p.size >= size) & ((p.skew & (align - 1)) == 0) & (!writes | (p.is_writable != 0)); \
         ulong end = fits ? p.size - size + 1 : 0; bool ok = (p.offset < end) & ((p.offset & (align - 1)) == 0); \
         {note}({STATE}, ok, site, p.name, p.offset); {region}return (fits ? p.base : sink) + (ok ? p.offset : {start}); }}"
    );
    on_pointers(support, "tested", space, &definition)
}

/// As [`tested`], for the element `i` of those whose `size` is a power of two. `least` is the least value
/// of its 32-bit type. All that needs 64 bits depends on the pointer alone, which halves a GPU's work.
/// A CPU is faster without, and then notes the whole offset and no index.
pub(super) fn tested_element(support: &mut Support, space: Space) -> String {
    let hide = hidden_from_nvidia(space);
    let definition = format!(
        "S uchar *$(STATE, P p, uint i, long least, long size, uint align, bool writes, uint site, S uchar *sink) {{\n\
         #if {IS_CPU}\nreturn {}({STATE}, {}(p, least ? (long)(int)i : (long)i, size), size, align, writes, site, sink);\n#else\n{hide}\
         long rest = p.offset & (size - 1), at = (long)(p.offset - rest) / size, far = 1L << 60; \
         at = at < -far ? -far : at > far ? far : at; \
         long first = -at < least ? least : -at, end = ((long)p.size - rest) / size - at, top = least + (1L << 32); \
         end = end < top ? end : top; \
         bool fits = (first < end) & (((p.skew | rest) & (align - 1)) == 0) & (!writes | (p.is_writable != 0)); \
         uint place = i - (uint)first, count = fits ? end - first : 0, last = fits ? end - first - 1 : 0; \
         bool ok = (place < count) | (fits & (first == least) & (end == top)); \
         {}({STATE}, ok, site, p.name, p.offset, i); \
         return (fits ? p.base + (p.offset + first * size) : sink) + (place < last ? place : last) * size;\n#endif\n}}",
        tested(support, space),
        moved(support, space),
        note_element(support)
    );
    on_pointers(support, "tested_element", space, &definition)
}

pub(super) fn subscript(support: &mut Support) -> String {
    support.function("ocl_ext_subscript", |support| {
        let (state, note) = (state_parameter(support), note(support));
        format!("ulong $({state}, ulong i, ulong len, uint site) {{ {note}({STATE}, i < len, site, 0, i); return i < len ? i : 0; }}")
    })
}

/// A type with this alignment and size.
pub(super) fn aligned_type(align: usize) -> String {
    match align {
        0..=8 => crate::Scalar::integer(align.max(1), false).name().into(),
        _ => format!("ulong{}", align.min(128) / 8),
    }
}

/// Whether any item of the group says yes. Two cells take turns, so one barrier does.
pub(super) fn vote(support: &mut Support) -> String {
    support.function("ocl_ext_vote", |support| {
        format!(
            "bool $({}, bool yes) {{ uint k = ++{STATE}->votes; if (yes) {STATE}->ballot[k & 1] = k; \
             barrier(CLK_LOCAL_MEM_FENCE); return {STATE}->ballot[k & 1] == k; }}",
            state_parameter(support)
        )
    })
}

/// Writes an item's fault to the launch's record, unless another item has. `launch` has its stamp and its place.
pub(super) fn report(support: &mut Support) -> String {
    support.function("ocl_ext_report", |support| {
        format!(
            "void $({}, ulong launch) {{ if ({STATE}->code == 0) return; \
             __global ulong *record = (__global ulong *)({STATE}->global_sink + {} + (uint)launch * {}); uint stamp = launch >> 32; \
             if (atomic_xchg((__global volatile uint *)record, stamp) == stamp) return; \
             record[1] = (ulong){STATE}->index << 32 | {STATE}->site; record[2] = {STATE}->offset; \
             for (uint axis = 0; axis < 3; axis++) record[3 + axis] = {ID}(axis, {SIZES_IN_STATE}); }}",
            state_parameter(support),
            DeviceChecks::SINK_BYTES,
            DeviceChecks::RECORD_BYTES,
        )
    })
}
