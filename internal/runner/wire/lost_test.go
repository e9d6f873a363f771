package wire

import (
	"strings"
	"testing"
	"time"
)

type inner struct {
	Open   int
	hidden int
}

type settings struct {
	Limit  *int
	Test   func() bool
	When   time.Time
	One    *inner
	List   []inner
	ByName map[string]inner
}

func TestPackWholeRefusesWhatGobWouldLose(t *testing.T) {
	for want, value := range map[string]settings{
		"Limit of wire.settings points to a zero value": {Limit: new(0)},
		"Test of wire.settings is a func":               {Test: func() bool { return true }},
		"hidden of wire.inner is not exported":          {One: &inner{hidden: 1}},
		"hidden of wire.inner":                          {List: []inner{{}, {hidden: 1}}},
		"field hidden":                                  {ByName: map[string]inner{"a": {hidden: 1}}},
	} {
		if _, err := PackWhole(value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	when := time.Unix(1e9, 0)
	packed, err := PackWhole(settings{Limit: new(1), When: when, One: &inner{}, List: []inner{{Open: 1}}})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := packed.Unpack(); err != nil || *got.Limit != 1 || !got.When.Equal(when) || got.One == nil || got.List[0].Open != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}
