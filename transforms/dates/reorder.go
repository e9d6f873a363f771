package dates

import "github.com/beamtally/beamtally/internal/text/datetext"

// A reorderer reads dates such as 3/9/2024 in the first pass, once those that it has seen allow only one order. Other
// dates can then only contradict that order, which fails the job. So the result does not depend on who sees what.
type reorderer struct {
	orders orders
	// days is made on first use. Its entries hold while their era is the present one.
	days *[1 << reorderBits]reorderedDay
	era  uint64
}

const reorderBits = 12

type reorderedDay struct {
	// read is the same as written while the order is open.
	written, read datetext.Stamp
	era           uint64
}

// forget is for the end of some input, since the next may be of another window.
func (r *reorderer) forget() {
	if r.days != nil {
		r.orders, r.era = orders{}, r.era+1
	}
}

// reorder reads those of the listed stamps whose order is known, and adds the evidence for all.
func (c *counter) reorder() {
	var flags datetext.Stamp
	for _, stamp := range c.stamps {
		flags |= stamp
	}
	if !flags.NeedsOrder() || c.final {
		return
	}
	r := &c.reorderer
	if r.days == nil {
		r.days = new([1 << reorderBits]reorderedDay)
	}
	// What a stamp shows holds for the earlier ones too.
	for again := true; again; {
		era := r.era
		for i, stamp := range c.stamps {
			written := stamp.Truncate(datetext.Days)
			day := &r.days[uint64(written)*oddGoldenRatio>>(64-reorderBits)]
			if day.written != written || day.era != r.era {
				read := c.readDay(written)
				*day = reorderedDay{written, read, r.era}
			}
			c.stamps[i] = stamp ^ written | day.read
		}
		again = r.era != era
	}
}

func (c *counter) readDay(written datetext.Stamp) datetext.Stamp {
	if !written.NeedsOrder() || c.lacksTime(written) {
		return written
	}
	c.addEvidence(tagOrder, written)
	if c.reorderer.orders.see(written) {
		c.reorderer.era++
	}
	if order, ok := c.reorderer.orders.only(written.Spelling()); ok {
		return written.Read(order)
	}
	return written
}
