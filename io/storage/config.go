package storage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/beamtally/beamtally/internal/hadoop/hadoopconf"
	"github.com/beamtally/beamtally/io/storage/gcs"
	"github.com/beamtally/beamtally/io/storage/hdfs"
	"github.com/beamtally/beamtally/io/storage/local"
	"github.com/beamtally/beamtally/io/storage/s3"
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
		`fs\.s3a\.(bucket\..+\.)?(endpoint|endpoint\.region|path\.style\.access|connection\.ssl\.enabled)|` +
		`ipc\.client\.rpc-timeout\.ms|dfs\.(nameservices|ha\.namenodes\..+|namenode\.rpc-address.*|` +
		`namenode\.kerberos\.principal|data\.transfer\.protection|encrypt\.data\.transfer|replication|blocksize|` +
		`user\.home\.dir\.prefix|client\.(use\.datanode\.hostname|socket-timeout)))$`)
})

// FromEnvironment reads the Hadoop configuration that HADOOP_CONF_DIR or
// HADOOP_HOME points to, or else that in /etc/hadoop/conf, if any.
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

var openers = map[string]Opener{
	"hdfs": func(config Config, authority string) (FileSystem, error) { return hdfs.Open(config.hdfs(), authority) },
	"gs":   func(_ Config, bucket string) (FileSystem, error) { return gcs.Open(bucket) },
	"s3":   openS3,
	"s3a":  openS3,
}

func openS3(config Config, bucket string) (FileSystem, error) {
	return s3.Open(s3.SettingsOf(config.Hadoop, bucket), bucket)
}

func (c Config) hdfs() hdfs.Settings { return hdfs.Settings{Hadoop: c.Hadoop, User: c.user()} }

// Register adds a scheme. Call it from an init function, so that workers know the
// scheme too.
func Register(scheme string, open Opener) { openers[scheme] = open }

// FileSystem returns the file system that holds path. Connections are made on
// first use and shared within the process.
func (c Config) FileSystem(path Path) (FileSystem, error) {
	if path.IsLocal() {
		return local.Disk{}, nil
	}
	scheme, authority, _ := strings.Cut(path.Origin(), "://")
	open, ok := openers[scheme]
	if !ok {
		return nil, fmt.Errorf("%s: the scheme %q is not supported; use a local path, hdfs://, gs:// or s3://", path, scheme)
	}
	return open(c, authority)
}

// Local returns c with paths that have no scheme on the local disk.
func (c Config) Local() Config {
	c.Hadoop = maps.Clone(c.Hadoop)
	delete(c.Hadoop, "fs.defaultFS")
	return c
}

// Home returns the user's home folder on the remote file system that holds path.
func (c Config) Home(path Path) (home Path, err error) {
	user := c.user()
	if strings.HasPrefix(string(path), "hdfs:") {
		if user, err = c.hdfs().SignedInUser(); err != nil {
			return "", err
		}
	}
	return resolve(Path(path.Origin()+"/"), cmp.Or(c.Hadoop["dfs.user.home.dir.prefix"], "/user")).Join(user), nil
}

// TrashInterval returns how long the file system that holds path keeps what is
// moved to its trash. It is zero where there is no trash.
func (c Config) TrashInterval(ctx context.Context, path Path) (time.Duration, error) {
	files, err := c.FileSystem(path)
	if cluster, ok := files.(*hdfs.Cluster); ok && err == nil {
		return cluster.TrashInterval(ctx, path)
	}
	return 0, err
}
