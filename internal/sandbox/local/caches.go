package local

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"modus/internal/core/subpath"
)

// cache is a folder where a tool keeps what it has fetched or built.
type cache struct {
	tool     string
	variable string // moves it, if there is one that does
	dir      string
}

// knownCaches names each cache and not its parent, which often holds the
// tool's programs and settings as well.
func knownCaches(home string) []cache {
	setting := toolSettings()
	root, _ := os.UserCacheDir()
	gopath, _, _ := strings.Cut(cmp.Or(setting("GOPATH"), home+"/go"), string(filepath.ListSeparator))
	cargo, gradle := cmp.Or(setting("CARGO_HOME"), home+"/.cargo"), cmp.Or(setting("GRADLE_USER_HOME"), home+"/.gradle")
	caches := []cache{
		{"go", "GOCACHE", root + "/go-build"},
		{"go", "GOMODCACHE", gopath + "/pkg/mod"},
		{"go", "", gopath + "/pkg/sumdb"},
		{"golangci-lint", "GOLANGCI_LINT_CACHE", root + "/golangci-lint"},
		{"staticcheck", "STATICCHECK_CACHE", root + "/staticcheck"},
		{"pip", "PIP_CACHE_DIR", root + "/pip"},
		{"uv", "UV_CACHE_DIR", root + "/uv"},
		{"npm", "npm_config_cache", cmp.Or(setting("NPM_CONFIG_CACHE"), home+"/.npm")},
		{"yarn", "YARN_CACHE_FOLDER", root + "/yarn"},
		{"pnpm", "", root + "/pnpm"},
		{"pnpm", "", cmp.Or(setting("XDG_DATA_HOME"), home+"/.local/share") + "/pnpm/store"},
		{"bun", "BUN_INSTALL_CACHE_DIR", home + "/.bun/install/cache"},
		{"deno", "DENO_DIR", root + "/deno"},
		{"cargo", "", cargo + "/registry"},
		{"cargo", "", cargo + "/git"},
		{"ccache", "CCACHE_DIR", root + "/ccache"},
		{"zig", "ZIG_GLOBAL_CACHE_DIR", root + "/zig"},
		{"mvn", "", home + "/.m2/repository"},
		{"gradle", "", gradle + "/caches"},
		{"nvidia-smi", "CUDA_CACHE_PATH", home + "/.nv/ComputeCache"},
		{"nvidia-smi", "TRITON_CACHE_DIR", home + "/.triton/cache"},
		{"hf", "HF_HUB_CACHE", cmp.Or(setting("HF_HOME"), root+"/huggingface") + "/hub"},
		{"torchrun", "TORCH_HOME", root + "/torch"},
	}
	for i, c := range caches {
		caches[i].dir = filepath.Clean(cmp.Or(setting(c.variable), c.dir))
	}
	return caches
}

// toolSettings looks in the environment, and then at what `go env -w` has saved.
func toolSettings() func(name string) string {
	config, _ := os.UserConfigDir()
	saved, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))
	return func(name string) string {
		for line := range strings.Lines(string(saved)) {
			if value, ok := strings.CutPrefix(line, name+"="); ok {
				return cmp.Or(os.Getenv(name), strings.TrimSpace(value))
			}
		}
		return os.Getenv(name)
	}
}

// findCaches leaves out a folder that would open more than a cache, and one
// whose name lies where a command could have made it a symlink.
func (p *places) findCaches() []cache {
	config, _ := os.UserConfigDir()
	precious := slices.Concat(p.keys, p.Hidden, p.Protected, filepath.SplitList(os.Getenv("PATH")), []string{
		p.Workspace, p.home, config, p.home + "/.local/bin", p.home + "/.cargo/bin", os.TempDir(), "/tmp", "/etc", "/usr", "/var", "/dev", "/run",
	})
	for i, path := range precious {
		precious[i] = resolve(path)
	}
	known := knownCaches(p.home)
	var found []cache
	for _, c := range known {
		nested := slices.ContainsFunc(known, func(other cache) bool {
			return other.dir != c.dir && subpath.Within(other.dir, c.dir) && !subpath.Within(other.dir, p.home)
		})
		if !filepath.IsAbs(c.dir) || nested || subpath.Within(p.Workspace, c.dir) && resolve(c.dir) != c.dir {
			continue
		}
		c.dir = resolve(c.dir)
		if !slices.ContainsFunc(precious, func(path string) bool { return subpath.Within(c.dir, path) }) && !withinAny(c.dir, slices.Concat(p.keys, p.Hidden)) {
			found = append(found, c)
		}
	}
	return found
}

func (p *places) makeCaches() (dirs []string) {
	for _, c := range p.caches {
		if subpath.Within(p.Workspace, c.dir) {
			continue
		}
		if !exists(c.dir) {
			if _, err := exec.LookPath(c.tool); err != nil || os.MkdirAll(c.dir, 0o755) != nil {
				continue
			}
		}
		dirs = append(dirs, c.dir)
	}
	return dirs
}
