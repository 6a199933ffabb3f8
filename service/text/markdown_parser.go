package text

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdownParser is CommonMark with strikethrough. Its parts are goldmark's, in goldmark's order. The
// wrappers keep them away from HTML and BBCode, and bound the cost of those that are not linear.
var markdownParser = parser.NewParser(
	parser.WithBlockParsers(inOrder(
		outsideBBCode{parser.NewSetextHeadingParser()},
		outsideBBCode{parser.NewThematicBreakParser()},
		outsideBBCode{nestingLimit{parser.NewListParser()}},
		parser.NewListItemParser(),
		outsideBBCode{outsideHTML{parser.NewCodeBlockParser()}},
		outsideBBCode{parser.NewATXHeadingParser()},
		outsideBBCode{parser.NewFencedCodeBlockParser()},
		outsideBBCode{nestingLimit{parser.NewBlockquoteParser()}},
		outsideBBCode{finishedHTML{parser.NewHTMLBlockParser()}},
		indentedParagraph{parser.NewParagraphParser()},
	)...),
	parser.WithInlineParsers(inOrder(
		bbcodeParser{},
		codeSpanParser{parser.NewCodeSpanParser()},
		linkParser{parser.NewLinkParser()},
		outsideCodeTag{parser.NewAutoLinkParser()},
		outsideCodeTag{parser.NewRawHTMLParser()},
		outsideCodeTag{emphasisParser{parser.NewEmphasisParser()}},
		outsideCodeTag{emphasisParser{extension.NewStrikethroughParser()}},
	)...),
	parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
)

func inOrder(parsers ...any) []util.PrioritizedValue {
	values := make([]util.PrioritizedValue, len(parsers))
	for i, p := range parsers {
		values[i] = util.Prioritized(p, i)
	}
	return values
}

// parseState is what the parts of markdownParser share while they parse one comment.
type parseState struct {
	source []byte
	closed closingTags
	// These say for each byte of source whether it lies between a pair of tags of that kind.
	inHTML, inBBCode, inCodeTag []bool

	costs
}

var stateKey = parser.NewContextKey()

var (
	htmlContainerTag   = regexp.MustCompile(`<(/?)(?i:(div|p|ul|ol|dl|table|blockquote|details|section|article|figure))[\s>]`)
	bbcodeContainerTag = regexp.MustCompile(`\[(/?)(?i:(quote|code|spoiler|details|hide))[\s=\]]`)
	bbcodeCodeTag      = regexp.MustCompile(`\[(/?)(?i:(code))[\s=\]]`)
)

func newParseState(content string, closed closingTags) *parseState {
	source := dropRepeatedBlankLines(content)
	return &parseState{
		source:    source,
		closed:    closed,
		inHTML:    betweenTags(source, htmlContainerTag),
		inBBCode:  betweenTags(source, bbcodeContainerTag),
		inCodeTag: betweenTags(source, bbcodeCodeTag),
	}
}

func (s *parseState) parse() ast.Node {
	context := parser.NewContext()
	context.Set(stateKey, s)
	return markdownParser.Parse(text.NewReader(s.source), parser.WithContext(context))
}

func stateOf(context parser.Context) *parseState {
	return context.Get(stateKey).(*parseState)
}

// offsetOf returns the reader's position in the source.
func offsetOf(reader text.Reader) int {
	_, position := reader.Position()
	return position.Start
}

// betweenTags marks the bytes between each opening tag and its closing tag. The pattern's two groups
// are the slash and the name. The result has one more entry, for the end of the source.
func betweenTags(source []byte, tag *regexp.Regexp) []bool {
	between := make([]bool, len(source)+1)
	opened := map[string][]int{}
	for _, match := range tag.FindAllSubmatchIndex(source, -1) {
		start, end := match[0], match[1]
		isClosing := match[3] > match[2]
		name := strings.ToLower(string(source[match[4]:match[5]]))
		switch last := len(opened[name]) - 1; {
		case !isClosing && start > 0 && source[start-1] == '`':
			// Someone is writing about the tag.
		case !isClosing:
			opened[name] = append(opened[name], end)
		case last >= 0:
			for i := opened[name][last]; i <= start; i++ {
				between[i] = true
			}
			opened[name] = opened[name][:last]
		}
	}
	return between
}

// outsideBBCode opens no block between BBCode tags, where it could swallow the closing tag.
type outsideBBCode struct{ parser.BlockParser }

func (p outsideBBCode) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	if stateOf(context).inBBCode[offsetOf(reader)] {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, context)
}

// outsideHTML opens no block inside an HTML element, where indentation is layout and does not mean code.
type outsideHTML struct{ parser.BlockParser }

func (p outsideHTML) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	if stateOf(context).inHTML[offsetOf(reader)] {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, context)
}

// finishedHTML opens no block for a "<!--" or "<?" that never ends. It would hide the rest of the comment.
type finishedHTML struct{ parser.BlockParser }

func (p finishedHTML) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	rest := bytes.TrimLeft(reader.Source()[offsetOf(reader):], " \t")
	neverEnds := func(start, end string) bool {
		return bytes.HasPrefix(rest, []byte(start)) && !bytes.Contains(rest, []byte(end))
	}
	if neverEnds("<!--", "-->") || neverEnds("<?", "?>") {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, context)
}

// indentedParagraph takes the indented lines that were not allowed to be code.
type indentedParagraph struct{ parser.BlockParser }

func (indentedParagraph) CanAcceptIndentedLine() bool { return true }

// outsideCodeTag leaves the text between [code] and [/code] as it is.
type outsideCodeTag struct{ parser.InlineParser }

func (p outsideCodeTag) Parse(parent ast.Node, reader text.Reader, context parser.Context) ast.Node {
	if stateOf(context).inCodeTag[offsetOf(reader)] {
		return nil
	}
	return p.InlineParser.Parse(parent, reader, context)
}

// bbcodeParser passes a BBCode tag through to the HTML, so that it is not taken for a link.
type bbcodeParser struct{}

func (bbcodeParser) Trigger() []byte { return []byte{'['} }

func (bbcodeParser) Parse(_ ast.Node, reader text.Reader, context parser.Context) ast.Node {
	state := stateOf(context)
	_, line := reader.PeekLine()
	tag, ok := bbcodeTagAt(state.source[:line.Stop], line.Start, state.closed)
	if !ok {
		return nil
	}
	if _, isLink := context.Reference(tag.name); isLink && !state.closed["["+tag.name] {
		return nil
	}
	node := ast.NewRawHTML()
	node.Segments.Append(text.NewSegment(line.Start, line.Start+tag.length))
	reader.Advance(tag.length)
	return node
}

// takeText consumes the next length bytes as ordinary text.
func takeText(reader text.Reader, length int) ast.Node {
	start := offsetOf(reader)
	reader.Advance(length)
	return ast.NewTextSegment(text.NewSegment(start, start+length))
}
