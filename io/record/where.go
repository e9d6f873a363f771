package record

import (
	"regexp"
	"strings"

	"github.com/beamtally/beamtally/fault"
)

// A Condition is what a record must meet to be read.
type Condition struct {
	// Field is empty for the whole record.
	Field   string
	value   string
	pattern *regexp.Regexp
	negated bool
}

// ParseCondition reads FIELD=VALUE, FIELD!=VALUE, FIELD~REGEXP, FIELD!~REGEXP, ~REGEXP or
// !~REGEXP. A field that is missing counts as empty.
func ParseCondition(text string) (c Condition, err error) {
	at := strings.IndexAny(text, "=~")
	if at >= 0 {
		c.Field, c.negated = strings.CutSuffix(text[:at], "!")
		c.value = text[at+1:]
	}
	switch {
	case at < 0, c.Field == "" && text[at] == '=':
		return c, fault.Params("textfile.Params.Where %q must be like FIELD=VALUE, FIELD!=VALUE, FIELD~REGEXP, FIELD!~REGEXP or ~REGEXP", text)
	case text[at] == '~':
		if c.pattern, err = regexp.Compile(c.value); err != nil {
			return c, fault.Params("textfile.Params.Where %q: %w", text, err)
		}
	}
	return c, nil
}

func (c *Condition) holds(value []byte) bool {
	if c.pattern != nil {
		return c.pattern.Match(value) != c.negated
	}
	return (string(value) == c.value) != c.negated
}
