package engine

// maxTableMemory is where more would cost as much in page faults and cache misses as it saves in merging.
const maxTableMemory = 256 << 20

// shares is how a table's memory is divided, in any unit.
type shares struct{ shortSlots, longSlots, entries, bytes int }

// firstShares suits both extremes: all keys short, or all long.
var firstShares = shares{shortSlots: 5, longSlots: 1, entries: 5, bytes: 5}

func (s shares) total() int { return s.shortSlots + s.longSlots + s.entries + s.bytes }

// share sets the limits of an empty table, and lets go of what exceeds them.
func (t *Table) share(s shares) {
	part := func(share int) int { return int(t.memory * int64(share) / int64(s.total())) }
	t.short.maxSlots, t.long.maxSlots = part(s.shortSlots)/shortSlotSize, part(s.longSlots)/longSlotSize
	t.store.maxKeys, t.store.maxBytes = max(part(s.entries)/(2*entrySize), 1), part(s.bytes)
	t.shrinkSlots(t.short.maxSlots, t.long.maxSlots)
	t.shrinkStore(t.store.maxKeys, t.store.maxBytes)
}

func (t *Table) shrinkSlots(short, long int) {
	t.short.slots = within(t.short.slots, short)
	if t.short.slots == nil {
		t.short.slots = make([]shortSlot, 1)
	}
	t.long.slots = within(t.long.slots, long+nearSlots)
}

func (t *Table) shrinkStore(keys, bytes int) {
	t.store.entries, t.store.spare = within(t.store.entries, keys), within(t.store.spare, keys)
	t.store.bytes = within(t.store.bytes, bytes)
}

// within returns values, or releases them and returns nil if they exceed limit.
func within[T any](values []T, limit int) []T {
	if cap(values) <= limit {
		return values
	}
	release(values)
	return nil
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
	t.emptySlots()
	t.emptyStore(true)
	if t.fullMemory > t.memory && t.piler.wantsLargerTable() {
		t.memory, t.fullMemory, t.appends = min(t.fullMemory, maxTableMemory), 0, false
		t.share(firstShares)
		return
	}
	// With its first shares, a table is seldom more than half used. One that suits its keys would be used in full,
	// so from here on it has at most half the largest size.
	memory := min(t.memory, maxTableMemory/2)
	if total := needed.total(); int64(total) < memory/2 {
		t.memory = memory
		// Each part keeps a little, in case the keys change.
		spare := total/32 + 1
		t.share(shares{needed.shortSlots + spare, needed.longSlots + spare, needed.entries + spare, needed.bytes + spare})
	}
}
