package engine

// Fresh pages cost more than a few more runs do, so a table starts with less than it may have. It grows if its keys
// repeat often, or once it has made many runs. A still larger one would lose in cache misses what it saves in merging.
const (
	firstTableMemory = 128 << 20
	maxTableMemory   = 256 << 20
)

// shares is how a table's memory is divided, in any unit.
type shares struct{ shortSlots, longSlots, entries, bytes int }

// firstShares suits both extremes: all keys short, or all long.
var firstShares = shares{shortSlots: 5, longSlots: 1, entries: 5, bytes: 5}

func (s shares) total() int { return s.shortSlots + s.longSlots + s.entries + s.bytes }

// share sets the limits of a table, and lets go of the parts that exceed them, which must be empty.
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

// overflow makes room in a table of which one part is full. If much memory is unused, it is divided anew, in the
// proportions that these keys have needed. The table is emptied, unless that makes room and its keys repeat often.
func (t *Table) overflow() {
	const often, manyRuns = 2, 8
	repeats := t.taken > often*(t.short.used+len(t.store.entries))
	if t.overflows++; repeats || t.overflows%manyRuns == 0 {
		t.memory = min(2*t.memory, t.mostMemory)
	}
	needed := shares{
		shortSlots: shortSlotsFor(t.short.used) * shortSlotSize,
		longSlots:  longSlotsFor(t.long.used) * longSlotSize,
		entries:    (t.short.used + len(t.store.entries)) * 2 * entrySize,
		bytes:      t.short.used*shortRecordSize + len(t.store.bytes),
	}
	// A part that gets less than it has is released, keys and all. That cannot happen here: each asks for at
	// least 3/4 of what it has, and all together for under 2/3 of the memory, so each gets 3/2 of its request.
	kept := shares{
		shortSlots: max(needed.shortSlots, cap(t.short.slots)*shortSlotSize*3/4),
		longSlots:  max(needed.longSlots, cap(t.long.slots)*longSlotSize*3/4),
		entries:    max(needed.entries, max(cap(t.store.entries), cap(t.store.spare))*2*entrySize*3/4),
		bytes:      max(needed.bytes, cap(t.store.bytes)*3/4),
	}.withSpare()
	if repeats && int64(kept.total()) < t.memory*2/3 {
		t.share(kept)
		return
	}
	t.emptySlots()
	t.emptyStore()
	if int64(needed.total()) < t.memory/2 {
		t.share(needed.withSpare())
	}
}

// withSpare gives each part a little more, in case the keys change.
func (s shares) withSpare() shares {
	spare := s.total()/32 + 1
	return shares{s.shortSlots + spare, s.longSlots + spare, s.entries + spare, s.bytes + spare}
}
