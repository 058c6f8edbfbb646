package markdown

import (
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	reader "github.com/yuin/goldmark/text"
)

// Strikethrough parses ~~text~~. One tilde is left alone: it mostly means "about" or home.
var Strikethrough parser.InlineParser = strikethrough{}

type strikethrough struct{}

func (strikethrough) Trigger() []byte         { return []byte{'~'} }
func (strikethrough) IsDelimiter(b byte) bool { return b == '~' }
func (strikethrough) OnMatch(int) ast.Node    { return gfm.NewStrikethrough() }

func (strikethrough) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (s strikethrough) Parse(_ ast.Node, block reader.Reader, context parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	marks := parser.ScanDelimiter(line[:min(len(line), 8)], before, 2, s) // a long run of tildes is not scanned again from each
	if marks == nil || marks.OriginalLength != 2 || before == '~' {
		return nil
	}
	marks.Segment = segment.WithStop(segment.Start + 2)
	block.Advance(2)
	context.PushDelimiter(marks)
	return marks
}
