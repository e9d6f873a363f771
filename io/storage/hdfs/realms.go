package hdfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

// loadRealms reads krb5.conf as MIT Kerberos does. The library follows no includes, reads a section that
// comes twice as its last, and refuses a value that newer systems set.
func loadRealms(file string) (*config.Config, error) {
	sections := map[string][]string{}
	if err := readSections(file, sections, 0); err != nil {
		return nil, err
	}
	var text strings.Builder
	for _, name := range []string{"[libdefaults]", "[realms]", "[domain_realm]"} {
		text.WriteString(name + "\n" + strings.Join(sections[name], "\n") + "\n")
	}
	fallback := regexp.MustCompile(`(?m)^(dns_canonicalize_hostname\s*=\s*)fallback$`)
	realms, err := config.NewFromString(fallback.ReplaceAllString(text.String(), "${1}false"))
	if _, harmless := errors.AsType[config.UnsupportedDirective](err); harmless {
		return realms, nil
	}
	return realms, err
}

func readSections(file string, sections map[string][]string, depth int) error {
	const deepest = 10
	text, err := os.ReadFile(file)
	if depth > deepest {
		err = fmt.Errorf("%s includes itself", file)
	}
	section := ""
	for line := range strings.Lines(string(text)) {
		var included []string
		line = strings.TrimSpace(line)
		switch word, path, _ := strings.Cut(line, " "); {
		case word == "include":
			included = []string{strings.TrimSpace(path)}
		case word == "includedir":
			included = filesIncludedFrom(strings.TrimSpace(path))
		case strings.HasPrefix(line, "["):
			section = line
		default:
			sections[section] = append(sections[section], line)
		}
		for i := 0; err == nil && i < len(included); i++ {
			err = readSections(included[i], sections, depth+1)
		}
	}
	return err
}

func filesIncludedFrom(dir string) (files []string) {
	entries, _ := os.ReadDir(dir) // a missing one holds nothing
	for _, entry := range entries {
		if regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`).MatchString(entry.Name()) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}
