package datetext

import (
	"strings"
	"testing"
)

func TestDeepDatesCountButInALog(t *testing.T) {
	const stamp = "2024-03-09 10:00:00"
	for _, c := range []struct {
		usual, last string
		counts      bool
	}{
		{"1,Ann Lee,@,x", "3,Jean de la Cruz,@,y", true},
		{"US|@", "United Arab Emirates|@", true},
		{"7\t@", "\t@", true},
		{"Error,@", "Timed out on the way,@", true},
		{`,"@"`, `"Ana de la Cruz","@"`, true},
		{"Ann;@", "Di Lu;2024-03-09", true},
		{"app-2024-03-09.log:@ up", "app-2024-03-09.log-  at a.B", true},
		{"ann @", "jean de la cruz @", true},
		{"web_1  | @ up", "web_1  | Caused by: day 2024-03-09 exists", false},
		{"@ up", "#Mar 9 10:00:00 banner", false},
		{"@ up", "Caused by: no answer since @", false},
		{"[main] @ up", "Caused by: no answer since @", false},
		{"web1 \x1b[31mINFO\x1b[0m @ up", "Caused by: no answer since @", false},
		{"I0309 10:00:00 @", "Caused by: no answer since @", false},
		{"level=info ts=@", "Caused by: no answer since @", false},
		{"@ up", "[pid: 7|app: 0|req: 1/1] 10.0.0.1 () {34 vars in 600 bytes} [Sat Mar  9 10:00:00 2024] GET /", true},
		{"@ up", "[pid: 7] from the far side [@] GET /", true},
		{"@ up", "[pid: 7] from the far side [2024-03-09] GET /", false},
		{"@ up", "[pid: 7] from the far side [since @] GET /", false},
		{"@ up", "[Order(id=7, times=[@])]", false},
		{"@ up", "Caused by: cannot parse the field [@]", false},
		{"@ up", "[1] => in the array of times [@]", false},
		{"it was done by them at @", "so it was on 2024-03-09", true},
	} {
		head := strings.ReplaceAll(strings.Repeat(c.usual+"\n", 3), "@", stamp)
		last := []byte(strings.ReplaceAll(c.last, "@", stamp))
		// The last line may lie beyond the head.
		for _, head := range []string{head, head + string(last)} {
			finder := Finder{Genre: GenreOf([]byte(head))}
			finder.Find(last, len(last)) // what that remembers must not matter
			if got := finder.Find(last, len(last)); (got != 0) != c.counts {
				t.Errorf("%q after %q gave %q", c.last, c.usual, describe(got))
			}
		}
	}
}
