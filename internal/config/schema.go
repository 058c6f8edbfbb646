package config

import (
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// shape is what a reader takes. Readers that are given a probe, a node with a
// shape and no content, fill it in, so the schema cannot drift from what is read.
type shape = jsonschema.Schema

// Schema returns the JSON Schema of a config file. It has keys and choices in
// lower case only, though any case is read.
func Schema(parts Parts) *jsonschema.Schema {
	b := newBuilder(&stack{getenv: func(string) string { return "" }, parts: parts})
	root := &node{kind: section, shape: &shape{}}
	_ = b.topKeys().read(root)
	s := root.shape
	s.Schema, s.Title = "https://json-schema.org/draft/2020-12/schema", "Modus's config.yaml"
	s.PatternProperties = map[string]*shape{"^x-": {}}
	for key, summary := range keySummaries() {
		s.Properties[key].Description = summary
	}
	return s
}

func keySummaries() map[string]string {
	return map[string]string{
		"approval":         "When a person is asked before a call.",
		"budget":           "US dollars that a session may cost; 0 is no limit.",
		"channels":         "The surfaces and chat services, and the mode that each starts in.",
		"confirm":          "Tools and commands that are put to a person under any policy.",
		"embedding_config": "The embedding model that memory is searched with.",
		"heartbeat":        "Work on a timer, while `modus serve` runs.",
		"hooks":            "Commands to run around tool calls and at the end of a turn.",
		"lsp":              "Language servers, by name.",
		"mcp":              "MCP servers, by name.",
		"media":            "Models for images and audio.",
		"model":            "PROVIDER/MODEL.",
		"modes":            "The rails, tools and memory of each mode, and the teams.",
		"network":          "Whether commands can reach the network.",
		"plan":             "How plans are made and held to.",
		"providers":        "Servers of models, by name.",
		"sandbox":          "What tools can change.",
		"sandboxes":        "Targets for experiments, by name: SSH, Docker or Modal.",
		"services":         "Addresses and keys of search and research services.",
		"skills":           "When a new skill is proposed.",
		"telemetry":        "Where OpenTelemetry traces go.",
		"tools":            "How tools are withheld in a phase.",
		"web":              "What the web tools can fetch.",
		"writable_paths":   "Folders outside the workspace that commands can change.",
	}
}

// probe returns what set takes as the value of a key below n. Unless it says otherwise, that is a scalar.
func (n *node) probe(key string, set setter) *shape {
	probe := &node{parent: n, key: key, kind: section, shape: scalarShape()}
	_ = set(probe) // it has no content to be right
	return probe.shape
}

func scalarShape() *shape { return &shape{Types: []string{"string", "number", "boolean", "null"}} }

// takes records a shape if n is a probe, and reports whether it is.
func (n *node) takes(describe func() *shape) bool {
	if n.shape != nil {
		*n.shape = *describe()
	}
	return n.shape != nil
}

// sectionShape has the keys of f, and others of a given shape, which nil forbids.
func (f fields) sectionShape(n *node, others *shape) *shape {
	if others == nil {
		others = &shape{Not: &shape{}}
	}
	s := &shape{Types: []string{"object", "null"}, AdditionalProperties: others}
	for _, key := range slices.Sorted(maps.Keys(f)) {
		if s.Properties == nil {
			s.Properties = map[string]*shape{}
		}
		s.Properties[key] = n.probe(key, f[key])
	}
	return s
}

func choiceShape[T ~string](choices ...T) *shape {
	s := &shape{}
	for _, choice := range choices {
		s.Enum = append(s.Enum, string(choice))
	}
	s.Enum = append(s.Enum, nil)
	return s
}

func eitherShape(shapes ...*shape) *shape { return &shape{AnyOf: shapes} }
