// Package hadoopconf reads Hadoop's configuration files and expands their values.
package hadoopconf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on ${} expansion. The first is Hadoop's own.
const (
	maxSubstitutions = 20
	maxValueBytes    = 1 << 20
)

// Conf is a set of properties. Its zero value is empty and ready.
type Conf struct {
	properties map[string]property
	assigned   int
}

type property struct {
	value string
	final bool
	// order settles which of a setting's old and new names was set last.
	order int
}

// FromEnvironment loads the site files from the folder that Hadoop would use. It
// returns an empty Conf where there is no Hadoop.
func FromEnvironment() (*Conf, error) {
	conf := &Conf{}
	dir, err := siteFolder()
	if err != nil {
		return conf, err
	}
	for _, name := range []string{"core-site.xml", "hdfs-site.xml", "mapred-site.xml"} {
		file := filepath.Join(dir, name)
		if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := conf.Load(file); err != nil {
			return nil, err
		}
	}
	return conf, nil
}

// systemFolder is where the packages of Hadoop have its scripts look.
var systemFolder = "/etc/hadoop/conf"

func siteFolder() (string, error) {
	if dir := os.Getenv("HADOOP_CONF_DIR"); dir != "" {
		if _, err := os.ReadDir(dir); err != nil {
			return "", fmt.Errorf("HADOOP_CONF_DIR must name a folder: %w", err)
		}
		return dir, nil
	}
	home := os.Getenv("HADOOP_HOME")
	if home == "" {
		return systemFolder, nil
	}
	if _, err := os.Stat(filepath.Join(home, "conf", "hadoop-env.sh")); err == nil {
		return filepath.Join(home, "conf"), nil
	}
	return filepath.Join(home, "etc", "hadoop"), nil
}

// Set assigns a property as -D does: it beats every file, even a final value.
func (c *Conf) Set(name, value string) { c.assign(name, value, true) }

func (c *Conf) assign(name, value string, final bool) {
	if c.properties == nil {
		c.properties = map[string]property{}
	}
	c.assigned++
	c.properties[name] = property{value, final, c.assigned}
}

// Names returns the names of all properties, sorted.
func (c *Conf) Names() []string { return slices.Sorted(maps.Keys(c.properties)) }

// Get returns the expanded value of a setting that goes by the given names, or ""
// if it is not set.
func (c *Conf) Get(names ...string) (string, error) {
	var chosen property
	for _, name := range names {
		p := c.properties[name]
		if p.final && !chosen.final || p.final == chosen.final && p.order > chosen.order {
			chosen = p
		}
	}
	value := chosen.value
	for range maxSubstitutions + 1 {
		expanded, changed := c.substitute(value)
		if !changed {
			return value, nil
		}
		if value = expanded; len(value) > maxValueBytes {
			break
		}
	}
	return "", fmt.Errorf("property %s: its ${} references form a loop, or pass the limit of %d references or 1 MiB", names[0], maxSubstitutions)
}

// substitute replaces the first innermost ${name}. As in Hadoop, an unknown name
// stays as it is and ends the expansion.
func (c *Conf) substitute(value string) (string, bool) {
	for from := 0; ; {
		length := strings.IndexByte(value[from:], '}')
		if length < 0 {
			return value, false
		}
		end := from + length
		if start := strings.LastIndex(value[from:end], "${"); start >= 0 {
			replacement, known := c.lookup(value[from+start+len("${") : end])
			return value[:from+start] + replacement + value[end+1:], known
		}
		from = end + 1
	}
}

func (c *Conf) lookup(name string) (string, bool) {
	if variable, ok := strings.CutPrefix(name, "env."); ok {
		if variable, fallback, ok := strings.Cut(variable, ":-"); ok {
			return cmp.Or(os.Getenv(variable), fallback), true
		}
		variable, fallback, hasFallback := strings.Cut(variable, "-")
		if value, ok := os.LookupEnv(variable); ok {
			return value, true
		}
		return fallback, hasFallback
	}
	if name == "user.name" {
		return SystemUser(), true
	}
	p, ok := c.properties[name]
	return p.value, ok
}

// SystemUser returns the login name of this process, or "" if it has none.
func SystemUser() string {
	current, err := user.Current()
	if err != nil {
		return ""
	}
	// Windows puts the domain first.
	return current.Username[strings.LastIndexByte(current.Username, '\\')+1:]
}
