package engine

// A table holds a large vocabulary from the start. Beyond that, more memory costs
// as much in page faults and cache misses as it saves in merging, so a table grows
// again only when its runs have become many.
const (
	firstTableMemory      = 96 << 20
	maxTableMemory        = growth * firstTableMemory
	overflowsBeforeGrowth = 12
)

// shares is how a table's memory is divided, in any unit.
type shares struct{ shortSlots, longSlots, entries, bytes int }

// firstShares suits both extremes: all keys short, or all long.
var firstShares = shares{shortSlots: 5, longSlots: 1, entries: 5, bytes: 5}

func (s shares) total() int { return s.shortSlots + s.longSlots + s.entries + s.bytes }

// share sets the limits of an empty table, and lets go of what exceeds them.
func (t *Table) share(memory int64, s shares) {
	part := func(share int) int { return int(min(memory, t.memory) * int64(share) / int64(s.total())) }
	t.short.maxSlots, t.long.maxSlots = part(s.shortSlots)/shortSlotSize, part(s.longSlots)/longSlotSize
	t.store.maxKeys, t.store.maxBytes = max(part(s.entries)/(2*entrySize), 1), part(s.bytes)
	if len(t.short.slots) > t.short.maxSlots {
		t.short.slots = make([]shortSlot, 1)
	}
	if len(t.long.slots) > t.long.maxSlots {
		t.long.slots = nil
	}
	if cap(t.store.entries) > t.store.maxKeys {
		t.store.entries, t.store.spare = nil, nil
	}
	if cap(t.store.bytes) > t.store.maxBytes {
		t.store.bytes = nil
	}
}

// overflow empties a full table. If one part of it filled long before the others,
// the memory is divided anew, in the proportions that these keys have needed.
func (t *Table) overflow() {
	needed := shares{
		shortSlots: shortSlotsFor(t.short.used) * shortSlotSize,
		longSlots:  longSlotsFor(t.long.used) * longSlotSize,
		entries:    (t.short.used + len(t.store.entries)) * 2 * entrySize,
		bytes:      t.short.used*shortRecordSize + len(t.store.bytes),
	}
	t.empty()
	memory := int64(firstTableMemory)
	if t.overflows++; t.overflows >= overflowsBeforeGrowth {
		memory = maxTableMemory
	}
	if total := needed.total(); int64(total) < min(memory, t.memory)/2 {
		// Each part keeps a little, in case the keys change.
		spare := total/32 + 1
		t.share(memory, shares{needed.shortSlots + spare, needed.longSlots + spare, needed.entries + spare, needed.bytes + spare})
	}
}
