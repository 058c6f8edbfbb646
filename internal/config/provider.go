package config

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"modus/internal/core/suggest"
)

const (
	maxTokenCount = 1_000_000_000
	maxRetries    = 100
)

// provider is a server of models: a preset, the user's own, or both merged.
// A nil setting is left to the preset.
type provider struct {
	preset
	figures                          // for all its models
	byModel       map[string]figures // by name, in lower case
	at            place              // where a file last named it
	wire          string
	baseURL       template
	apiKey        *template
	stored        credential
	described     []string // the keys of byModel, as they are written
	headers       map[string]template
	body          map[string]any
	maxRetries    *int
	reasoning     string
	withdrawTools *bool
}

func (b *builder) setProvider(n *node) error {
	if err := checkName(n, "provider"); err != nil || n.kind == null {
		return err
	}
	p := b.providers[n.name()]
	if p == nil {
		p = &provider{wire: wireChat}
		b.providers[n.name()] = p
	}
	p.at = n.place
	secret := func(set setter) setter {
		return func(n *node) error {
			b.secrets.collect(n, b.getenv)
			return set(n)
		}
	}
	keys := fields{
		"wire":             into(&p.wire, oneOf(b.stack.parts.Wires)),
		"base_url":         secret(into(&p.baseURL, readTemplate)),
		"api_key":          secret(into(&p.apiKey, optional(readTemplate))),
		"headers":          secret(func(n *node) error { return n.each(p.setHeader) }),
		"body":             func(n *node) error { return n.each(p.setBodyKey) },
		"models":           func(n *node) error { return n.each(p.setModelFigures) },
		"max_retries":      into(&p.maxRetries, optional(upTo(maxRetries))),
		"reasoning":        into(&p.reasoning, oneOf([]string{"off", "low", "medium", "high"})),
		"withdraw_tools":   into(&p.withdrawTools, optional(boolean)),
		"prompt_cache_key": into(&p.promptCacheKey, boolean),
	}
	maps.Copy(keys, p.keys())
	return keys.read(n)
}

func (p *provider) setHeader(n *node) (err error) {
	if strings.ContainsFunc(n.key, func(r rune) bool { return r != '-' && r != '.' && !isVariableRune(r) }) {
		return n.errorf("a header is written `Name: value`, with only letters, digits and - in its name")
	}
	if n.kind == null {
		return nil
	}
	if p.headers == nil {
		p.headers = map[string]template{}
	}
	p.headers[http.CanonicalHeaderKey(n.key)], err = readTemplate(n)
	return err
}

func (p *provider) setBodyKey(n *node) (err error) {
	if p.body == nil {
		p.body = map[string]any{}
	}
	p.body[n.key], err = jsonValue(n)
	return err
}

func (b *builder) setModel(n *node) (err error) {
	b.modelAt = n.place
	b.Model, err = oneLine(n)
	return err
}

// chooseModel checks the configured model, or picks one by the keys that are set.
// It waits for the last layer, since any of them may define the provider.
func (b *builder) chooseModel() error {
	if b.Model == "" {
		i := slices.IndexFunc(chosenByKey, func(name string) bool {
			key, _, err := b.providers[name].key(name, b.getenv)
			return err == nil && key != ""
		})
		if i < 0 {
			return nil
		}
		b.Model = chosenByKey[i]
	}
	providerName, modelName, err := b.splitModel(b.Model, b.modelAt)
	b.Model = providerName + "/" + modelName
	return err
}

// splitModel reads PROVIDER/MODEL. A preset's name alone means its default model.
func (c *Config) splitModel(name string, at place) (providerName, modelName string, err error) {
	providerName, modelName, slash := strings.Cut(name, "/")
	providerName, modelName = strings.ToLower(strings.TrimSpace(providerName)), strings.TrimSpace(modelName)
	p := c.providers[providerName]
	if p == nil {
		names := slices.Sorted(maps.Keys(c.providers))
		if !slash && suggest.Nearest(providerName, names) == "" {
			return "", "", at.errorf("a model is written PROVIDER/MODEL; the providers are %s", suggest.Join(names))
		}
		return "", "", at.errorf("%v", suggest.Unknown("provider", providerName, names))
	}
	if modelName == "" {
		modelName = p.defaultModel
	}
	if modelName == "" {
		return "", "", at.errorf("provider %s has no default model; write %[1]s/MODEL", providerName)
	}
	return providerName, modelName, nil
}
