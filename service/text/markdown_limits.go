package text

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Several of goldmark's parsers take time or memory that grows with the square of their input. This
// file bounds each of them. Ordinary writing stays far below these limits.
const (
	// maxDelimiters limits the runs of *, _ and ~. Each is compared with all that come before it.
	maxDelimiters = 2000
	// maxLinkBytes limits the bytes that are read again to find out whether a "]" ends a link.
	maxLinkBytes = 400_000
)

// costs is the part of parseState that keeps count of the work.
type costs struct {
	tooDeep, tooComplex bool

	delimiters int
	linkBytes  int
	// openBrackets holds the offset of each "[" in the current block that has had no "]" yet.
	openBrackets []int
	// lastBackticks holds, for each length, where the last run of that many backticks starts in
	// backticksBlock.
	lastBackticks  map[int]int
	backticksBlock ast.Node
}

// dropRepeatedBlankLines keeps one blank line of each run, which means the same. goldmark stores a
// record for every open list on every line, and only a blank line can keep lists open without paying
// for them in indentation. Inside a quote, a line is blank if it has nothing but the quote's marks.
func dropRepeatedBlankLines(content string) []byte {
	const notBlank = -1
	source := make([]byte, 0, len(content))
	previousDepth := notBlank
	for line := range strings.Lines(content) {
		depth := notBlank
		if util.IsBlank([]byte(strings.ReplaceAll(line, ">", ""))) {
			depth = strings.Count(line, ">")
		}
		if depth == notBlank || depth != previousDepth {
			source = append(source, line...)
		}
		previousDepth = depth
	}
	return source
}

// nestingLimit opens no list or quote past MaxNesting.
type nestingLimit struct{ parser.BlockParser }

func (p nestingLimit) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	line, position := reader.Position()
	node, next := p.BlockParser.Open(parent, reader, context)
	if node == nil || nestingOf(parent) < MaxNesting {
		return node, next
	}
	stateOf(context).tooDeep = true
	reader.SetPosition(line, position)
	return nil, parser.NoChildren
}

func nestingOf(node ast.Node) int {
	depth := 0
	for ; node != nil; node = node.Parent() {
		if node.Kind() == ast.KindList || node.Kind() == ast.KindBlockquote {
			depth++
		}
	}
	return depth
}

// codeSpanParser calls goldmark only for backticks that will be closed. For any others, goldmark
// would build a node for each remaining line and then throw them away.
type codeSpanParser struct{ parser.InlineParser }

func (p codeSpanParser) Parse(block ast.Node, reader text.Reader, context parser.Context) ast.Node {
	state := stateOf(context)
	if state.backticksBlock != block {
		state.backticksBlock = block
		state.lastBackticks = findLastBackticks(state.source, block.Lines())
	}
	line, position := reader.PeekLine()
	length := runLength(line)
	if state.inCodeTag[position.Start] || state.lastBackticks[length] <= position.Start {
		return takeText(reader, length)
	}
	return p.InlineParser.Parse(block, reader, context)
}

func findLastBackticks(source []byte, lines *text.Segments) map[int]int {
	last := map[int]int{}
	end := lines.At(lines.Len() - 1).Stop
	for i := lines.At(0).Start; i < end; {
		length := runLength(source[i:end])
		if source[i] == '`' {
			last[length] = i
		}
		i += length
	}
	return last
}

// runLength returns how many times the first byte of line is there in a row.
func runLength(line []byte) int {
	length := 1
	for length < len(line) && line[length] == line[0] {
		length++
	}
	return length
}

// linkParser stops looking for links after maxLinkBytes. At each "]", goldmark copies the text since
// the matching "[", and may search the rest of the line for an address.
type linkParser struct{ parser.InlineParser }

func (p linkParser) Parse(block ast.Node, reader text.Reader, context parser.Context) ast.Node {
	state := stateOf(context)
	line, position := reader.PeekLine()
	if state.inCodeTag[position.Start] {
		return nil
	}
	if state.linkBytes > maxLinkBytes {
		state.tooComplex = true
		return nil
	}
	node := p.InlineParser.Parse(block, reader, context)
	switch last := len(state.openBrackets) - 1; {
	case line[0] != ']' && node != nil:
		state.openBrackets = append(state.openBrackets, position.Start)
	case line[0] == ']' && last >= 0:
		state.linkBytes += position.Start - state.openBrackets[last]
		state.openBrackets = state.openBrackets[:last]
		if bytes.HasPrefix(line, []byte("](")) && !isInlineLink(node) {
			state.linkBytes += len(line)
		}
	}
	return node
}

// isInlineLink reports whether node is a link or an image that has its address in parentheses.
func isInlineLink(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.Link:
		return node.Reference == nil
	case *ast.Image:
		return node.Reference == nil
	}
	return false
}

// CloseBlock lets goldmark turn the brackets that are still open into text.
func (p linkParser) CloseBlock(block ast.Node, reader text.Reader, context parser.Context) {
	stateOf(context).openBrackets = nil
	p.InlineParser.(parser.CloseBlocker).CloseBlock(block, reader, context)
}

// emphasisParser stops looking for emphasis after maxDelimiters. It also leaves alone the underscores
// that start a name, as in "@_x_", and a single tilde, as in "3~5 or 7~9".
type emphasisParser struct{ parser.InlineParser }

func (p emphasisParser) Parse(block ast.Node, reader text.Reader, context parser.Context) ast.Node {
	state := stateOf(context)
	line, _ := reader.PeekLine()
	length := runLength(line)
	startsName := line[0] == '_' && isAtSign(reader.PrecendingCharacter())
	if startsName || line[0] == '~' && length != 2 {
		return takeText(reader, length)
	}
	state.delimiters++
	if state.delimiters > maxDelimiters {
		state.tooComplex = true
		return takeText(reader, length)
	}
	return p.InlineParser.Parse(block, reader, context)
}
