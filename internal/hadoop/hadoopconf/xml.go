package hadoopconf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	// maxFiles bounds one file with all that it includes, and so ends a loop.
	maxFiles     = 100
	maxFileBytes = 8 << 20
)

// element is any of configuration, property, include and fallback.
type element struct {
	XMLName   xml.Name
	Name      string    `xml:"name"`
	Value     string    `xml:"value"`
	Final     string    `xml:"final"`
	NameAttr  string    `xml:"name,attr"`
	ValueAttr string    `xml:"value,attr"`
	FinalAttr string    `xml:"final,attr"`
	Href      string    `xml:"href,attr"`
	Children  []element `xml:",any"`
}

// Load adds the properties of an XML file. They replace earlier ones that are not
// final.
func (c *Conf) Load(file string) error {
	if err := (&loader{conf: c}).load(file); err != nil {
		return fmt.Errorf("configuration file %s: %w", file, err)
	}
	return nil
}

type loader struct {
	conf  *Conf
	files int
}

func (l *loader) load(file string) error {
	if l.files++; l.files > maxFiles {
		return fmt.Errorf("its includes form a loop, or pass the limit of %d files", maxFiles)
	}
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return err
	}
	if len(content) > maxFileBytes {
		return fmt.Errorf("%s is above the limit of %d MiB", file, maxFileBytes>>20)
	}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = charset.NewReaderLabel
	var root element
	if err := decoder.Decode(&root); err != nil {
		return fmt.Errorf("%s is not XML: %w", filepath.Base(file), err)
	}
	return l.apply(root, filepath.Dir(file))
}

func (l *loader) apply(e element, dir string) error {
	switch e.XMLName.Local {
	case "property":
		name, value := strings.TrimSpace(cmp.Or(e.Name, e.NameAttr)), cmp.Or(e.Value, e.ValueAttr)
		if value != "" && !l.conf.properties[name].final {
			l.conf.assign(name, value, strings.TrimSpace(cmp.Or(e.Final, e.FinalAttr)) == "true")
		}
		return nil
	case "include":
		file := strings.TrimPrefix(e.Href, "file:")
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		// An include's only child is the fallback for a missing file.
		if err := l.load(file); len(e.Children) == 0 || !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, child := range e.Children {
		if err := l.apply(child, dir); err != nil {
			return err
		}
	}
	return nil
}
