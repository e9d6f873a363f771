package hdfs

import (
	"slices"
	"testing"
)

func TestShortHostNamesAreCompleted(t *testing.T) {
	known := map[string]string{"nn1": "NN1.example.com.", "alias.example.com": "other.example.com."}
	got := withFullNames([]string{"nn1:8020", "nn2:8020", "alias.example.com:1", "[::1]:2"}, func(host string) (string, error) { return known[host], nil })
	if want := []string{"nn1.example.com:8020", "nn2:8020", "alias.example.com:1", "[::1]:2"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
