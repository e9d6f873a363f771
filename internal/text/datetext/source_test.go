package datetext

import "testing"

func TestOwnDateComesAfterALinesSource(t *testing.T) {
	const request = `1.2.3.4 - - [09/Mar/2024:10:00:00 +0000] "GET /"`
	for line, want := range map[string]string{
		"access-2020-01-02.log:" + request:                            "2024-03-09 10:00 +0",
		"access.log.2020-01-02:17:" + request:                         "2024-03-09 10:00 +0",
		"logs/2020/01/02/app.log:INFO 2024-03-09 10:00:00 up":         "2024-03-09 10:00",
		"app.log.2020-01-02:2024-03-09T10:00:00 up":                   "2024-03-09 10:00",
		"app-2020-01-02.log:20240309 100000 up":                       "2024-03-09 10:00",
		"syslog-2020-01-02:Mar  9 10:00:00 box up":                    "03-09 10:00",
		"app-2020-01-02.log:it is due by the end of 2024-03-09 10:00": "2020-01-02",
		"app-2020-01-02.log:[2024-03-09] up":                          "2020-01-02",
		"backup-2020-01-02: 2024-03-09 10:00:00":                      "2020-01-02",
		"Editor 2023.3.4 started at 2024-03-09 10:00":                 "2024-03-09 10:00",
		"7,2020-01-02,due:2024-03-09 10:00:00":                        "2020-01-02",
		"t2020-01-02T03:04x:2024-03-09 10:00:00":                      "2020-01-02 03:04",
		`api-1  | {"level":30,"time":1709978400000,"x":"2020-01-02"}`: "2024-03-09 10:00 +0",
		`api-1  | {"x": "2020-01-02", "ts": "2024-03-09T10:00:00"}`:   "2024-03-09 10:00",
		`api-1  | {"x":"2020-01-02","y":{"ts":1709978400}}`:           "2020-01-02",
		"[pod/api/web] I0309 10:00:00.000000 expires 2020-01-02":      "03-09 10:00",
		"[main] I0309 10:00:00.000000 expires 2020-01-02":             "2020-01-02",
	} {
		if got := describe((&Finder{Clock: true}).Find([]byte(line), len(line))); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
