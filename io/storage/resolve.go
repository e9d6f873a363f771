package storage

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Resolve makes name absolute as Hadoop does. Without a scheme it is on
// fs.defaultFS, and a relative name starts at the working folder, which on HDFS is
// the user's home.
func (c Config) Resolve(name string) (Path, error) {
	base, rest, err := c.anchor(name)
	if err != nil {
		return "", err
	}
	return resolve(base, rest), nil
}

func resolve(p Path, relative string) Path {
	// On a local disk, .. after a link leads to the parent of the link's target.
	if before, after, up := strings.Cut("/"+relative+"/", "/../"); up && p.IsLocal() {
		return resolve(resolve(p, before).Real().Dir(), after)
	}
	top := p.Origin()
	if p.IsLocal() { // cleaning would take a slash from //server/share
		top = string(p[:len(filepath.VolumeName(string(p)))])
	}
	joined := Path(top + path.Join("/", string(p[len(top):]), relative))
	if joined.IsRoot() { // to Windows, D: alone is the working folder on that drive
		return joined.Join("")
	}
	return joined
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
		authority = c.hdfs().WithDefaultPort(authority)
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
	if drive := strings.TrimPrefix(name, "/"); len(filepath.VolumeName(drive)) == len("C:") { // as in file:///C:/x
		name = drive
	}
	if volume := filepath.VolumeName(name); volume != "" || strings.HasPrefix(name, "/") {
		return Path(name[:len(volume)] + "/"), name[len(volume):], nil
	}
	dir, err := os.Getwd()
	// The real folder, so that .. means what it does to other programs.
	return Path(filepath.ToSlash(dir)).Real(), name, err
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
