package hdfs

import (
	"cmp"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"time"
)

// Settings says how to reach clusters.
type Settings struct {
	// Hadoop holds client properties, such as dfs.nameservices.
	Hadoop map[string]string
	// User is who acts where there is no Kerberos.
	User string
}

// SignedInUser returns the user whom the cluster sees.
func (c Settings) SignedInUser() (string, error) {
	if !c.usesKerberos() {
		return c.User, nil
	}
	client, err := kerberosClient()
	if err != nil {
		return "", err
	}
	user, _, _ := strings.Cut(client.Credentials.UserName(), "/")
	return user, nil
}

// nameservice returns the NameNodes of name, or nothing if it is a plain host.
func (c Settings) nameservice(name string) (addresses []string) {
	for id := range strings.SplitSeq(c.Hadoop["dfs.ha.namenodes."+name], ",") {
		key := strings.TrimSuffix("dfs.namenode.rpc-address."+name+"."+strings.TrimSpace(id), ".")
		if address := c.Hadoop[key]; address != "" {
			addresses = append(addresses, withPort(address))
		}
	}
	return addresses
}

func (c Settings) nameNodes(authority string) []string {
	if addresses := c.nameservice(authority); addresses != nil {
		return addresses
	}
	return []string{withPort(authority)}
}

// WithDefaultPort returns authority with the port that it implies.
func (c Settings) WithDefaultPort(authority string) string {
	// Hadoop ignores a port after a nameservice.
	if name, _, _ := strings.Cut(authority, ":"); c.nameservice(name) != nil {
		return name
	}
	return withPort(authority)
}

func withPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return address + ":" + defaultNameNodePort
	}
	return address
}

func (c Settings) timeout(property string) time.Duration {
	if ms, err := strconv.Atoi(c.Hadoop[property]); err == nil && ms > 0 {
		return time.Duration(ms) * time.Millisecond
	}
	return defaultTimeout
}

// umask reads an octal mask, or a list of what is allowed such as u=rwx,g=rx,o=.
func (c Settings) umask() (fs.FileMode, error) {
	const property = "fs.permissions.umask-mode"
	value := cmp.Or(c.Hadoop[property], "022")
	if mask, err := strconv.ParseUint(value, 8, 9); err == nil {
		return fs.FileMode(mask), nil
	}
	var allowed fs.FileMode
	for clause := range strings.SplitSeq(value, ",") {
		clause = strings.TrimSpace(clause)
		at := strings.IndexAny(clause, "=+-")
		if at < 0 || strings.Trim(clause[:at], "ugoa") != "" || strings.Trim(clause[at+1:], "rwx") != "" {
			return 0, fmt.Errorf("%s cannot be %q: write it like 027 or u=rwx,g=rx,o=", property, value)
		}
		whom := bitsOf(cmp.Or(clause[:at], "a"), map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777})
		what := bitsOf(clause[at+1:], map[rune]fs.FileMode{'r': 0o444, 'w': 0o222, 'x': 0o111})
		switch clause[at] {
		case '=':
			allowed = allowed&^whom | whom&what
		case '+':
			allowed |= whom & what
		case '-':
			allowed &^= whom & what
		}
	}
	return fs.ModePerm &^ allowed, nil
}

func bitsOf(letters string, meaning map[rune]fs.FileMode) (bits fs.FileMode) {
	for _, letter := range letters {
		bits |= meaning[letter]
	}
	return bits
}
