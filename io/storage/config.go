package storage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/beamtally/beamtally/internal/hadoop/hadoopconf"
)

// Config says what paths mean and how to reach their servers. It holds no
// credential, so it can travel to workers, who use their own. The zero value takes
// paths without a scheme as local.
type Config struct {
	// Hadoop holds client properties such as fs.defaultFS and dfs.nameservices.
	Hadoop map[string]string
	// User is the HDFS user without Kerberos. The default is HADOOP_USER_NAME, or
	// else the login name.
	User string
}

// clientProperty matches all that is used of Hadoop's configuration. The rest,
// which may hold passwords, stays out of a Config.
var clientProperty = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(fs\.trash\.interval|fs\.permissions\.umask-mode|hadoop\.security\.authentication|` +
		`ipc\.client\.rpc-timeout\.ms|dfs\.(nameservices|ha\.namenodes\..+|namenode\.rpc-address.*|` +
		`namenode\.kerberos\.principal|data\.transfer\.protection|encrypt\.data\.transfer|replication|blocksize|` +
		`user\.home\.dir\.prefix|client\.(use\.datanode\.hostname|socket-timeout)))$`)
})

// FromEnvironment reads the Hadoop configuration that HADOOP_CONF_DIR or
// HADOOP_HOME points to, if any.
func FromEnvironment() (Config, error) {
	conf, err := hadoopconf.FromEnvironment()
	if err != nil {
		return Config{}, err
	}
	return FromProperties(conf)
}

// Properties is a source of Hadoop's properties.
type Properties interface {
	// Names lists the properties that are set.
	Names() []string
	// Get returns the value of a setting that goes by the given names, or "".
	Get(names ...string) (string, error)
}

// FromProperties picks what concerns storage out of a Hadoop configuration.
func FromProperties(conf Properties) (Config, error) {
	defaultFS, err := conf.Get("fs.defaultFS", "fs.default.name")
	if err != nil {
		return Config{}, err
	}
	config := Config{Hadoop: map[string]string{"fs.defaultFS": strings.TrimSpace(defaultFS)}}
	for _, name := range conf.Names() {
		if !clientProperty().MatchString(name) {
			continue
		}
		value, err := conf.Get(name)
		if err != nil {
			return Config{}, err
		}
		config.Hadoop[name] = strings.TrimSpace(value)
	}
	config.User = config.user()
	return config, nil
}

func (c Config) user() string {
	if name := cmp.Or(c.User, os.Getenv("HADOOP_USER_NAME")); name != "" {
		return name
	}
	return hadoopconf.SystemUser()
}

// An Opener connects to the file system of one authority.
type Opener func(config Config, authority string) (FileSystem, error)

var openers = map[string]Opener{"hdfs": openHDFS, "gs": openGCS}

// Register adds a scheme. Call it from an init function, so that workers know the
// scheme too.
func Register(scheme string, open Opener) { openers[scheme] = open }

// FileSystem returns the file system that holds path. Connections are made on
// first use and shared within the process.
func (c Config) FileSystem(path Path) (FileSystem, error) {
	if path.IsLocal() {
		return local{}, nil
	}
	scheme, authority, _ := strings.Cut(path.Origin(), "://")
	open, ok := openers[scheme]
	if !ok {
		return nil, fmt.Errorf("%s: the scheme %q is not supported; use a local path, hdfs:// or gs://", path, scheme)
	}
	return open(c, authority)
}

// Resolve makes name absolute as Hadoop does. Without a scheme it is on
// fs.defaultFS, and a relative name starts at the working folder, which on HDFS is
// the user's home.
func (c Config) Resolve(name string) (Path, error) {
	base, rest, err := c.anchor(name)
	if err != nil {
		return "", err
	}
	return base.resolve(rest), nil
}

// Local returns c with paths that have no scheme on the local disk.
func (c Config) Local() Config {
	c.Hadoop = maps.Clone(c.Hadoop)
	delete(c.Hadoop, "fs.defaultFS")
	return c
}

func (p Path) resolve(relative string) Path {
	// On a local disk, .. after a link leads to the parent of the link's target.
	if before, after, up := strings.Cut("/"+relative+"/", "/../"); up && p.IsLocal() {
		return p.resolve(before).real().Dir().resolve(after)
	}
	return Path(p.Origin() + path.Join(p.InOrigin(), relative))
}

// anchor cuts name into the folder that it starts from and the text after that.
func (c Config) anchor(name string) (base Path, rest string, err error) {
	if name == "" {
		return "", "", errors.New("a path is empty")
	}
	scheme, authority, rest := cutScheme(filepath.ToSlash(name))
	defaultScheme, defaultAuthority := c.defaultFS()
	if scheme == "" {
		scheme = defaultScheme
	}
	if scheme == defaultScheme {
		authority = cmp.Or(authority, defaultAuthority)
	}
	if scheme == "file" {
		if authority != "" && authority != "localhost" {
			return "", "", fmt.Errorf("%s names a host; a local path starts with file:///", name)
		}
		return localAnchor(rest)
	}
	if authority == "" {
		return "", "", fmt.Errorf("%s names no server or bucket, and fs.defaultFS gives none; write %s://NAME/path or set HADOOP_CONF_DIR", name, scheme)
	}
	if scheme == "hdfs" {
		authority = c.withDefaultPort(authority)
	}
	base = Path(scheme + "://" + authority + "/")
	if _, err := c.FileSystem(base); err != nil {
		return "", "", err
	}
	if !strings.HasPrefix(rest, "/") {
		base, err = c.Home(base)
	}
	return base, rest, err
}

func localAnchor(name string) (base Path, rest string, err error) {
	if volume := filepath.VolumeName(name); volume != "" || strings.HasPrefix(name, "/") {
		return Path(volume + "/"), name[len(volume):], nil
	}
	dir, err := os.Getwd()
	// The real folder, so that .. means what it does to other programs.
	return Path(filepath.ToSlash(dir)).real(), name, err
}

// Home returns the user's home folder on the remote file system that holds path.
func (c Config) Home(path Path) (Path, error) {
	user := c.user()
	if c.usesKerberos() && strings.HasPrefix(string(path), "hdfs:") {
		client, err := kerberosClient()
		if err != nil {
			return "", err
		}
		user, _, _ = strings.Cut(client.Credentials.UserName(), "/")
	}
	return Path(path.Origin() + "/").resolve(cmp.Or(c.Hadoop["dfs.user.home.dir.prefix"], "/user")).Join(user), nil
}

func (c Config) defaultFS() (scheme, authority string) {
	value := c.Hadoop["fs.defaultFS"]
	if value == "" || value == "local" {
		return "file", ""
	}
	if scheme, authority, _ = cutScheme(value); scheme == "" {
		return "hdfs", value
	}
	return scheme, authority
}

// cutScheme takes name apart if it starts with scheme:/ or scheme://authority.
// One letter before a colon is a Windows drive.
func cutScheme(name string) (scheme, authority, rest string) {
	scheme, rest, ok := strings.Cut(name, ":/")
	scheme = strings.ToLower(scheme)
	if !ok || len(scheme) < 2 || strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz0123456789+") != "" {
		return "", "", name
	}
	if after, ok := strings.CutPrefix(rest, "/"); ok {
		authority, rest, _ = strings.Cut(after, "/")
	}
	return scheme, authority, "/" + rest
}
