package driver

import (
	"crypto/rand"
	"path"
	"path/filepath"
	"strings"
)

// A Path is a resolved, absolute location: a local path with forward slashes, or
// scheme://authority/path. It is not a URL, so nothing in it is escaped.
// storage.Config.Resolve makes one from what a user typed.
type Path string

// Stdin is the standard input of this process.
const Stdin Path = "-"

// String returns p as messages show it.
func (p Path) String() string {
	if p == Stdin {
		return "standard input"
	}
	return string(p)
}

// split cuts p into scheme://authority, empty for a local path, and the rest.
func (p Path) split() (origin, within string) {
	scheme, rest, ok := strings.Cut(string(p), "://")
	if !ok || strings.Contains(scheme, "/") {
		return "", string(p)
	}
	authority, _, _ := strings.Cut(rest, "/")
	origin = string(p[:len(scheme)+len("://")+len(authority)])
	if len(origin) == len(p) {
		return origin, "/"
	}
	return origin, string(p[len(origin):])
}

// Origin returns scheme://authority, or "" for a local path. Paths of one origin
// are on one file system.
func (p Path) Origin() string {
	origin, _ := p.split()
	return origin
}

// InOrigin returns the path without its scheme and authority.
func (p Path) InOrigin() string {
	_, within := p.split()
	return within
}

// IsLocal reports whether p is on this machine's own file system.
func (p Path) IsLocal() bool { return p.Origin() == "" }

// Join returns the path of name within the folder p.
func (p Path) Join(name string) Path {
	return Path(strings.TrimSuffix(string(p), "/") + "/" + name)
}

// Base returns the last component of p.
func (p Path) Base() string { return path.Base(p.InOrigin()) }

// Dir returns the folder that holds p. A root is its own Dir.
func (p Path) Dir() Path {
	if p.IsLocal() {
		return Path(filepath.ToSlash(filepath.Dir(string(p))))
	}
	return Path(p.Origin() + path.Dir(p.InOrigin()))
}

// IsRoot reports whether p is the top of a file system, or of a drive on Windows.
func (p Path) IsRoot() bool {
	within := p.InOrigin()
	if p.IsLocal() {
		within = within[len(filepath.VolumeName(within)):]
	}
	return within == "" || within == "/"
}

// Contains reports whether other is spelled as p or below it, once local links are
// followed. storage.Config.FindWithin also knows a place by its other names.
func (p Path) Contains(other Path) bool {
	return strings.HasPrefix(string(other.Real().Join("")), string(p.Real().Join("")))
}

// Real returns p without the local links in it.
func (p Path) Real() Path {
	if !p.IsLocal() || p == Stdin {
		return p
	}
	if target, err := filepath.EvalSymlinks(string(p)); err == nil {
		return Path(filepath.ToSlash(target))
	}
	if p.Dir() == p {
		return p
	}
	return p.Dir().Real().Join(p.Base())
}

// IsHidden reports whether jobs skip p when they list its folder.
func (p Path) IsHidden() bool {
	name := p.Base()
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}

// Unfinished returns a hidden, unique name beside p, to write under until done.
func (p Path) Unfinished() Path { return p.Dir().Join("." + rand.Text() + "._COPYING_") }
