package field

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"
)

func value(t *testing.T, number int, delimiter, line string) string {
	selector, err := New(number, delimiter)
	if err != nil {
		t.Fatal(err)
	}
	start, end, ok := selector.Find([]byte(line))
	if !ok {
		return "(none)"
	}
	return string(selector.Value([]byte(line[start:end]), new([]byte)))
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		number                int
		delimiter, line, want string
	}{
		{2, ",", "a,,c", ""}, {3, ",", "a,b,", ""}, {3, ",", "a,b", "(none)"}, {1, ",", "", "(none)"},
		{2, ",", `"a,""b""",c`, "c"}, {1, ",", `"a,""b""",c`, `a,"b"`}, {3, ",", `a, "b, c",d`, "d"},
		{2, ",", `5" disk,b`, "b"}, {2, ",", `"open,b`, "b"}, {2, "、", "一、二", "二"}, {2, " ", `a  "b"`, ""},
	} {
		if got := value(t, c.number, c.delimiter, c.line); got != c.want {
			t.Errorf("field %d of %q by %q: got %q, want %q", c.number, c.line, c.delimiter, got, c.want)
		}
	}
}

func FuzzFieldsOfCSV(f *testing.F) {
	f.Add(`a,"b`, ` ""`)
	f.Add("", `"`)
	f.Fuzz(func(t *testing.T, first, second string) {
		value(t, 2, ",", first) // it must not panic
		if strings.ContainsAny(first+second, "\r\n") {
			return
		}
		var line bytes.Buffer
		if err := csv.NewWriter(&line).WriteAll([][]string{{first, second}}); err != nil {
			t.Fatal(err)
		}
		for i, want := range []string{first, second, "(none)"} {
			if got := value(t, i+1, ",", strings.TrimSuffix(line.String(), "\n")); got != want {
				t.Errorf("field %d of %q: got %q, want %q", i+1, &line, got, want)
			}
		}
	})
}
