package config

import (
	_ "embed"
	"os"
)

//go:embed modes.yaml
var builtinModes []byte

const builtinFile = "(built in)"

// Options say which files to read, and what their names may refer to.
type Options struct {
	Workspace string              // "" reads no project's file
	File      string              // --config; it must exist, and is trusted
	Getenv    func(string) string // nil is os.Getenv
	Parts     Parts
}

// Parts names what the binary has, and a config may therefore name.
type Parts struct {
	Rails, Tools, Wires []string
	Chats               map[string]ChatKeys
}

// Load reads every layer. A failure is an *Error.
func Load(options Options) (*Config, error) { return load(options, readFile) }

// load is Load, with the user's own files as read gives them.
func load(options Options, read fileReader) (*Config, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	paths, err := FindPaths(options.Getenv)
	if err != nil {
		return nil, err
	}
	s := stack{paths: paths, workspace: options.Workspace, getenv: options.Getenv, parts: options.Parts}
	if err := s.pushBase(read); err != nil {
		return nil, err
	}
	var untrusted restriction
	if s.workspace != "" {
		if untrusted, err = s.pushProject(options.File); err != nil {
			return nil, err
		}
	}
	if options.File != "" {
		if err := s.pushNamed(options.File); err != nil {
			return nil, err
		}
	}
	b, err := s.build()
	if err != nil {
		return nil, err
	}
	b.Trusted, b.Warnings = s.trusted, append(b.Warnings, s.warnings...)
	untrusted.report(b)
	if err := b.readCredentials(read); err != nil {
		return nil, err
	}
	if err := b.chooseModel(); err != nil {
		return nil, err
	}
	return b.Config, nil
}

// stack is the parsed layers, lowest first, and what they are read against.
type stack struct {
	paths     Paths
	workspace string
	getenv    func(string) string
	parts     Parts
	layers    []*node
	trusted   bool
	warnings  []string
}

func (s *stack) push(file string, content []byte) error {
	root, err := parse(file, content)
	if err == nil {
		s.layers = append(s.layers, root)
	}
	return err
}

// pushBase adds the layers below the project's.
func (s *stack) pushBase(read fileReader) error {
	if err := s.push(builtinFile, builtinModes); err != nil {
		return err
	}
	content, found, err := read(s.paths.UserFile())
	if !found {
		return err
	}
	return s.push(s.paths.UserFile(), content)
}

// pushProject adds the project's files, as far as they are trusted.
func (s *stack) pushProject(named string) (restriction, error) {
	p := readProject(s.workspace)
	s.trusted = p.trusted(s.paths, s.workspace)
	if err := s.pushServers(p.servers); err != nil {
		return restriction{}, err
	}
	switch file := p.settings; {
	case sameFile(file.path, s.paths.UserFile()), sameFile(file.path, named): // it is a layer in that role
		return restriction{}, nil
	case !file.found:
		return restriction{}, file.err
	case s.trusted:
		return restriction{}, s.push(file.path, file.content)
	default:
		return s.pushRestricted(file.path, file.content)
	}
}

// pushServers adds .mcp.json. It may be there for another harness, so until it
// is trusted nothing in it stops Modus.
func (s *stack) pushServers(file projectFile) error {
	switch {
	case file.err != nil:
		s.warnings = append(s.warnings, file.err.Error())
	case file.found && !s.trusted:
		s.warnings = append(s.warnings, file.path+": its MCP servers are ignored until you read this file and run `modus trust`")
	case file.found:
		layer, err := parseServers(file.path, file.content)
		s.layers = append(s.layers, layer)
		return err
	}
	return nil
}

func (s *stack) pushNamed(file string) error {
	content, found, err := readFile(file)
	if err != nil {
		return err
	}
	if !found {
		return place{file: file}.errorf("there is no such file; check the path given to --config")
	}
	return s.push(file, content)
}

// build applies the layers to the defaults.
func (s *stack) build() (*builder, error) {
	b := newBuilder(s)
	for _, layer := range s.layers {
		if err := b.apply(layer); err != nil {
			return nil, err
		}
	}
	return b, nil
}
