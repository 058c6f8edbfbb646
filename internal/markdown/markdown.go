// Package markdown makes the parsers that drafts and replies share. None knows HTML, which so stays text.
package markdown

import (
	"slices"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	reader "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"modus/internal/late"
)

// Parser returns the tree of a source.
type Parser func(source []byte) ast.Node

// Blocks parses no spans, and leaves link definitions in sight as text.
var Blocks = newParser(func() []parser.Option { return []parser.Option{blocks()} })

// Document parses blocks, their spans and link definitions.
var Document = newParser(func() []parser.Option {
	return []parser.Option{blocks(), spans(), parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...)}
})

// Spans returns a parser of one paragraph's code spans, links and emphasis, and then of more.
func Spans(more ...parser.InlineParser) Parser {
	return newParser(func() []parser.Option {
		return []parser.Option{parser.WithBlockParsers(inOrder(parser.NewParagraphParser())...), spans(more...)}
	})
}

func newParser(options func() []parser.Option) Parser {
	built := sync.OnceValue(func() parser.Parser {
		late.Goldmark()
		return parser.NewParser(options()...)
	})
	return func(source []byte) ast.Node { return built().Parse(reader.NewReader(source)) }
}

func blocks() parser.Option {
	return parser.WithBlockParsers(inOrder(parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(),
		parser.NewListItemParser(), parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
		parser.NewBlockquoteParser(), parser.NewParagraphParser())...)
}

func spans(more ...parser.InlineParser) parser.Option {
	common := []parser.InlineParser{parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(), parser.NewEmphasisParser()}
	return parser.WithInlineParsers(inOrder(slices.Concat(common, more)...)...)
}

func inOrder[T any](parsers ...T) (values []util.PrioritizedValue) {
	for i, p := range parsers {
		values = append(values, util.Prioritized(p, i))
	}
	return values
}
