package dates

import (
	"cmp"
	"slices"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
)

// sayWhich is the advice for a date that may be read with its day first, or in another order.
func sayWhich(date datetext.Stamp, other datetext.Order) string {
	return "\nSay which with dates.Params.Format, such as dates.Params.Format=" + date.Pattern(datetext.DayFirst) + " or dates.Params.Format=" + date.Pattern(other)
}

// orders is what the data shows of how to read each spelling.
type orders struct {
	// ruledOut holds a date that does not exist in an order.
	ruledOut [datetext.Spellings][datetext.Orders]datetext.Stamp
}

// see reports whether a stamp has ruled out one more order.
func (o *orders) see(stamp datetext.Stamp) (isNews bool) {
	for order := range datetext.Orders {
		if against := &o.ruledOut[stamp.Spelling()][order]; *against == 0 && stamp.Read(order) == 0 {
			*against, isNews = stamp, true
		}
	}
	return isNews
}

// only returns the order of a spelling, if just one is left.
func (o *orders) only(spelling int) (only datetext.Order, ok bool) {
	left := 0
	for order := range datetext.Orders {
		if o.ruledOut[spelling][order] == 0 {
			only, left = order, left+1
		}
	}
	return only, left == 1
}

// contradiction returns an error if no order is left for a spelling.
func (o *orders) contradiction(spelling int) error {
	against := o.ruledOut[spelling]
	if slices.Contains(against[:], 0) {
		return nil
	}
	return fault.Input("the dates contradict each other: the month does not come first in %s, nor the day in %s%s",
		against[datetext.MonthFirst].Written(), against[datetext.DayFirst].Written(), sayWhich(against[datetext.DayFirst], datetext.MonthFirst))
}

// read returns a stamp in the only way that all dates of its spelling allow. They must not contradict each other.
func (o *orders) read(stamp datetext.Stamp) (only datetext.Stamp, _ error) {
	if !stamp.NeedsOrder() {
		return stamp, nil
	}
	against := o.ruledOut[stamp.Spelling()]
	for order := range datetext.Orders {
		switch read := stamp.Read(order); {
		case against[order] != 0:
		case only != 0 && read != only && order == datetext.YearFirst:
			return 0, fault.Input("no date shows whether the year comes first or last, as in %s%s", stamp.Written(), sayWhich(stamp, order))
		case only != 0 && read != only:
			return 0, fault.Input("no date shows whether the day or the month comes first, as in %s%s", stamp.Written(), sayWhich(stamp, order))
		default:
			only = read
		}
	}
	return only, nil
}

// calendar is what the data shows of where a log without years begins.
type calendar struct {
	// Both are sorted: all days, and those with which a file begins.
	days, beginnings []datetext.Stamp
}

// beginning returns the first day of the log. Earlier ones in the calendar are in the next year.
//
// It is the day with which a file begins. Files may come in any order, so it is the earliest in the
// calendar, unless the days run on across New Year. It is then the one after the longest gap.
func (c *calendar) beginning() (day datetext.Stamp) {
	const acrossNewYear = 62
	if len(c.days) == 0 {
		return 0
	}
	gapBefore := func(day datetext.Stamp) int64 {
		at, _ := slices.BinarySearch(c.days, day)
		return cmp.Or(daysAhead(c.days[(at+len(c.days)-1)%len(c.days)], day), daysOfAYear)
	}
	if len(c.beginnings) == 0 { // strings have no order, so only a long gap can tell
		at := slices.IndexFunc(c.days, func(day datetext.Stamp) bool { return gapBefore(day) > daysOfAYear/2 })
		if at < 0 || gapBefore(c.days[0]) > acrossNewYear {
			return 0
		}
		return c.days[at]
	}
	day = c.beginnings[0]
	if gapBefore(c.days[0]) <= acrossNewYear || c.days[0] < day {
		day = slices.MaxFunc(c.beginnings, func(a, b datetext.Stamp) int { return cmp.Compare(gapBefore(a), gapBefore(b)) })
	}
	// Lines that are a little out of order are not a year late.
	for _, earlier := range c.days {
		if behind := Day.Between(earlier, day); 0 < behind && behind <= outOfOrder && gapBefore(earlier) > outOfOrder {
			return earlier
		}
	}
	return day
}
