package workspace

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

const maxIncludes = 20 // config files read for one setting

// excludesFile returns the path of the user's global ignore rules.
func (r Repository) excludesFile() string {
	home, _ := os.UserHomeDir()
	xdg := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	configs := []string{filepath.Join(xdg, "config"), filepath.Join(home, ".gitconfig")}
	if global, ok := os.LookupEnv("GIT_CONFIG_GLOBAL"); ok {
		configs = []string{global}
	}
	search := excludesSearch{found: filepath.Join(xdg, "ignore")}
	for _, config := range append(configs, filepath.Join(r.Common, "config")) {
		search.read(config)
	}
	return relativeTo(r.Top, search.found)
}

// excludesSearch finds the last core.excludesFile in git's config files.
type excludesSearch struct {
	found    string
	includes int
}

func (s *excludesSearch) read(config string) {
	var section string
	for line := range strings.Lines(readQuietly(config)) {
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			section, line, _ = strings.Cut(header, "]")
		}
		key, value, _ := strings.Cut(line, "=")
		switch strings.ToLower(section + "." + strings.TrimSpace(key)) {
		case "core.excludesfile":
			s.found = configPath(value)
		case "include.path":
			if s.includes++; s.includes <= maxIncludes {
				s.read(relativeTo(filepath.Dir(config), configPath(value)))
			}
		}
	}
}

// configPath reads a value, with its quotes, escapes and comment, as a path.
func configPath(value string) string {
	var path []byte
	quoted := false
	for i := 0; i < len(value) && (quoted || value[i] != '#' && value[i] != ';'); i++ {
		switch {
		case value[i] == '"':
			quoted = !quoted
		case value[i] == '\\' && i+1 < len(value):
			i++
			fallthrough
		default:
			path = append(path, value[i])
		}
	}
	expanded, _ := expandHome(strings.TrimSpace(string(path))) // with no home there is no such file
	return expanded
}
