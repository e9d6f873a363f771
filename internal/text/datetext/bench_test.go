package datetext

import (
	"slices"
	"testing"
)

func BenchmarkFind(b *testing.B) {
	for name, text := range map[string]string{
		"iso": "2024-03-09T10:00:00Z started", "access": `192.0.2.1 - - [09/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 5`,
		"syslog": "Mar  9 10:00:00 web1 sshd[70]: Accepted publickey", "none": "a line of prose that has no number in it at all",
	} {
		b.Run(name, func(b *testing.B) {
			var finder Finder
			line := slices.Grow([]byte(text), 64)
			for b.Loop() {
				finder.Find(line, len(line))
			}
		})
	}
}
