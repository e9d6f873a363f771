package hadoopconf

import "strings"

// Options are Hadoop's generic command-line options.
type Options struct {
	files       []string
	assignments [][2]string
}

// Define takes the value of -D. Hadoop ignores one that has no =.
func (o *Options) Define(assignment string) error {
	if name, value, ok := strings.Cut(assignment, "="); ok {
		o.assignments = append(o.assignments, [2]string{strings.TrimSpace(name), value})
	}
	return nil
}

// AddFile takes the value of -conf.
func (o *Options) AddFile(file string) error {
	o.files = append(o.files, file)
	return nil
}

// SetFileSystem takes the value of -fs.
func (o *Options) SetFileSystem(uri string) error { return o.Define("fs.defaultFS=" + uri) }

// Load returns the environment's configuration with the options applied.
func (o *Options) Load() (*Conf, error) {
	conf, err := FromEnvironment()
	if err != nil {
		return nil, err
	}
	for _, file := range o.files {
		if err := conf.Load(file); err != nil {
			return nil, err
		}
	}
	for _, assignment := range o.assignments {
		conf.Set(assignment[0], assignment[1])
	}
	return conf, nil
}
